// The tarball, installed in an empty project: in Node.js, in a page without a bundler, and under Vite.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";

import * as vite from "vite";

import { launch } from "./support/browser.js";
import { imagePath, newPath, PACKAGE } from "./support/files.js";
import { interleaved, nativePixels } from "./support/native.js";

const project = newPath("project");
const run = (program, ...args) => execFileSync(program, args, { cwd: project, encoding: "utf8" });
const put = (name, text) => writeFileSync(join(project, name), text);

mkdirSync(join(project, "public"), { recursive: true });
copyFileSync(imagePath("passes"), join(project, "public/render.exr"));
put("package.json", '{ "type": "module" }');
run("npm", "install", "--offline", "--no-audit", `./${run("npm", "pack", "--silent", PACKAGE).trim()}`);

const beauty = [..."RGBA"].map((base) => `ViewLayer.Combined.${base}`);
const SUM = interleaved(nativePixels(imagePath("passes")), beauty).reduce((sum, value) => sum + value);
const SUM_OF = "const sumOf = (data) => data.reduce((sum, value) => sum + value);";
const FETCH = 'const bytes = await (await fetch("/render.exr")).arrayBuffer();';

const browser = await launch();
after(() => browser.close());

/** What the page assigns to `window.result`. */
async function resultOf(url) {
  const page = await browser.newPage();
  const failed = new Promise((_, reject) => page.on("pageerror", reject));
  await page.goto(url);
  const result = await Promise.race([
    failed,
    page.waitForFunction(() => window.result).then((handle) => handle.jsonValue()),
  ]);
  await page.close();
  return result;
}

test("it reads and writes in Node.js", () => {
  put(
    "node.js",
    `
    import { readFileSync } from "node:fs";
    import { open, write } from "exrkit";
    ${SUM_OF}
    const pixels = (await open(readFileSync("public/render.exr"))).read({ type: "f32" });
    console.log(sumOf((await open(await write(pixels))).read().data));`,
  );
  assert.equal(Number(run(process.execPath, "node.js")), SUM);
});

test("its types tell the array from the options", () => {
  put(
    "typed.ts",
    `
    import { open, write, type Part } from "exrkit";
    const file = await open(new ArrayBuffer(0));
    export const part: Part = file.parts[0];
    export const floats: Float32Array = file.read().data;
    export const halves: Uint16Array = file.read({ type: "f16" }).data;
    export const own: Uint32Array = file.read({ out: new Uint32Array(4) }).data;
    export const blob = new Blob([await write(file.read(), { attributes: part.attributes })]);
    // @ts-expect-error Halves are their bits.
    export const wrong: Float32Array = file.read({ type: "f16" }).data;`,
  );
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"];
  assert.equal(run(process.execPath, join(PACKAGE, "node_modules/typescript/bin/tsc"), ...flags, "typed.ts"), "");
});

test("a page that only reads downloads at most 400 KB, from a server that knows nothing of WebAssembly", async (t) => {
  put(
    "plain.html",
    `<script type="module">
    import { open } from "./node_modules/exrkit/dist/index.js";
    ${SUM_OF} ${FETCH}
    window.result = sumOf((await open(bytes)).read().data);
  </script>`,
  );
  let downloaded = 0;
  const server = createServer(({ url }, response) => {
    if (url === "/favicon.ico") return response.end();
    const bytes = readFileSync(join(project, url === "/render.exr" ? "public" : "", url));
    if (url.includes("exrkit/")) downloaded += gzipSync(bytes).length;
    response.setHeader(
      "Content-Type",
      { ".html": "text/html", ".js": "text/javascript" }[extname(url)] ?? "text/plain",
    );
    response.end(bytes);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close());

  assert.equal(await resultOf(`http://127.0.0.1:${server.address().port}/plain.html`), SUM);
  t.diagnostic(`${downloaded} bytes gzipped`);
  assert.ok(downloaded > 100_000 && downloaded <= 400_000, `${downloaded} bytes`);
});

test("under Vite, without configuration, it works in a page, in a worker and with three.js", async (t) => {
  symlinkSync(join(PACKAGE, "node_modules/three"), join(project, "node_modules/three"), "junction");
  put("index.html", '<script type="module" src="./main.js"></script>');
  put(
    "worker.js",
    `
    import { open, write } from "exrkit";
    onmessage = async ({ data }) => postMessage((await open(await write((await open(data)).read()))).read().data);`,
  );
  put(
    "main.js",
    `
    import { open } from "exrkit";
    import { EXRLoader } from "exrkit/three";
    import { FloatType } from "three";
    ${SUM_OF} ${FETCH}
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    worker.postMessage(bytes);
    const fromWorker = await new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
    const texture = await new EXRLoader().setDataType(FloatType).loadAsync("/render.exr");
    window.result = [(await open(bytes)).read().data, fromWorker, texture.image.data].map(sumOf);`,
  );

  const settings = { root: project, configFile: false, logLevel: "error", server: { port: 0 }, preview: { port: 0 } };
  await vite.build(settings);
  for (const server of [await (await vite.createServer(settings)).listen(), await vite.preview(settings)]) {
    t.after(() => server.close());
    assert.deepEqual(await resultOf(server.resolvedUrls.local[0]), [SUM, SUM, SUM]);
  }
});
