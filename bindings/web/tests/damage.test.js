// Bad files, limits and memory.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

import { ExrError, open, write } from "exrkit";

import { CODECS, image, painted, random, withWindow } from "./support/files.js";

/** The memory of every instance that the package has made. */
const memories = [];
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, args) {
    const instance = new Instance(...args);
    memories.push(new WeakRef(instance.exports.memory));
    return instance;
  },
});

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

async function bytesInUse() {
  // A weak reference holds on until the task that touched it has ended.
  await new Promise((resolve) => setTimeout(resolve));
  collect();
  return memories.reduce((sum, memory) => sum + (memory.deref()?.buffer.byteLength ?? 0), 0);
}

const scene = (await open(image("scene-zip"))).read().data;
const assertStillWorks = async () => assert.deepEqual((await open(image("scene-zip"))).read().data, scene);

test("what is no OpenEXR file throws an Error with the library's message", async () => {
  const error = await open(Buffer.from("<!doctype html>")).catch((thrown) => thrown);
  assert.ok(error instanceof Error && error instanceof ExrError);
  assert.equal(error.kind, "invalid");
  assert.match(error.message, /not an OpenEXR file/);
  await assert.rejects(open(new ArrayBuffer(0)), { kind: "invalid" });
  await assertStillWorks();
});

test("a file that was cut short names its chunk, and recovery keeps the others", async () => {
  const cut = image("scene-zip").subarray(0, -100);
  const file = await open(cut, { onWarning: () => {} });
  assert.throws(() => file.read(), { kind: "invalid", message: /chunk 3.*\(recover: true\)/ });

  const warnings = [];
  const { data } = (await open(cut, { recover: true, onWarning: (warning) => warnings.push(warning) })).read();
  assert.deepEqual(data, scene.slice().fill(0, 48 * 96 * 4));
  assert.match(warnings.join(), /pixels are missing in 96 x 16 at \(0, 48\)/);
});

test("sizes above the limits are refused before anything is allocated", async () => {
  const before = await bytesInUse();
  const sized = async (width, height, options) =>
    (await open(withWindow(image("scene-dwab"), "dataWindow", [0, 0, width - 1, height - 1]), options)).read();
  await assert.rejects(sized(70000, 64), { kind: "limit", message: /70000 .* the limit is 65536/ });
  await assert.rejects(sized(60000, 60000), { kind: "limit", message: /57600000000 bytes.* the limit is 1073741824/ });
  await assert.rejects(sized(60000, 60000, { recover: true, limits: { memory: Infinity } }), { kind: "limit" });
  await assert.rejects(sized(96, 64, { limits: { memory: 1000 } }), { kind: "limit", message: /the limit is 1000/ });
  await assert.rejects(sized(96, 64, { limits: { pixels: 1000 } }), { kind: "limit", message: /the limit is 1000/ });
  await assert.rejects(sized(96, 64, { limits: { memory: "1G" } }), { kind: "argument" });
  const file = await open(image("scene-zip"));
  assert.throws(() => file.read({ region: { x: 0, y: 0, width: 2 ** 30, height: 2 ** 30 } }), { kind: "limit" });
  assert.throws(() => file.read({ region: { x: 0, y: 0, width: 1, height: 2 ** 24 } }), /16777216 pixels on a side/);
  assert.ok((await bytesInUse()) <= before + 2 ** 20);
  await assertStillWorks();
});

test("no changed byte makes the module stop", async () => {
  const next = random(3);
  const names = [
    ...CODECS.map((codec) => `mixed-${codec}`),
    "deep-zips",
    "deep-tiles",
    "scene-chroma",
    "mip-up",
    "multi-part",
  ];
  const outcomes = { read: 0, refused: 0 };
  for (const name of names) {
    for (let turn = 0; turn < 60; turn++) {
      const bytes = image(name);
      // Half of the changes go to the headers.
      bytes[Math.floor(next() * (turn % 2 ? 700 : bytes.length))] = next() * 256;
      try {
        const file = await open(bytes, { recover: turn % 3 === 0, limits: { memory: 2 ** 24 }, onWarning: () => {} });
        for (const picture of file.pictures) file.read({ picture });
        file.shownRange(file.pictures.at(-1));
        if (turn % 5 === 0) await file.rewrite({ compression: "zips" });
        outcomes.read++;
      } catch (error) {
        assert.ok(error instanceof ExrError && error.cause === undefined, error);
        outcomes.refused++;
      }
    }
  }
  assert.ok(outcomes.read > 100 && outcomes.refused > 100, JSON.stringify(outcomes));
  await assertStillWorks();
});

test("an exception from a callback cancels the call, and leaves nothing behind", async () => {
  const file = await open(image("passes"));
  const reason = new Error("enough");
  const onProgress = () => {
    throw reason;
  };
  const before = await bytesInUse();
  for (let turn = 0; turn < 100; turn++) assert.throws(() => file.read({ onProgress }), reason);
  await assert.rejects(file.rewrite({ compression: "piz", onProgress }), reason);
  assert.ok((await bytesInUse()) <= before);
  await assertStillWorks();
});

test("a hundred files in turn do not grow the memory, even if all are kept", async () => {
  const kept = [];
  const openSome = async (count) => {
    for (let turn = 0; turn < count; turn++) {
      kept.push(await open(image(`scene-${CODECS[turn % CODECS.length]}`)), await open(image("passes")));
      for (const file of kept.slice(-2)) file.read();
      await assert.rejects(open(image("passes").subarray(0, 300)));
    }
  };
  await openSome(2 * CODECS.length);
  const [bytes, instances] = [await bytesInUse(), memories.length];
  await openSome(100);
  assert.deepEqual([await bytesInUse(), memories.length], [bytes, instances]);
});

test("a large picture passes through little memory, and what a large write took is given back", async () => {
  const { data } = painted(2048, 1, (x) => [x, 0, 1, 1]);
  const large = { width: 2048, height: 3000, data: new Float32Array(data.length * 3000) };
  large.data.set(data, data.length * 2999);
  const file = await open(await write(large));
  assert.deepEqual(file.read().data.subarray(-data.length), data);
  assert.ok((await bytesInUse()) < large.data.byteLength / 4);
});
