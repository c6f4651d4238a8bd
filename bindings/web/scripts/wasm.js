// Builds the two WebAssembly modules, and the JavaScript that calls each, into dist/wasm.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { minifySync } from "vite";

import { provideTools, TARGET } from "./tools.js";

const inPackage = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const work = inPackage("native/target");
const output = inPackage("dist/wasm");

// The kernels need the loop vectoriser, which `opt-level = "s"` turns off: decoding then takes up to twice as long. They
// force their own inlining, so holding back other inlining and unrolling saves as many bytes and costs little time.
const RUST_FLAGS = [
  "-Ctarget-feature=+simd128",
  "-Cllvm-args=-inline-threshold=10",
  "-Cllvm-args=-inlinehint-threshold=60",
  "-Cllvm-args=-unroll-runtime=false",
  "-Cllvm-args=-unroll-allow-partial=false",
  // Messages of panics would hold the folders of whoever builds it.
  `--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), ".cargo")}=cargo`,
  `--remap-path-prefix=${inPackage("../..")}=exrkit/`,
];

/** One form of each of Zstandard's decoding loops, rather than two. */
const C_FLAGS = "-Os -DHUF_FORCE_DECOMPRESS_X1 -DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT";

/** Inlining large functions into their only caller makes the module larger. */
const WASM_OPT_FLAGS = ["-Os", "--one-caller-inline-max-function-size=100", "--strip-debug", "--strip-producers"];

function run(program, args, variables = {}) {
  const env = { ...process.env, CARGO_TARGET_DIR: work, ...variables };
  execFileSync(program, args, { cwd: inPackage("native"), env, stdio: "inherit" });
}

function build(name) {
  run("cargo", ["build", "--locked", "--release", "--target", TARGET, "--features", name], {
    CARGO_ENCODED_RUSTFLAGS: RUST_FLAGS.join("\x1f"),
    CC_wasm32_unknown_unknown: "clang",
    AR_wasm32_unknown_unknown: "llvm-ar",
    CFLAGS_wasm32_unknown_unknown: C_FLAGS,
  });
  const compiled = join(work, TARGET, "release", "exrkit_web.wasm");
  const bound = join(work, "bound");
  run("cargo", ["run", "--locked", "--quiet", "--package", "exrkit-bindgen", compiled, bound, name]);
  run("wasm-opt", [...WASM_OPT_FLAGS, join(bound, `${name}_bg.wasm`), "-o", join(output, `${name}.wasm`)]);

  // The script holds one instance for good. Inside a function, it makes a new one for each call of that.
  const glue = readFileSync(join(bound, `${name}.js`), "utf8");
  const factory = `export default function createGlue() {\n${glue}\nreturn wasm_bindgen;\n}`;
  writeFileSync(join(output, `${name}.js`), minifySync(`${name}.js`, factory).code);
}

provideTools(join(work, "tools"));
rmSync(inPackage("dist"), { recursive: true, force: true });
mkdirSync(output, { recursive: true });
build("read");
build("edit");
