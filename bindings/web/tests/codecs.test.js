// The package's pixels and bytes beside those of the native library.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { open, write } from "exrkit";

import { CODECS, image, imagePath, LOSSLESS, painted, random, saved } from "./support/files.js";
import { chained, interleaved, nativePixels } from "./support/native.js";

function assertSameChannels(file, { planes, ...window }, options = {}) {
  const { channels } = file.parts[0];
  assert.deepEqual(channels.map(({ name }) => name).sort(), Object.keys(planes).sort());
  for (const { name, type } of channels) {
    const { data, x, y, width, height } = file.read({ channels: name, type, ...options });
    assert.deepEqual({ x, y, width, height }, window);
    assert.deepEqual(data, planes[name], name);
  }
}

// It is taller than two of the bands in which the package reads, and than a chunk of any codec.
const noise = random(1);
const tall = painted(45, 300, (x, y) => [x / 40 + noise() / 8, y / 100, 5 * noise(), x > 9 ? 1 : 0], { x: -3, y: -70 });

for (const codec of CODECS) {
  test(`${codec}: the reference's files give the native library's samples`, async () => {
    for (const name of [`scene-${codec}`, `mixed-${codec}`]) {
      const file = await open(image(name));
      const native = nativePixels(imagePath(name));
      assert.equal(file.parts[0].compression, codec);
      assertSameChannels(file, native);
      assert.deepEqual(file.read({ type: "f32" }).data, interleaved(native, ["R", "G", "B", "A"]));
    }
  });

  test(`${codec}: a written file has the native library's bytes, and reads as it does there`, async () => {
    for (const type of ["f16", "f32"]) {
      const bytes = await write(tall, { compression: codec, type });
      const plain = saved(await write(tall, { compression: "rle", type }));
      assert.deepEqual(Buffer.from(bytes), readFileSync(chained(plain, `convert --compression ${codec}`)));

      const native = nativePixels(saved(bytes));
      assertSameChannels(await open(bytes), native);
      if (type === "f32" && LOSSLESS.includes(codec))
        assert.deepEqual(interleaved(native, ["R", "G", "B", "A"]), tall.data);
    }
  });
}

for (const name of ["deep-none", "deep-rle", "deep-zips", "deep-zstd", "deep-tiles"]) {
  test(`${name} is flattened as the native library does it`, async () => {
    const file = await open(image(name));
    assert.ok(file.parts[0].isDeep);
    assertSameChannels(file, nativePixels(imagePath(name), "flatten"));
  });
}

test("scan lines from the bottom up give the native library's samples", async () => {
  assertSameChannels(await open(image("decreasing")), nativePixels(imagePath("decreasing")));
});
