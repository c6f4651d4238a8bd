// The built viewer in Chromium, driven as a user would.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { write } from "exrkit";
import { PNG } from "pngjs";
import { preview } from "vite";

import { launch } from "./browser.js";
import { newPath, PACKAGE } from "./files.js";

const server = await preview({
  configFile: join(PACKAGE, "vite.config.js"),
  root: join(PACKAGE, "viewer"),
  preview: { port: 0 },
  logLevel: "error",
});
const [address] = server.resolvedUrls.local;
const browser = await launch();
after(() => Promise.all([browser.close(), server.close()]));

/** A test with a new page. It also fails if the page throws, logs an error, or sends anything anywhere. */
export function viewerTest(name, body, pageOptions = {}) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1200, height: 700 }, ...pageOptions });
    // Drawing without a GPU is slow, above all on a busy machine.
    page.setDefaultTimeout(180_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (message) => /error|INVALID_/.test(message.type() + message.text()) && faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => (request.method() !== "GET" || !request.url().startsWith(address)) && faults.push(request.url()),
    );
    try {
      await page.goto(address);
      const viewer = new Viewer(page);
      await viewer.settle();
      await body(viewer, page);
      assert.deepEqual(faults, []);
    } finally {
      await page.close();
    }
  });
}

/** What the file chooser takes. `content` is the bytes of a file, or pixels to write. */
export async function named(name, content, options) {
  const bytes = content instanceof Uint8Array ? content : await write(content, options);
  return { name, mimeType: "image/x-exr", buffer: Buffer.from(bytes) };
}

export const pixelOf = ({ data, width }, x, y) => [...data.subarray(4 * (y * width + x), 4 * (y * width + x + 1))];

/** The curve of sRGB, to a byte. */
export const srgb = (light) =>
  255 * (light <= 0.0031308 ? 12.92 * light : 1.055 * Math.min(light, 1) ** (1 / 2.4) - 0.055);

export function assertNear(found, expected, what = "", tolerance = 1.5) {
  assert.ok(
    expected.every((value, index) => Math.abs(found[index] - value) <= tolerance),
    `${what}: ${found} is not ${expected}`,
  );
}

class Viewer {
  constructor(page) {
    this.page = page;
  }

  async settle() {
    await this.page.waitForSelector('#stage[aria-busy="false"]');
    await this.page.evaluate(
      () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
    );
  }

  async open(...files) {
    const chooser = this.page.waitForEvent("filechooser");
    await this.page.getByRole("button", { name: "Open…" }).click();
    await (await chooser).setFiles(await Promise.all(files));
    await this.settle();
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.settle();
    }
  }

  async click(name) {
    await this.page.getByRole("button", { name, exact: typeof name === "string" }).click();
    await this.settle();
  }

  /** Each piece of its text, with a space between. */
  async text(selector) {
    return (await this.page.locator(selector).innerText()).replace(/\s+/g, " ").trim();
  }

  async rows(list) {
    return (await this.page.locator(`#${list} .item`).allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
  }

  /** Says how the picture now lies: the position in the file that is in the middle of the stage, and the zoom. */
  async expectCamera(x, y, zoom) {
    const box = await this.page.locator("#stage").boundingBox();
    const { width, height } = await this.page.locator("#picture").evaluate(({ width, height }) => ({ width, height }));
    const offset = [Math.round(width / 2 - x * zoom), Math.round(height / 2 - y * zoom)];
    /** The pixel of the page in the middle of one of the file. */
    this.place = (column, row) => [
      Math.round(box.x) + offset[0] + Math.floor((column + 0.5) * zoom),
      Math.round(box.y) + offset[1] + Math.floor((row + 0.5) * zoom),
    ];
  }

  /** Zooms in on the middle of a frame of this size, by a power of two. */
  async zoomTo(width, height, zoom) {
    await this.press("f", "1", ...Array(Math.log2(zoom)).fill("+"));
    await this.expectCamera(width / 2, height / 2, zoom);
  }

  async screenshot() {
    await this.settle();
    return PNG.sync.read(await this.page.screenshot());
  }

  /** The colours on the screen of some pixels of the file. */
  async coloursAt(...pixels) {
    const screen = await this.screenshot();
    return pixels.map((pixel) => pixelOf(screen, ...this.place(...pixel)).slice(0, 3));
  }

  async assertColours(pixels, expected, what) {
    (await this.coloursAt(...pixels)).forEach((colour, index) =>
      assertNear(colour, expected[index], `${what ?? ""} at ${pixels[index]}`),
    );
  }

  async drag(from, to) {
    await this.page.mouse.move(...from);
    await this.page.mouse.down();
    await this.page.mouse.move(...to, { steps: 3 });
    await this.page.mouse.up();
    await this.settle();
  }

  /** The file that an action saves. */
  async saved(action) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), action()]);
    const path = newPath(download.suggestedFilename());
    await download.saveAs(path);
    return { name: download.suggestedFilename(), path, bytes: readFileSync(path) };
  }

  async savedPng() {
    const { name, bytes } = await this.saved(() => this.click("Save PNG"));
    return Object.assign(PNG.sync.read(bytes), { name });
  }
}
