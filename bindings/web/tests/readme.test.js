import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { open, write } from "exrkit";
import { EXRLoader } from "exrkit/three";
import { DefaultLoadingManager } from "three";

import { image, PACKAGE, PROJECT } from "./support/files.js";

/** Runs a page's examples, each in the scope of the one before, and returns the value of a last expression. */
function run(folder, last) {
  const blocks = [...readFileSync(join(folder, "README.md"), "utf8").matchAll(/^```js\n(.*?)^```/gms)];
  const code = blocks.map(([, block]) => `{ ${block.replace(/^import .*/gm, "")}`).join("");
  const scope = { open, write, EXRLoader, fetch: async () => new Response(image("passes")), console: { log() {} } };
  const AsyncFunction = (async () => {}).constructor;
  return new AsyncFunction(...Object.keys(scope), `${code} return ${last}; ${"}".repeat(blocks.length)}`)(
    ...Object.values(scope),
  );
}

globalThis.ProgressEvent ??= class extends Event {};
DefaultLoadingManager.setURLModifier(() => `data:;base64,${image("scene-zip").toString("base64")}`);

test("the package's examples do what they say", async () => {
  const { normals, front, matte, slim, crop } = await run(PACKAGE, "{ normals, front, matte, slim, crop }");
  assert.deepEqual(normals.channels, ["ViewLayer.Normal.X", "ViewLayer.Normal.Y", "ViewLayer.Normal.Z"]);
  assert.equal(matte.data[100 * matte.width + 144], front.coverage);
  const [part] = (await open(slim)).parts;
  assert.deepEqual([part.dataWindow, part.channels.length], [crop, 8]);
});

test("so does the project's", async () => {
  assert.equal(await run(PROJECT, "data.length"), 288 * 192 * 4);
});
