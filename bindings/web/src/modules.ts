// Fetching the WebAssembly modules on first use, and calling them.

import { optional, refuse } from "./arguments.js";
import { type ErrorKind, ExrError } from "./errors.js";
import type { Call, Editing, Glue, Reading } from "./native.js";
import type { JobOptions } from "./options.js";
import createEditGlue from "./wasm/edit.js";
import createReadGlue from "./wasm/read.js";

/** An instance's memory never shrinks, so one that a large job has grown beyond this is left to the collector. */
const MOST_KEPT_BYTES = 64 * 2 ** 20;

/** A compiled module. Its instances keep nothing between calls, so any can be replaced. */
export class Module<Functions> {
  #idle: { functions: Functions; memory: WebAssembly.Memory } | undefined;

  constructor(
    private readonly compiled: WebAssembly.Module,
    private readonly createGlue: () => Glue<Functions>,
  ) {}

  run<Result>(options: JobOptions, job: (functions: Functions, call: Call) => Result): Result {
    const call = callFor(options);
    const instance = this.#idle ?? this.#instantiate();
    // It is put back only if it returns. An exception from a callback, or a trap, leaves it in the middle of its work.
    this.#idle = undefined;
    let hasReturned = false;
    try {
      const result = job(instance.functions, call);
      hasReturned = true;
      return result;
    } catch (thrown) {
      if (isFailure(thrown)) {
        hasReturned = true;
        throw new ExrError(thrown.exrKind, thrown.message);
      }
      if (thrown instanceof WebAssembly.RuntimeError) {
        throw new ExrError("limit", `WebAssembly stopped, most likely for want of memory: ${thrown.message}`, {
          cause: thrown,
        });
      }
      throw thrown;
    } finally {
      if (hasReturned && instance.memory.buffer.byteLength <= MOST_KEPT_BYTES) this.#idle = instance;
    }
  }

  #instantiate(): { functions: Functions; memory: WebAssembly.Memory } {
    const functions = this.createGlue();
    return { functions, memory: functions.initSync({ module: this.compiled }).memory };
  }
}

function isFailure(thrown: unknown): thrown is { exrKind: ErrorKind; message: string } {
  return typeof thrown === "object" && thrown !== null && "exrKind" in thrown;
}

function callFor({ onProgress, onWarning }: JobOptions): Call {
  const callable = (what: string, value: unknown): unknown =>
    typeof value === "function" || refuse(what, value, "a function");
  optional("onProgress", onProgress, callable);
  optional("onWarning", onWarning, callable);
  // Grey is read three times, once for each colour.
  const told = new Set<string>();
  return {
    progress: (fraction) => onProgress?.(fraction),
    warn: (message) => {
      if (told.has(message)) return;
      told.add(message);
      if (onWarning) onWarning(message);
      else console.warn(`exrkit: ${message}`);
    },
  };
}

/** As much of Node.js as is used. Unlike an `import`, this is nothing that a bundler tries to resolve. */
declare const process: {
  getBuiltinModule(name: "node:fs/promises"): { readFile(url: URL): Promise<Uint8Array<ArrayBuffer>> };
};

async function download(url: URL): Promise<BufferSource> {
  if (url.protocol === "file:" && typeof process !== "undefined") {
    return process.getBuiltinModule("node:fs/promises").readFile(url);
  }
  // Compiling while it streams would take a `Content-Type` that not every server sends.
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response.arrayBuffer();
}

/** A function that fetches a module once, or again after a failure. */
function onFirstUse<Functions>(locate: () => URL, createGlue: () => Glue<Functions>): () => Promise<Module<Functions>> {
  let loading: Promise<Module<Functions>> | undefined;
  const load = async (): Promise<Module<Functions>> => {
    // Before version 8, Vite's development server copies a package's scripts to its cache without their other files.
    const url = new URL(locate().href.replace("/.vite/deps/wasm/", "/exrkit/dist/wasm/"));
    try {
      return new Module(await WebAssembly.compile(await download(url)), createGlue);
    } catch (cause) {
      loading = undefined;
      throw new Error(`exrkit cannot load ${url.href}: ${String(cause)}`, { cause });
    }
  };
  return () => (loading ??= load());
}

// Bundlers look for just this spelling of an address, and ship the file.
export const reading = onFirstUse<Reading>(() => new URL("./wasm/read.wasm", import.meta.url), createReadGlue);
export const editing = onFirstUse<Editing>(() => new URL("./wasm/edit.wasm", import.meta.url), createEditGlue);
