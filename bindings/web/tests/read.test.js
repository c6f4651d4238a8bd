import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { open, write } from "exrkit";

import { image, imagePath, painted, random, saved } from "./support/files.js";
import { chained, interleaved, nativePixels } from "./support/native.js";

const passes = await open(image("passes"));
const native = nativePixels(imagePath("passes"));
const inPass = (pass, bases) => [...bases].map((base) => `ViewLayer.${pass}.${base}`);

test("by default it is the main picture, as RGBA in floats", () => {
  const channels = ["R", "G", "B", "A"];
  const data = interleaved(native, inPass("Combined", channels));
  assert.deepEqual(passes.read(), { x: 0, y: 0, width: 288, height: 192, channels, data, bottomUp: false });
});

test("grey fills all three colours, and a missing alpha is 1", async () => {
  const file = await open(await write(painted(2, 1, (x) => [x + 0.5])));
  assert.deepEqual([...file.read().data], [0.5, 0.5, 0.5, 1, 1.5, 1.5, 1.5, 1]);
  for (const options of [{}, { part: 0 }, { channels: "RGB" }]) {
    assert.deepEqual([...nativePixels(saved(await write(file.read(options)))).planes.G], [0.5, 1.5]);
  }
});

test("channels are named singly, as passes, by patterns and by roles", () => {
  const expected = [...inPass("Normal", "XYZ"), "ViewLayer.Depth.Z", "ViewLayer.Combined.A", ...inPass("Diffuse", "R")];
  const { channels, data } = passes.read({
    channels: ["ViewLayer.Normal", "@depth", "ViewLayer.Combined.A", "*Diffuse.R"],
  });
  assert.deepEqual(channels, expected);
  assert.deepEqual(data, interleaved(native, expected));
});

test("a picture is read as RGBA, also a copy of one", () => {
  const picture = structuredClone(passes.pictures.find(({ name }) => name === "ViewLayer.Normal"));
  const ones = new Float32Array(288 * 192).fill(1);
  const expected = interleaved({ ...native, planes: { ...native.planes, ones } }, [...inPass("Normal", "XYZ"), "ones"]);
  assert.deepEqual(passes.read({ picture }).data, expected);
});

test("a part is chosen by its index or its name", async () => {
  const file = await open(image("stereo-parts"));
  const part = file.parts.findIndex(({ name }) => name === "ViewLayer.Combined-right");
  const expected = nativePixels(imagePath("stereo-parts"), `convert --part ${part}`);
  assert.deepEqual(file.read({ part }).data, interleaved(expected, inPass("Combined", "RGBA")));
  assert.deepEqual(file.read({ part: "ViewLayer.Combined-right" }), file.read({ part }));
  assert.notDeepEqual(file.read().data, file.read({ part }).data);
});

test("any region, either way up, has the pixels of its place and zeros outside", async () => {
  const window = { x: -5, y: -131, width: 21, height: 420 };
  const valueAt = (x, y) => (x >= -5 && x < 16 && y >= -131 && y < 289 ? [x, y] : [0, 0]);
  const pixels = painted(21, 420, (x, y) => valueAt(x - 5, y - 131), { ...window, channels: ["U", "V"] });
  const lines = await write(pixels, { compression: "piz" });
  const next = random(7);
  const upTo = (count) => Math.floor(next() * count);
  for (const bytes of [lines, readFileSync(chained(saved(lines), "convert --tiles 8x50"))]) {
    const file = await open(bytes);
    for (let turn = 0; turn < 100; turn++) {
      const region = { x: upTo(30) - 12, y: upTo(600) - 280, width: 1 + upTo(25), height: 1 + upTo(500) };
      const bottomUp = next() < 0.5;
      const row = (y) => region.y + (bottomUp ? region.height - 1 - y : y);
      const { data } = painted(region.width, region.height, (x, y) => valueAt(region.x + x, row(y)));
      const channels = ["U", "V"];
      assert.deepEqual(file.read({ channels, region, bottomUp }), { ...region, channels, data, bottomUp });
    }
  }
});

test("luminance and chroma become the same colours in one band as in many", async () => {
  const file = await open(image("scene-chroma"));
  const whole = file.read().data;
  const scene = (await open(image("scene-none"))).read().data;
  const error = whole.reduce((sum, value, at) => sum + Math.abs(value - scene[at]), 0);
  assert.ok(error < 0.1 * scene.reduce((sum, value) => sum + value), `${error}`);
  const rows = Array.from({ length: 64 }, (_, y) => [...file.read({ region: { x: 0, y, width: 96, height: 1 } }).data]);
  assert.deepEqual(Float32Array.from(rows.flat()), whole);
});

test("a level has its own pixels", async () => {
  const stripes = saved(await write(painted(8, 400, (x, y) => [y - (y % 2) + (x % 2)])));
  const file = await open(readFileSync(chained(stripes, "convert --mipmap")));
  const { width, height, data } = file.read({ level: 1, channels: "Y" });
  assert.deepEqual(
    { width, height, data },
    painted(4, 200, (_, y) => [2 * y + 0.5]),
  );
  assert.deepEqual(file.read({ level: [1, 1], channels: "Y" }).data, data);
  assert.throws(() => file.read({ level: 20 }), { kind: "argument", message: /level/ });
});

test("the caller's array is filled in its own type, and nothing around it", () => {
  const halves = passes.read({ type: "f16" }).data;
  const around = new Uint16Array(halves.length + 2).fill(7);
  const out = around.subarray(1, -1);
  assert.equal(passes.read({ out }).data, out);
  assert.deepEqual(around, Uint16Array.from([7, ...halves, 7]));
});

test("floats above the largest half become that, and stored halves keep their bits", async () => {
  const warnings = [];
  const onWarning = (warning) => warnings.push(warning);
  const sun = painted(1, 1, () => [1e6, -1e6, 2]);
  assert.deepEqual(
    [...(await open(await write(sun))).read({ type: "f16", onWarning }).data],
    [0x7bff, 0xfbff, 0x4000, 0x3c00],
  );
  assert.deepEqual(warnings, ["2 samples are beyond ±65504, the most that f16 holds, and became that"]);

  const mixed = chained(saved(await write(painted(1, 1, () => [Infinity, 1e6, 2]))), "convert --type R=f16");
  assert.deepEqual(
    [...(await open(readFileSync(mixed))).read({ type: "f16", onWarning }).data],
    [0x7c00, 0x7bff, 0x4000, 0x3c00],
  );
});

test("ids and floats that the type may change get one warning, at the callback of open", async () => {
  const warnings = [];
  const file = await open(image("mixed-zip"), { onWarning: (warning) => warnings.push(warning) });
  file.read({ channels: "id", type: "u32" });
  assert.deepEqual(warnings, []);
  file.read({ channels: ["id", "id"] });
  file.read({ channels: "Z", type: "u32" });
  assert.deepEqual(warnings, [
    '"id" has ids that f32 may change; read them as u32 to keep them all',
    '"Z" is f32, and loses its signs and fractions as u32',
  ]);
});

test("progress rises to 1, and its callback may read too", () => {
  const fractions = [];
  const expected = passes.read().data;
  const onProgress = (fraction) => fractions.push([fraction, passes.read({ channels: "@depth" }).width]);
  assert.deepEqual(passes.read({ onProgress }).data, expected);
  assert.deepEqual(fractions, [
    [128 / 192, 288],
    [1, 288],
  ]);
});

test("the shown range of a depth leaves out its background", async () => {
  const depths = painted(30, 30, (x) => [x < 10 ? 1e10 : x], { channels: ["Z"] });
  const file = await open(await write(depths));
  assert.deepEqual(file.shownRange(file.mainPicture), [10, 29]);
  assert.deepEqual(passes.shownRange(passes.mainPicture), [0, 1]);
});

test("wrong options are refused, with what was found and what is allowed", () => {
  const region = { x: 0, y: 0, width: 2, height: 2 };
  const cases = [
    [{ flipY: true }, /has "flipY", but must be an object with any of .*bottomUp/],
    [{ type: "float" }, /type is "float", but must be one of f32, f16, u32/],
    [{ type: "f32", out: new Uint16Array(4) }, /type is "f32", but must be one of f16/],
    [{ out: new Float64Array(4) }, /out is of the type Float64Array/],
    [{ region, out: new Float32Array(15) }, /out has 15 samples, but 2 x 2 pixels of 4 channels need 16/],
    [{ region: { ...region, x: 0.5 } }, /region.x is 0.5, but must be a whole number/],
    [{ region: { ...region, width: -1 } }, /region.width is -1/],
    [{ region: { ...region, y: 2 ** 32 } }, /region.y is 4294967296/],
    [{ region: [0, 0, 2, 2] }, /region.x is undefined/],
    [{ part: -1 }, /part is -1/],
    [{ part: 1 }, /part 1/],
    [{ level: NaN }, /level is NaN/],
    [{ channels: [] }, /one or more/],
    [{ channels: "ViewLayer.Norml" }, /did you mean "ViewLayer.Normal"/],
    [{ picture: "Normal" }, /one of the file's pictures/],
    [{ picture: passes.mainPicture, part: 0 }, /its own part and channels/],
    [{ bottomUp: "no" }, /true or false/],
    [{ onProgress: 1 }, /must be a function/],
    ["f32", /"f32", but must be an object/],
  ];
  for (const [options, message] of cases)
    assert.throws(() => passes.read(options), { name: "ExrError", kind: "argument", message });
});
