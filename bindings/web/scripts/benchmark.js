// node scripts/benchmark.js FILE...
//
// Stores each file as ZIP, PIZ and DWAA, and times `parse` of three.js's loader and of ours, for both of their types.
// The two take turns, so that both meet the same changes in the machine's speed. The figures are medians.

import { readFileSync } from "node:fs";
import { basename } from "node:path";

import { open } from "exrkit";
import { EXRLoader } from "exrkit/three";
import { FloatType, HalfFloatType } from "three";
import { EXRLoader as TheirLoader } from "three/addons/loaders/EXRLoader.js";

const TURNS = 7;

function milliseconds(loader, buffer) {
  const start = performance.now();
  loader.parse(buffer);
  return performance.now() - start;
}

function race(buffer, type) {
  const loaders = [new TheirLoader(), new EXRLoader()].map((loader) => loader.setDataType(type));
  const turns = Array.from({ length: TURNS }, () => loaders.map((loader) => milliseconds(loader, buffer)));
  return loaders.map((_, index) => turns.map((turn) => turn[index]).sort((a, b) => a - b)[TURNS >> 1]);
}

const paths = process.argv.slice(2);
if (paths.length === 0) {
  console.error("usage: npm run benchmark -- FILE...");
  process.exit(2);
}

// Both loaders warn of a sun that half floats cannot hold.
console.warn = () => {};
console.log("| File | Codec | Type | three.js, ms | exrkit, ms | Times as fast |\n|---|---|---|---|---|---|");
for (const path of paths) {
  const file = await open(readFileSync(path));
  for (const compression of ["zip", "piz", "dwaa"]) {
    const { buffer } = await file.rewrite({ compression });
    for (const [name, type] of Object.entries({ half: HalfFloatType, float: FloatType })) {
      const [theirs, ours] = race(buffer, type);
      const cells = [basename(path), compression, name, theirs.toFixed(0), ours.toFixed(1), (theirs / ours).toFixed(1)];
      console.log(`| ${cells.join(" | ")} |`);
    }
  }
}
