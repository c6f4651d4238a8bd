import assert from "node:assert/strict";
import { test } from "node:test";

import { open } from "exrkit";

import { image, imagePath } from "./support/files.js";
import { nativePixels } from "./support/native.js";

test("a matte is the native library's, by name and for an object that was found", async () => {
  const file = await open(image("passes"));
  const expected = nativePixels(imagePath("passes"), "matte --name bunny").planes.A;
  assert.deepEqual((await file.matte("bun*")).data, expected);

  const inside = expected.indexOf(1);
  const objects = await file.objectsAt(inside % 288, Math.floor(inside / 288));
  assert.deepEqual(objects, [
    { name: "bunny", id: 0x13851a76, coverage: 1, view: undefined, cryptomatte: "CryptoObject" },
  ]);
  assert.deepEqual(await file.matte(objects[0]), {
    x: 0,
    y: 0,
    width: 288,
    height: 192,
    channels: ["A"],
    data: expected,
    bottomUp: false,
  });
});

test("a matte is of the default view, or of the one that is asked for", async () => {
  const file = await open(image("stereo-parts"));
  const [left, right] = ["left", "right"].map(
    (view) => nativePixels(imagePath("stereo-parts"), `matte --name bunny --view ${view}`).planes.A,
  );
  assert.notDeepEqual(left, right);
  assert.deepEqual((await file.matte("bunny")).data, left);
  assert.deepEqual((await file.matte(["bunny"], { view: "right", cryptomatte: "ViewLayer.Things" })).data, right);
});

test("a missing object or set is named", async () => {
  const file = await open(image("passes"));
  await assert.rejects(file.matte("bunni"), { kind: "argument", message: /bunny/ });
  await assert.rejects(file.objectsAt(0, 0, { cryptomatte: "Things" }), /the sets are CryptoObject/);
  await assert.rejects((await open(image("scene-zip"))).matte("bunny"), /no Cryptomatte set/);
});
