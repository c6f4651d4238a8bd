import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { open, write } from "exrkit";

import { image, imagePath, painted, saved } from "./support/files.js";
import { chained, exrkit, nativePixels } from "./support/native.js";

const dot = painted(1, 1, () => [0]);

test("one to four channels get the usual names", async () => {
  for (const names of ["Y", "YA", "RGB", "RGBA"]) {
    const { planes } = nativePixels(saved(await write(painted(1, 1, () => [1, 2, 3, 4].slice(0, names.length)))));
    assert.deepEqual(planes, Object.fromEntries([...names].map((name, index) => [name, Float32Array.of(index + 1)])));
  }
});

test("what was read is written as it was: in its type, its place and its order of rows", async () => {
  const file = await open(image("mixed-zip"));
  const { planes, ...window } = nativePixels(imagePath("mixed-zip"));
  for (const { name, type } of file.parts[0].channels) {
    const bytes = await write(file.read({ channels: name, type, bottomUp: true }));
    assert.deepEqual(nativePixels(saved(bytes)), { ...window, planes: { [name]: planes[name] } });
  }
});

test("attributes get the standard's type, the given one or the one that they look like", async () => {
  const matrix = [1, 0, 0, 0, 1, 0, 0.5, 0, 1];
  const cases = {
    owner: ["Zoë, 3", "string"],
    expTime: [2, "float"],
    count: [3, "int"],
    gain: [0.1, "float"],
    third: [1 / 3, "double"],
    far: [-Infinity, "float"],
    size: [[2, 3], "v2i"],
    place: [[0.5, 2, 3], "v3f"],
    matrix: [matrix, "m33f"],
    weights: [[1, 2, 3, 4], "floatvector"],
    tags: [["a, b", ""], "stringvector"],
    timeCode: ["01:02:03:04", "timecode"],
    framesPerSecond: [23.976, "rational", "24000/1001"],
    envmap: ["latlong", "envmap"],
    whole: [{ type: "double", value: 3 }, "double", 3],
    ours: [{ type: "studio", value: Uint8Array.of(1, 0, 2) }, "studio", Uint8Array.of(1, 0, 2)],
  };
  const attributes = Object.fromEntries(Object.entries(cases).map(([name, [given]]) => [name, given]));
  const bytes = await write(dot, { attributes });
  const found = (await open(bytes)).parts[0].attributes;
  const listed = exrkit("info", saved(bytes));
  for (const [name, [given, type, value = given]] of Object.entries(cases)) {
    assert.deepEqual(found[name], { type, value }, name);
    assert.ok(listed.includes(`${name} (${type})`), name);
  }
  assert.deepEqual(await write(dot, { attributes: found }), bytes);
});

test("floats that halves cannot hold get a warning, and are clamped on request", async () => {
  const warnings = [];
  const options = { type: "f16", onWarning: (warning) => warnings.push(warning) };
  const sun = painted(1, 1, () => [1e6]);
  assert.deepEqual([...nativePixels(saved(await write(sun, options))).planes.Y], [0x7c00]);
  assert.match(warnings[0], /made infinite; clamping \(clamp: true\)/);
  assert.deepEqual([...nativePixels(saved(await write(sun, { ...options, clamp: true }))).planes.Y], [0x7bff]);
});

test("wrong pixels and options are refused", async () => {
  const cases = [
    [{ ...dot, width: 2 }, {}, /1 samples, which is 0.5 for each of 2 x 1 pixels/],
    [{ ...dot, channels: ["R", "G"] }, {}, /but must have 2/],
    [painted(1, 1, () => [1, 2, 3, 4, 5]), {}, /unless pixels.channels names more/],
    [painted(1, 1, () => [1, 2], { channels: ["R", "R"] }), {}, /"R"/],
    [{ ...dot, data: new Uint8ClampedArray(4) }, {}, /of the type Uint8ClampedArray/],
    [dot, { compression: "jpeg" }, /jpeg.*dwaa/],
    [dot, { compression: "zip:99" }, /99/],
    [dot, { compression: "dwaa:." }, /a codec such as/],
    [dot, { attributes: { compression: "piz" } }, /leave it out/],
    [dot, { attributes: { ids: [2 ** 24 + 1, 1, 2, 3] } }, /that floats of 32 bits hold/],
    [dot, { attributes: { done: true } }, /"done" is true/],
    [dot, { attributes: new Map([["owner", "me"]]) }, /a plain object/],
    [dot, { attributes: { timeCode: "noon" } }, /noon/],
    [dot, { attributes: { expTime: { type: "string", value: "long" } } }, /expTime/],
  ];
  for (const [pixels, options, message] of cases)
    await assert.rejects(write(pixels, options), { kind: "argument", message });
});

test("a rewrite has the bytes that the command's steps give", async () => {
  const crop = { x: 4, y: 10, width: 20, height: 12 };
  const cases = [
    [
      "passes",
      { crop, channels: ["ViewLayer.Combined", "@ids"], compression: "piz" },
      ["channels --keep ViewLayer.Combined,@ids", "crop --rect 4,10,20,12", "convert --compression piz"],
    ],
    ["stereo-parts", { type: "f16", compression: "dwaa:90" }, ["convert --type f16 --compression dwaa:90"]],
    ["mip-down", { crop }, ["crop --rect 4,10,20,12"]],
    ["deep-zips", { crop, compression: "zstd" }, ["crop --rect 4,10,20,12", "convert --compression zstd"]],
  ];
  for (const [name, options, steps] of cases) {
    const bytes = await (await open(image(name), { onWarning: () => {} })).rewrite(options);
    assert.deepEqual(Buffer.from(bytes), readFileSync(chained(imagePath(name), ...steps)), name);
  }
});

test("each part keeps its own channels, and what it has of a crop", async () => {
  const file = await open(image("multi-part"));
  const crop = { x: 0, y: 0, width: 30, height: 30 };
  const { parts } = await open(await file.rewrite({ crop, parts: [{ part: "rgba", channels: "G" }, { part: 0 }] }));
  assert.deepEqual(
    parts.map(({ name, dataWindow }) => [name, dataWindow]),
    [
      ["rgba", { x: 20, y: 10, width: 10, height: 20 }],
      ["depth", crop],
    ],
  );
  assert.deepEqual(
    parts[0].channels.map(({ name }) => name),
    ["G"],
  );
  await assert.rejects(file.rewrite({ crop: { ...crop, width: 5 } }), {
    kind: "argument",
    message: /misses part 1, whose data window is 53 x 37/,
  });
});

test("the bounds are those of what is not zero in the channels that are named", async () => {
  const pixels = painted(9, 7, (x, y) => [x === 8 ? 1 : 0, x > 1 && x < 5 && y === 3 ? 0.5 : 0, 0], {
    x: 10,
    channels: ["R", "A", "G"],
  });
  const file = await open(await write(pixels));
  assert.deepEqual(await file.nonzeroBounds({ channels: "@alpha" }), { x: 12, y: 3, width: 3, height: 1 });
  assert.deepEqual(await file.nonzeroBounds(), { x: 12, y: 0, width: 7, height: 7 });
  assert.equal(await file.nonzeroBounds({ part: 0, channels: "G" }), undefined);
});

test("a rewrite tells what a crop loses, and removes an attribute that is null", async () => {
  const warnings = [];
  const map = await write(
    painted(8, 4, () => [1]),
    { compression: "dwaa", attributes: { envmap: "latlong", owner: "me" } },
  );
  const file = await open(readFileSync(chained(saved(map), "convert --mipmap")), {
    onWarning: (warning) => warnings.push(warning),
  });
  const crop = { x: 0, y: 0, width: 2, height: 2 };
  const [part] = (await open(await file.rewrite({ crop, attributes: { owner: null } }))).parts;
  assert.deepEqual([part.levels.length, part.attributes.envmap, part.attributes.owner], [1, undefined, undefined]);
  assert.match(warnings[0], /part 0 loses the attribute envmap/);
  assert.match(warnings[1], /the smaller levels are dropped/);
  assert.match(warnings[2], /name a codec \(compression: ...\)/);
});

test("a list of channels' own names keeps just those, even if they look like patterns or groups", async () => {
  const channels = ["a*", "ab", "glow", "glow.R"];
  const file = await open(await write(painted(2, 1, (x) => [x, 1, 2, 3], { channels })));
  const kept = async (names) => nativePixels(saved(await file.rewrite({ channels: names }))).planes;
  assert.deepEqual(await kept(["a*", "glow"]), { "a*": Float32Array.of(0, 1), glow: Float32Array.of(2, 2) });
  assert.deepEqual(Object.keys(await kept("a?")), ["a*", "ab"]);
  assert.deepEqual(await file.nonzeroBounds({ channels: "a*" }), { x: 1, y: 0, width: 1, height: 1 });
});
