// The loader beside the one that it stands in for.

import assert from "node:assert/strict";
import { test } from "node:test";

import { open, write } from "exrkit";
import { EXRLoader } from "exrkit/three";
import { DataTexture, FloatType, HalfFloatType, RedFormat, RGBAFormat, RGFormat, UnsignedByteType } from "three";
import { EXRLoader as TheirLoader } from "three/addons/loaders/EXRLoader.js";

import { image, painted } from "./support/files.js";

const bufferOf = (name) => new Uint8Array(image(name)).buffer;
const urlOf = (bytes) => `data:image/x-exr;base64,${Buffer.from(bytes).toString("base64")}`;

// three.js reports its downloads with this, which Node.js lacks.
globalThis.ProgressEvent ??= class extends Event {};

test("parse gives the same, for each type and format", () => {
  for (const name of ["scene-none", "scene-rle", "scene-zips", "scene-zip", "scene-piz", "scene-pxr24", "mip-down"]) {
    for (const type of [HalfFloatType, FloatType]) {
      for (const format of [RGBAFormat, RGFormat, RedFormat]) {
        const [ours, theirs] = [EXRLoader, TheirLoader].map((Loader) =>
          new Loader().setDataType(type).setOutputFormat(format).parse(bufferOf(name)),
        );
        assert.deepEqual({ ...ours, header: null }, { ...theirs, header: null }, name);
      }
    }
  }
});

test("the header has the same windows, codec, channels and attributes", async () => {
  const { buffer } = await write(
    painted(2, 2, () => [1, 2, 3], { x: 4 }),
    { compression: "none", attributes: { chromaticities: "acescg", owner: "me" } },
  );
  const [ours, theirs] = [EXRLoader, TheirLoader].map((Loader) => new Loader().parse(buffer).header);
  for (const key of ["dataWindow", "displayWindow", "compression", "owner", "pixelAspectRatio", "screenWindowCenter"]) {
    assert.deepEqual(ours[key], theirs[key], key);
  }
  assert.deepEqual(
    ours.channels.map((channel) => ({ ...channel, pLinear: 0 })),
    theirs.channels,
  );
  assert.equal(Math.fround(ours.chromaticities.greenY), theirs.chromaticities.greenY);
});

test("load gives the same texture, and passes an error on", async () => {
  const [ours, theirs] = await Promise.all(
    [EXRLoader, TheirLoader].map((Loader) => new Loader().loadAsync(urlOf(image("scene-piz")))),
  );
  assert.ok(ours instanceof DataTexture);
  for (const key of [
    "image",
    "type",
    "format",
    "colorSpace",
    "minFilter",
    "magFilter",
    "generateMipmaps",
    "flipY",
    "wrapS",
    "version",
  ]) {
    assert.deepEqual(ours[key], theirs[key], key);
  }
  await assert.rejects(new EXRLoader().loadAsync(urlOf("not found")), /not an OpenEXR file/);
});

test("without a part it finds the picture, and with one it takes that", async () => {
  const parts = [{ part: "ViewLayer.Depth-left" }, { part: "ViewLayer.Combined-left" }];
  const file = await open(image("stereo-parts"));
  const { buffer } = await file.rewrite({ parts });
  const expected = parts.map(({ part }) => file.read({ part, bottomUp: true }).data);
  const loader = new EXRLoader().setDataType(FloatType);
  assert.deepEqual(loader.parse(buffer).data, expected[1]);
  assert.deepEqual(loader.setPart(0).parse(buffer).data, expected[0]);
  assert.throws(() => new EXRLoader().setDataType(UnsignedByteType).parse(buffer), /HalfFloatType or FloatType/);
});
