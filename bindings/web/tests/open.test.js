import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";

import { open, write } from "exrkit";

import { image, painted, patched } from "./support/files.js";

test("parts have their windows, storage and levels", async () => {
  const [depth, rgba] = (await open(image("multi-part"))).parts;
  assert.deepEqual([depth.name, depth.tiles, depth.isDeep], ["depth", undefined, false]);
  assert.deepEqual([rgba.name, rgba.tiles], ["rgba", { width: 16, height: 16 }]);
  assert.deepEqual(rgba.dataWindow, { x: 20, y: 10, width: 53, height: 37 });
  assert.deepEqual(rgba.displayWindow, { x: 0, y: 0, width: 96, height: 64 });

  const { levels } = (await open(image("mip-up"))).parts[0];
  assert.deepEqual(
    levels.map(({ dataWindow }) => dataWindow.width),
    [53, 27, 14, 7, 4, 2, 1],
  );
  assert.deepEqual(levels[2].level, [2, 2]);
});

test("channels have their roles, views and Cryptomatte sets", async () => {
  const { channels } = (await open(image("passes"))).parts[0];
  const named = (wanted) => channels.find(({ name }) => name === wanted);
  const roles = ["Combined.R", "Combined.A", "Depth.Z", "Normal.Y"].map((name) => named(`ViewLayer.${name}`).role);
  assert.deepEqual(roles, ["colour", "alpha", "depth", "vector"]);
  assert.deepEqual(named("CryptoObject00.G"), {
    name: "CryptoObject00.G",
    type: "f32",
    role: "coverage",
    view: undefined,
    sampling: [1, 1],
    cryptomatte: "CryptoObject",
  });
  const stereo = await open(image("stereo-parts"));
  assert.deepEqual(new Set(stereo.parts.map((part) => part.channels[0].view)), new Set(["left", "right"]));
  assert.deepEqual((await open(image("scene-chroma"))).parts[0].channels[1].sampling, [2, 2]);
});

test("the main picture is the beauty, wherever it stands among the others", async () => {
  const file = await open(image("passes"));
  const channels = [..."RGBA"].map((base) => `ViewLayer.Combined.${base}`);
  assert.deepEqual(file.mainPicture, { name: "ViewLayer.Combined", part: 0, kind: "colour", channels });
  const kinds = Object.fromEntries(file.pictures.map(({ name, kind }) => [name, kind]));
  assert.deepEqual(
    [kinds.CryptoObject00, kinds["ViewLayer.Depth"], kinds["ViewLayer.Normal"]],
    ["ids", "data", "vector"],
  );
  assert.equal((await open(image("multi-part"))).mainPicture.part, 1);
});

test("a colour space comes with its curve and its matrix", async () => {
  const spaceOf = async (colorInteropID) =>
    (
      await open(
        await write(
          painted(1, 1, () => [1, 1, 1]),
          { attributes: { colorInteropID } },
        ),
      )
    ).parts[0].colourSpace;
  const aces = await spaceOf("lin_ap1_scene");
  assert.deepEqual([aces.name, aces.curve], ["lin_ap1_scene", "linear"]);
  assert.deepEqual(
    aces.toRec709[0].map((factor) => factor.toFixed(3)),
    ["1.705", "-0.622", "-0.083"],
  );
  assert.equal((await spaceOf("srgb_rec709_scene")).curve, "srgb");
  assert.equal((await spaceOf("g22_rec709_scene")).curve, Math.fround(2.2));
  assert.deepEqual(await spaceOf("ours"), { name: "ours", curve: "unknown", toRec709: undefined });
});

test("any kind of bytes opens", async () => {
  const bytes = new Uint8Array(image("scene-piz"));
  const expected = (await open(bytes)).read().data;
  const inside = new Uint8Array(bytes.length + 10);
  inside.set(bytes, 3);
  const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
  shared.set(bytes);
  const foreign = runInNewContext("Uint8Array.from(bytes).buffer", { bytes });
  const forms = [
    bytes.buffer,
    new DataView(inside.buffer, 3, bytes.length),
    shared.buffer,
    foreign,
    new File([bytes], "a.exr"),
  ];
  for (const form of forms) assert.deepEqual((await open(form)).read().data, expected);
  await assert.rejects(open("sky.exr"), { kind: "argument", message: /the file is "sky.exr", but must be its bytes/ });
  await assert.rejects(open(new Response(bytes)), /of the type Response.*response.blob\(\)/);
});

test("names that are not UTF-8 stay apart, and can be read and kept", async () => {
  const channels = ["caf1", "caf2"];
  const plain = await write(painted(1, 1, () => [3, 4], { channels }));
  const file = await open(patched(patched(plain, "caf1", "caf\xe8"), "caf2", "caf\xe9"), { onWarning: () => {} });
  const names = file.parts[0].channels.map(({ name }) => name);
  assert.deepEqual(names, ["caf\\xE8", "caf\\xE9"]);
  assert.deepEqual([...file.read({ channels: names.toReversed() }).data], [4, 3]);
  assert.ok(Buffer.from(await file.rewrite({ channels: names[1] })).includes("caf\xe9\0", 0, "latin1"));
});

test("an attribute may have the name of one of JavaScript's own", async () => {
  const bytes = await write(
    painted(1, 1, () => [0]),
    { attributes: { XXprotoXX: [1, 2] } },
  );
  const { attributes } = (await open(patched(bytes, "XXprotoXX", "__proto__"))).parts[0];
  assert.deepEqual(Object.entries(attributes).find(([name]) => name === "__proto__")[1], {
    type: "v2i",
    value: [1, 2],
  });
  assert.deepEqual([attributes.value, attributes.toString], [undefined, undefined]);
});
