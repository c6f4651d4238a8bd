// The native library, through its command, and a reader of uncompressed files that shares no code with the package.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

import { PNG } from "pngjs";
import { DataUtils } from "three";

import { newPath, PROJECT } from "./files.js";

const built = execFileSync("cargo", ["build", "--quiet", "--bin", "exrkit", "--message-format=json"], {
  cwd: PROJECT,
  encoding: "utf8",
  maxBuffer: 2 ** 26,
});
const command = built
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line).executable)
  .findLast(Boolean);

export const exrkit = (...args) => execFileSync(command, args, { encoding: "utf8", stdio: "pipe" });

/** The file that some steps of `exrkit chain` make. */
export function chained(path, ...steps) {
  const output = newPath();
  exrkit("chain", path, output, ...steps.join(" + ").split(" "));
  return output;
}

/** The pixels of a file of one part, after some steps: its window, and a plane for each channel. */
export function nativePixels(path, ...steps) {
  return readPlain(readFileSync(chained(path, ...steps, "convert --compression none --scanlines")));
}

export function nativePreview(path, ...flags) {
  const output = newPath("preview.png");
  exrkit("preview", path, output, ...flags);
  return PNG.sync.read(readFileSync(output));
}

/** The samples of some planes, pixel after pixel. */
export function interleaved({ planes, width, height }, names) {
  return Float32Array.from({ length: width * height * names.length }, (_, at) => {
    const plane = planes[names[at % names.length]];
    const sample = plane[Math.floor(at / names.length)];
    return plane instanceof Uint16Array ? DataUtils.fromHalfFloat(sample) : sample;
  });
}

function readPlain(bytes) {
  let at = 8;
  const text = () => bytes.toString("utf8", at, (at = bytes.indexOf(0, at) + 1) - 1);
  const int = () => bytes.readInt32LE((at += 4) - 4);
  const starts = {};
  for (let name; (name = text());) {
    text();
    const size = int();
    starts[name] = at;
    at += size;
  }
  const table = at;

  at = starts.dataWindow;
  const [x, y, right, bottom] = [int(), int(), int(), int()];
  const [width, height] = [right - x + 1, bottom - y + 1];
  const planes = new Map();
  at = starts.channels;
  for (let name; (name = text()); at += 12) {
    planes.set(name, new [Uint32Array, Uint16Array, Float32Array][int()](width * height));
  }
  for (let row = 0; row < height; row++) {
    at = Number(bytes.readBigUInt64LE(table + 8 * row)) + 8;
    for (const plane of planes.values()) {
      const size = width * plane.BYTES_PER_ELEMENT;
      new Uint8Array(plane.buffer).set(bytes.subarray(at, (at += size)), row * size);
    }
  }
  return { x, y, width, height, planes: Object.fromEntries(planes) };
}
