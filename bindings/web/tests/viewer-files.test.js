// Opening, comparing and saving files in the viewer.

import assert from "node:assert/strict";

import { open, write } from "exrkit";

import { image, imagePath, painted, patched, saved, withWindow } from "./support/files.js";
import { chained, nativePixels } from "./support/native.js";
import { assertNear, named, pixelOf, srgb, viewerTest } from "./support/viewer.js";

const flat = (light) => painted(16, 16, () => [light, light, light]);

viewerTest("a sample is there at first, and makes way for dropped files", async (viewer, page) => {
  assert.deepEqual(await viewer.rows("files"), ["sample.exr"]);
  await viewer.zoomTo(640, 360, 1);
  const [[red, green, blue]] = await viewer.coloursAt([200, 140]);
  assert.ok(red > green && green > blue, "the crate is brown");

  const files = await Promise.all([named("shot.10.exr", flat(0.1)), named("shot.9.exr", flat(0.9))]);
  const dataTransfer = await page.evaluateHandle(
    (files) => {
      const transfer = new DataTransfer();
      for (const [name, bytes] of files) transfer.items.add(new File([Uint8Array.from(bytes)], name));
      return transfer;
    },
    files.map(({ name, buffer }) => [name, [...buffer]]),
  );
  await page.dispatchEvent("#stage", "drop", { dataTransfer });
  await viewer.zoomTo(16, 16, 4);
  assert.deepEqual(await viewer.rows("files"), ["shot.9.exr", "shot.10.exr"]);
  await viewer.assertColours([[3, 3]], [[srgb(0.9)]]);

  await viewer.click("Close shot.9.exr");
  await viewer.assertColours([[3, 3]], [[srgb(0.1)]]);
  await viewer.press("w");
  assert.match(await viewer.text("#empty"), /Drop OpenEXR files here/);
});

viewerTest("a worker decodes, with progress, and only the pass that is shown", async (viewer, page) => {
  assert.equal(page.workers().length, 1);
  await page.locator("#progress").evaluate((bar) => {
    window.fractions = [];
    new MutationObserver(() => window.fractions.push(bar.value)).observe(bar, { attributeFilter: ["value"] });
  });
  await viewer.open(
    named(
      "tall.exr",
      painted(2, 512, () => [1]),
    ),
  );
  assert.deepEqual(await page.evaluate(() => window.fractions.filter(Boolean)), [0.25, 0.5, 0.75, 1]);

  // The end of the file holds its last part, which is not looked at until it is asked for.
  await viewer.open(named("cut.exr", image("stereo-parts").subarray(0, -20)));
  assert.ok(await page.locator("#failure").isHidden());
  await viewer.press("ArrowUp");
  assert.match(await viewer.text("#failure"), /cut.exr cannot be shown/);
});

viewerTest("passes are found by name and view", async (viewer, page) => {
  await viewer.open(imagePath("stereo-parts"));
  await viewer.press("/");
  await page.keyboard.type("RIGHT depth");
  assert.deepEqual(await viewer.rows("passes"), ["ViewLayer.Depth right"]);
  await viewer.press("Enter");
  assert.match(await viewer.text("#attributes"), /name ViewLayer.Depth-right/);
  await page.getByLabel("Search passes").fill("nothing");
  assert.equal(await viewer.text("#passes"), "No pass matches.");
});

viewerTest("stepping between files keeps the pass, the zoom and the exposure", async (viewer, page) => {
  const channels = ["R", "G", "B", "glow.R", "glow.G", "glow.B"];
  const frame = (glow) => painted(16, 16, (x) => [1, 1, 1, x === 3 ? glow : 0, 0, 0], { channels });
  await viewer.open(named("a.exr", frame(0.1)), named("b.exr", frame(0.4)));
  await viewer.zoomTo(16, 16, 8);
  await viewer.press("ArrowDown", "e", "e");
  await viewer.assertColours(
    [
      [3, 5],
      [4, 5],
    ],
    [
      [srgb(0.2), 0, 0],
      [0, 0, 0],
    ],
  );
  await viewer.press("ArrowRight");
  assert.match(await page.title(), /^b.exr/);
  await viewer.assertColours(
    [
      [3, 5],
      [4, 5],
    ],
    [
      [srgb(0.8), 0, 0],
      [0, 0, 0],
    ],
  );
});

viewerTest(
  "the difference of two files is shown and measured, whatever their types and windows",
  async (viewer, page) => {
    const displayWindow = { x: 0, y: 0, width: 16, height: 16 };
    const other = painted(15, 16, (x, y) => [0.5, x === 2 && y === 3 ? 0.75 : 0.5, 0.5], { x: 1 });
    await viewer.open(
      named("a.exr", flat(0.5)),
      named("b.exr", other, { type: "f16", displayWindow }),
      named("c.exr", flat(0.5), { compression: "piz" }),
    );
    await viewer.zoomTo(16, 16, 8);
    await viewer.click("Show the difference from b.exr");
    await viewer.assertColours(
      [
        [3, 3],
        [4, 3],
        [0, 9],
      ],
      [[0, srgb(0.25), 0], [0, 0, 0], [0.5, 0.5, 0.5].map(srgb)],
    );
    assert.equal(await viewer.text("#badge"), "Difference from b.exr: 17 pixels in R G B, by up to 0.5");
    await page.mouse.move(...viewer.place(3, 3));
    assert.match(await viewer.text("#values"), /G 0.5 vs 0.75/);

    await viewer.press("d", "d");
    assert.equal(await viewer.text("#badge"), "Difference from c.exr: none");
  },
);

viewerTest("a click names the Cryptomatte object and shows its matte", async (viewer, page) => {
  const matte = nativePixels(imagePath("passes"), "matte --name bunny").planes.A;
  const pixel = (index) => [index % 288, Math.floor(index / 288)];
  const indices = [
    matte.indexOf(1),
    matte.findIndex((coverage) => coverage > 0.3 && coverage < 0.7),
    matte.lastIndexOf(0) - 1000,
  ];
  await viewer.open(imagePath("passes"));
  await viewer.zoomTo(288, 192, 2);
  const [inside, , outside] = await viewer.coloursAt(...indices.map(pixel));

  await page.mouse.click(...viewer.place(...pixel(indices[0])));
  const dimmed = await viewer.coloursAt(...indices.map(pixel));
  assert.deepEqual(await viewer.rows("objects"), ["bunny 100%"]);
  assert.deepEqual(dimmed[0], inside);
  assert.ok(dimmed[2][1] < outside[1] / 2);

  await page.getByLabel("Matte alone").check();
  await viewer.assertColours(
    indices.map(pixel),
    indices.map((index) => [255 * matte[index]]),
  );
  await viewer.press("Escape");
  await viewer.assertColours([pixel(indices[2])], [outside]);
});

viewerTest("a dragged crop, some channels and a codec are saved as an EXR", async (viewer, page) => {
  await viewer.open(imagePath("passes"));
  await viewer.zoomTo(288, 192, 2);
  await viewer.click("Crop");
  await viewer.drag(viewer.place(163, 91), viewer.place(100, 60));
  assert.equal(await viewer.text("#crop-size"), "crop 64 × 32 at 100, 60");

  await viewer.click("Save EXR…");
  await viewer.click("None");
  assert.ok(await page.getByRole("button", { name: "Save", exact: true }).isDisabled());
  await viewer.click("This pass");
  await page.getByLabel("ViewLayer.Combined.A").uncheck();
  await page.getByLabel("ViewLayer.Depth.Z").check();
  await page.getByLabel("Codec").selectOption("htj2k32");
  const { name, path, bytes } = await viewer.saved(() => viewer.click("Save"));

  assert.equal(name, "passes-edited.exr");
  assert.equal((await open(bytes)).parts[0].compression, "htj2k32");
  const expected = nativePixels(
    imagePath("passes"),
    "crop --rect 100,60,64,32",
    "channels --keep ViewLayer.Combined,*.Depth.Z --drop *.A",
  );
  assert.deepEqual(nativePixels(path), expected);
});

viewerTest("an automatic crop keeps what has alpha, in all parts", async (viewer) => {
  await viewer.open(
    named(
      "spot.exr",
      painted(20, 10, (x, y) => (x > 3 && x < 9 && y > 6 ? [0.25, 0, 0, 0.5] : [0, 0, 0, 0])),
    ),
  );
  await viewer.click("Auto crop");
  assert.equal(await viewer.text("#crop-size"), "crop 5 × 3 at 4, 7");
  const png = await viewer.savedPng();
  assert.deepEqual([png.name, png.width, png.height], ["spot.png", 5, 3]);
  assertNear(pixelOf(png, 4, 2), [srgb(0.5), 0, 0, 128], "a PNG is not premultiplied");

  await viewer.open(imagePath("multi-part"));
  await viewer.press("s");
  const { bytes } = await viewer.saved(() => viewer.click("Save"));
  assert.match(await viewer.page.locator("#save-area").textContent(), /leaves out 1 part with no pixel there/);
  assert.deepEqual(
    (await open(bytes)).parts.map(({ name }) => name),
    ["depth"],
  );
});

viewerTest("a damaged file shows the cause, and recovery what is left", async (viewer, page) => {
  await viewer.open(
    named(
      "cut.exr",
      (
        await write(
          painted(16, 64, () => [0.5, 0.5, 0.5]),
          { compression: "zip" },
        )
      ).subarray(0, -5),
    ),
  );
  assert.match(await viewer.text("#failure"), /cut.exr cannot be shown.*chunk 3/);
  await viewer.click("Recover what is left");
  assert.match(await viewer.text("#notes"), /pixels are missing in 16 x 16 at \(0, 48\)/);
  await viewer.zoomTo(16, 64, 4);
  await viewer.assertColours(
    [
      [8, 47],
      [8, 48],
    ],
    [[srgb(0.5)], [0]],
  );

  await viewer.open(named("vast.exr", withWindow(image("scene-zip"), "dataWindow", [0, 0, 59999, 59999])));
  assert.match(await viewer.text("#failure"), /too large/);
  await viewer.open(named("photo.exr", Buffer.from("\x89PNG and so on")));
  assert.match(await viewer.text("#failure"), /not an OpenEXR file/);
  assert.ok(await page.locator("#recover").isHidden());
});

viewerTest("names and attributes from a file are text, never markup", async (viewer, page) => {
  const markup = "<img src=x onerror=alert(1)>";
  const pixels = painted(4, 4, () => [1, 1], { channels: [`${markup}.<b>`, `${markup}.<i>`] });
  await viewer.open(
    named(`${markup}.exr`, pixels, { attributes: { [markup]: `</dd>${markup}`, name: markup } }),
    named("objects.exr", patched(image("passes"), "CryptoObject", "<u>Crypt</u>")),
  );
  await page.mouse.move(600, 350);
  assert.match(await viewer.text("#values"), /<b> 1/);
  await viewer.press("s");
  for (const part of ["#files", "#passes", "#attributes", "#save-channels"])
    assert.ok((await viewer.text(part)).includes(markup), part);
  await viewer.press("Escape", "ArrowRight");
  assert.equal(await viewer.text("#set"), "<u>Crypt</u>");
  assert.equal(await page.locator('img[src="x"], i, u').count(), 0);
});

viewerTest("a PNG keeps light that has no alpha, and a frame that is vast and empty is refused", async (viewer) => {
  await viewer.open(
    named(
      "flame.exr",
      painted(2, 1, (x) => [0.5, 0.125, 0, x]),
    ),
  );
  assertNear(pixelOf(await viewer.savedPng(), 0, 0), [255, srgb(0.25), 0, 128]);
  await viewer.open(
    named(
      "photo.exr",
      painted(1, 1, () => [0.5, 0.125, 0, 0]),
    ),
  );
  assertNear(pixelOf(await viewer.savedPng(), 0, 0), [srgb(0.5), srgb(0.125), 0, 255]);

  await viewer.open(named("vast.exr", flat(1), { displayWindow: { x: 0, y: 0, width: 16000, height: 16000 } }));
  await viewer.press("p");
  assert.match(await viewer.text("#notes"), /A PNG of 16000 × 16000 is too large/);
});

viewerTest("a crop is fitted to the next file, and no choice outlives all files", async (viewer, page) => {
  const mip = chained(saved(await write(painted(200, 16, () => [0.5]))), "convert --mipmap");
  await viewer.open(mip);
  await viewer.zoomTo(200, 16, 2);
  await viewer.press("c");
  await viewer.drag(viewer.place(91, 3), viewer.place(150, 8));
  await viewer.open(imagePath("scene-chroma"));
  assert.equal(await viewer.text("#crop-size"), "crop 6 × 8 at 90, 2");
  await viewer.open(named("small.exr", flat(1)));
  assert.equal(await viewer.text("#crop-size"), "");

  await viewer.press("w", "w");
  await page.getByLabel("Level").focus();
  await viewer.press(".");
  assert.equal(await page.getByLabel("Level").inputValue(), "1: 100 × 8");
  await viewer.press("w");
  await viewer.open(mip);
  assert.equal(await page.getByLabel("Level").inputValue(), "0: 200 × 16");
});

viewerTest("each channel of a group of integers and floats can be seen", async (viewer, page) => {
  const floats = await write(
    painted(1, 1, () => [0.25, 0, 0.75]),
    { compression: "none" },
  );
  await viewer.open(named("mixed.exr", patched(floats, "G\0\x02", "G\0\0")));
  assert.deepEqual(await viewer.rows("passes"), ["R data", "G ids", "B data"]);
  await viewer.press("ArrowUp");
  await page.mouse.move(600, 350);
  assert.deepEqual([await viewer.text("#values"), await page.locator("#notes").isHidden()], ["B 0.75", true]);
});

viewerTest("a deep pass is saved with its depths", async (viewer) => {
  await viewer.open(imagePath("deep-zips"));
  await viewer.press("s");
  await viewer.click("This pass");
  const { bytes } = await viewer.saved(() => viewer.click("Save"));
  const file = await open(bytes);
  assert.deepEqual(
    file.parts[0].channels.map(({ name }) => name),
    ["A", "B", "G", "R", "Z"],
  );
  assert.deepEqual(file.read(), (await open(image("deep-zips"))).read());
});
