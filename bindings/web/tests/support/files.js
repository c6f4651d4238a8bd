// The project's test images, and files that tests make.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PACKAGE = fileURLToPath(new URL("../..", import.meta.url));
export const PROJECT = join(PACKAGE, "../..");

export const LOSSLESS = ["none", "rle", "zips", "zip", "piz", "htj2k256", "htj2k32", "zstd"];
export const CODECS = [...LOSSLESS, "pxr24", "b44", "b44a", "dwaa", "dwab", "lj2k"];

export const imagePath = (name) => join(PROJECT, "test-images", `${name}.exr`);
export const image = (name) => readFileSync(imagePath(name));

const folder = mkdtempSync(join(tmpdir(), "exrkit-web-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
let count = 0;

export const newPath = (name = "file.exr") => join(folder, `${++count}-${name}`);

export function saved(bytes) {
  const path = newPath();
  writeFileSync(path, bytes);
  return path;
}

/** Numbers from 0 to 1, the same for each seed. */
export function random(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** What `write` takes. `pixel` gives the samples at an offset from the corner. */
export function painted(width, height, pixel, more = {}, Samples = Float32Array) {
  const samples = [];
  for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) samples.push(...pixel(x, y));
  return { width, height, data: Samples.from(samples), ...more };
}

/** A copy with other bytes in place of some text, wherever that is. Both have one length. */
export function patched(bytes, text, replacement) {
  return Buffer.from(
    Buffer.from(bytes)
      .toString("latin1")
      .replaceAll(text, () => replacement),
    "latin1",
  );
}

/** A copy whose first window of this name has other corners. */
export function withWindow(bytes, name, corners) {
  const copy = Buffer.from(bytes);
  const start = copy.indexOf(`${name}\0box2i\0`) + `${name}\0box2i\0size`.length;
  corners.forEach((corner, index) => copy.writeInt32LE(corner, start + 4 * index));
  return copy;
}
