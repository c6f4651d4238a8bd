// Finds the tools that the WebAssembly modules are built with. One that is missing is installed, if rustup or
// micromamba can do that, and is named otherwise. Micromamba installs into a folder of the build, not the system.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export const TARGET = "wasm32-unknown-unknown";

/** The oldest Rust that conda-forge has the standard library of that target for. */
const CONDA_RUST = "1.96.0";

/** What a program prints, or `undefined` if it is missing or fails. */
function ask(program, ...args) {
  const { status, stdout } = spawnSync(program, args, { encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

const TOOLS = [
  {
    name: "rust",
    advice: `Rust 1.95 or later for WebAssembly: install it from rustup.rs, and run \`rustup target add ${TARGET}\``,
    isThere: () => existsSync(ask("rustc", "--print", "target-libdir", "--target", TARGET) ?? ""),
    install: () => ask("rustup", "target", "add", TARGET),
    packages() {
      const host = /^host: (.+)$/m.exec(ask("rustc", "-vV") ?? "")?.[1];
      const names = ["rust", `rust-std-${host}`, `rust-std-${TARGET}`];
      // Its dependencies are a C compiler for the host, which any Rust already has. So it is told to link with that.
      if (host) process.env[`CARGO_TARGET_${host.toUpperCase().replaceAll("-", "_")}_LINKER`] ??= "cc";
      return host && ["--no-deps", ...names.map((name) => `${name}=${CONDA_RUST}`)];
    },
  },
  {
    name: "clang",
    advice: "clang and llvm-ar, for Zstandard's C: `apt install clang llvm`, or `brew install llvm` and put it on PATH",
    isThere: () => ask("clang", "--print-targets")?.includes("wasm32") && ask("llvm-ar", "--version"),
    packages: () => ["clang", "llvm-tools"],
  },
  {
    name: "binaryen",
    advice: "wasm-opt of Binaryen 120 or later: `brew install binaryen`, or a release from its project",
    isThere: () => Number(/version (\d+)/.exec(ask("wasm-opt", "--version") ?? "")?.[1]) >= 120,
    packages: () => ["binaryen"],
  },
];

function provide(tool, folder) {
  if (!tool.isThere()) tool.install?.();
  if (tool.isThere()) return true;

  const prefix = join(folder, tool.name);
  const packages = tool.packages();
  process.env.PATH = join(prefix, "bin") + delimiter + process.env.PATH;
  if (!tool.isThere() && packages && ask("micromamba", "--version")) {
    console.log(`Installing ${tool.name} from conda-forge into ${prefix}`);
    execFileSync("micromamba", ["create", "-qy", "-p", prefix, "-c", "conda-forge", ...packages], { stdio: "inherit" });
  }
  return tool.isThere();
}

/** Puts all tools on this process's `PATH`, or ends it with a list of those that are missing. */
export function provideTools(folder) {
  const missing = TOOLS.filter((tool) => !provide(tool, folder));
  if (missing.length > 0) {
    console.error(["The build needs", ...missing.map((tool) => `- ${tool.advice}`)].join("\n"));
    process.exit(1);
  }
}
