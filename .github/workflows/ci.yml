name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The linters and WebAssembly do not depend on the system, so Linux alone runs those steps.
          - { os: ubuntu-latest, steps: lint rust reference python web }
          - { os: windows-latest, steps: rust reference python }
          - { os: macos-latest, steps: rust reference python }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - if: runner.os == 'Linux'
        uses: actions/setup-node@v4
        with: { node-version: 22 }
      # The npm package's build takes Binaryen from conda-forge.
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      # The oldest Rust that is supported. A newer Clippy would have other lints.
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: .ci/run ${{ matrix.steps }}

  command:
    if: github.ref_type == 'tag'
    needs: test
    strategy:
      matrix:
        # A program needs the glibc that it was built with, so Linux is the oldest that there is.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: cargo install --locked --path cli --root exrkit
      # An archive keeps the permission to run it, which an artifact would lose.
      - run: |
          cp README.md CHANGELOG.md LICENSE-* exrkit
          tar -czf "exrkit-$GITHUB_REF_NAME-$RUNNER_OS-$RUNNER_ARCH.tar.gz" exrkit/[!.]*
      - uses: actions/upload-artifact@v4
        with:
          name: command-${{ matrix.os }}
          path: exrkit-*.tar.gz

  wheel:
    if: github.ref_type == 'tag'
    needs: test
    strategy:
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      # On Linux this builds in a container with the glibc of Rocky Linux 8.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --sdist --out dist --manifest-path bindings/python/Cargo.toml
          manylinux: "2_28"
          rust-toolchain: 1.95.0
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist

  npm:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: npm ci && npm run build && npm pack
        working-directory: bindings/web
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: bindings/web/exrkit-*.tgz
