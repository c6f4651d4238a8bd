// How the viewer shows pixels.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { write } from "exrkit";

import { image, imagePath, painted, saved } from "./support/files.js";
import { chained, nativePreview } from "./support/native.js";
import { assertNear, named, pixelOf, srgb, viewerTest } from "./support/viewer.js";

const grey = (shade) => [shade, shade, shade];
const row = (count) => Array.from({ length: count }, (_, x) => [x, 0]);

/** Opens a row of pixels, large enough to look at each. */
async function openRow(viewer, pixels, more, options) {
  await viewer.open(
    named(
      "row.exr",
      painted(pixels.length, 1, (x) => pixels[x], more),
      options,
    ),
  );
  await viewer.zoomTo(pixels.length, 1, 32);
}

function assertSamePicture(found, expected, what) {
  assert.deepEqual([found.width, found.height], [expected.width, expected.height], what);
  const at = found.data.findIndex((byte, index) => Math.abs(byte - expected.data[index]) > 2);
  assert.equal(at, -1, `${what}: ${found.data[at]} is not ${expected.data[at]}`);
}

viewerTest("colour, depth, normals and ids look as in the native library's previews", async (viewer) => {
  await viewer.open(imagePath("passes"));
  await viewer.press("k");
  await viewer.zoomTo(288, 192, 1);
  for (const pass of ["ViewLayer.Combined", "ViewLayer.Depth", "ViewLayer.Normal", "CryptoObject00"]) {
    await viewer.click(new RegExp(`^${pass}`));
    const expected = nativePreview(imagePath("passes"), "--group", pass);
    const pixels = [
      [20, 20],
      [144, 100],
      [130, 120],
      [100, 170],
      [287, 191],
    ];
    await viewer.assertColours(
      pixels,
      pixels.map((pixel) => pixelOf(expected, ...pixel).slice(0, 3)),
      pass,
    );
    assertSamePicture(await viewer.savedPng(), expected, pass);
  }
});

viewerTest("so do deep files, chroma and other colour spaces", async (viewer) => {
  const colours = painted(16, 4, (x, y) => [x / 16, y / 4, 0.3]);
  const inSpace = async (colorInteropID) => saved(await write(colours, { attributes: { colorInteropID } }));
  const spaces = await Promise.all(["lin_ap1_scene", "srgb_p3d65_scene", "g22_rec709_scene"].map(inSpace));
  await viewer.press("k");
  for (const path of [imagePath("deep-zips"), imagePath("scene-chroma"), ...spaces]) {
    await viewer.open(path);
    await viewer.press("0", "k");
    assertSamePicture(await viewer.savedPng(), nativePreview(path), path);
  }
});

viewerTest("exposure, gamma, the tone curve and false colour change the shades", async (viewer, page) => {
  const lights = [0.01, 0.18, 0.72, 2];
  await openRow(viewer, lights.map(grey));
  const assertShades = (shade, what) =>
    viewer.assertColours(
      row(4),
      lights.map((light) => grey(srgb(shade(light)))),
      what,
    );
  await assertShades((light) => light, "plain");

  await page.getByLabel("Exposure").fill("-2");
  await assertShades((light) => light / 4, "exposure");
  await viewer.click("Reset");
  await viewer.press("e", "e");
  await assertShades((light) => 2 * light, "keys");
  await viewer.press("0");
  await page.getByLabel("Gamma").fill("2");
  await assertShades(Math.sqrt, "gamma");
  await viewer.press("0");
  await page.getByLabel("Tone curve").check();
  await assertShades((light) => (light <= 0.5 ? light : 1 - 0.25 / light), "tone curve");
  await page.getByLabel("False colour").check();
  await viewer.assertColours(
    [
      [1, 0],
      [2, 0],
    ],
    [grey(0x80), [0xe8, 0xd8, 0x33]],
    "middle grey, and two stops more",
  );
});

viewerTest("a sky opens darkened, and that leaves its depth as it is", async (viewer, page) => {
  await openRow(
    viewer,
    [
      [8, 8, 8, 1],
      [8, 8, 8, 2],
      [2, 2, 2, 3],
    ],
    { channels: ["R", "G", "B", "depth.Z"] },
  );
  assert.equal(await page.getByLabel("Exposure").inputValue(), "-3.3");
  assert.match(await viewer.text("#notes"), /exposure is -3.3 stops/);
  await viewer.assertColours([[2, 0]], [grey(srgb(2 * 2 ** -3.3))]);
  await viewer.press("ArrowDown");
  await viewer.assertColours(row(3), [grey(0), grey(127.5), grey(255)]);
  await viewer.press("ArrowUp");
  assert.equal(await page.getByLabel("Exposure").inputValue(), "-3.3");
});

viewerTest("a channel shows alone, and alpha over a checkerboard", async (viewer) => {
  await openRow(viewer, [
    [0.1, 0.2, 0.3, 0.5],
    [0, 0, 0, 0],
  ]);
  const clear = [-0.3, -0.15, 0, 0.15, 0.3].map((offset) => [1 + offset, 0]);
  const squares = async () => new Set((await viewer.coloursAt(...clear)).map(([red]) => red));
  assert.deepEqual(await squares(), new Set([0.03, 0.06].map((light) => Math.round(srgb(light)))));
  await viewer.press("k");
  assert.deepEqual(await squares(), new Set([0]));

  await viewer.click("G");
  await viewer.assertColours(row(1), [grey(srgb(0.2))], "green");
  await viewer.press("a");
  await viewer.assertColours(row(2), [grey(127.5), grey(0)], "alpha");
  await viewer.press("a");
  await viewer.assertColours(row(1), [[0.1, 0.2, 0.3].map(srgb)], "all");
});

for (const type of ["f16", "f32"]) {
  viewerTest(`NaN and infinity are marked and counted, in ${type}`, async (viewer, page) => {
    await openRow(viewer, [[NaN, 0, 0], [0, -Infinity, 0], [0, 0, Infinity], grey(0.5)], {}, { type });
    await viewer.assertColours(row(4), [[255, 0, 255], [0, 255, 255], [0, 255, 255], grey(srgb(0.5))]);
    assert.equal(await viewer.text("#summary"), "1 pixel with NaN, 2 pixels with infinity.");
    await page.getByLabel("Mark NaN").uncheck();
    await viewer.assertColours(row(3), [grey(0), grey(0), [0, 0, 255]]);
  });
}

viewerTest("zooming and panning reach single pixels, with their exact values", async (viewer, page) => {
  await viewer.open(
    named(
      "grid.exr",
      painted(40, 30, (x, y) => [x / 300, y / 64, 1e-9]),
    ),
  );
  await viewer.zoomTo(40, 30, 16);
  const hover = async (place) => {
    await page.mouse.move(...place);
    return viewer.text("#position");
  };
  assert.equal(await hover(viewer.place(25, 8)), "25, 8");
  assert.equal(await viewer.text("#values"), "R 0.083333336 G 0.125 B 1e-9");

  const anchor = viewer.place(25, 8);
  await page.mouse.wheel(0, -900);
  await page.waitForFunction(() => document.getElementById("zoom").textContent === "12800%");
  assert.equal(await hover([anchor[0] + 1, anchor[1]]), "25, 8");

  await viewer.drag(anchor, [anchor[0] - 256, anchor[1] + 128]);
  assert.equal(await hover(anchor), "27, 7");
  const screen = await viewer.screenshot();
  assertNear(pixelOf(screen, anchor[0], anchor[1] + 45), [27 / 300, 7 / 64, 0].map(srgb), "beside the values");
  assert.notDeepEqual(
    pixelOf(screen, ...anchor),
    pixelOf(screen, anchor[0], anchor[1] + 45),
    "the values are drawn on it",
  );
});

viewerTest("an integer id is told whole", async (viewer, page) => {
  await viewer.open(
    named(
      "ids.exr",
      painted(2, 1, (x) => [4294967295 - x], { channels: ["id"] }, Uint32Array),
    ),
  );
  await viewer.zoomTo(2, 1, 32);
  await page.mouse.move(...viewer.place(1, 0));
  assert.equal(await viewer.text("#values"), "id 4294967294");
  assert.notDeepEqual(...(await viewer.coloursAt(...row(2))));
});

viewerTest("the display window and the data window are outlined", async (viewer) => {
  const displayWindow = { x: 0, y: 0, width: 200, height: 100 };
  await viewer.open(
    named(
      "inset.exr",
      painted(60, 40, () => [0, 0, 1], { x: -20, y: 30 }),
      { displayWindow },
    ),
  );
  await viewer.press("k");
  await viewer.zoomTo(200, 100, 1);
  await viewer.assertColours(
    [
      [100, -1],
      [200, 50],
      [100, 50],
      [-20, 30],
      [39, 69],
      [-30, 50],
    ],
    [grey(128), grey(128), grey(0), [0, 0, 255], [0, 0, 255], grey(20)],
  );
  const below = await viewer.coloursAt(...Array.from({ length: 10 }, (_, x) => [10 + x, 70]));
  assert.ok(
    below.some((colour) => colour.join() === "245,176,76") && below.some((colour) => colour.join() === "0,0,0"),
    `${below}`,
  );
});

viewerTest("the histogram has its peaks where the values are", async (viewer, page) => {
  await openRow(viewer, [[0.18 / 16, 0, 0.18 * 16], grey(0), grey(0), grey(0)]);
  await viewer.press("0");
  // The colour with the most paint in the upper half, at a quarter, a half and three quarters of the axis.
  const peaks = () =>
    page.getByRole("img", { name: "Histogram" }).evaluate((canvas) =>
      [0.25, 0.5, 0.75].map((place) => {
        const { data } = canvas.getContext("2d").getImageData(place * canvas.width - 5, 0, 10, canvas.height / 2);
        const [red, , blue] = [0, 1, 2].map((channel) =>
          data.reduce((sum, byte, at) => sum + (at % 4 === channel ? byte : 0), 0),
        );
        return red > blue ? "red" : blue > red ? "blue" : "none";
      }),
    );
  assert.deepEqual(await peaks(), ["red", "none", "blue"]);
  await page.getByLabel("Exposure").fill("-4");
  assert.deepEqual(await peaks(), ["none", "blue", "none"]);
});

viewerTest("a level shows its own pixels in the place of the full one", async (viewer, page) => {
  const checks = saved(await write(painted(8, 8, (x, y) => grey(y < 4 ? (x + y) % 2 : 0))));
  await viewer.open(named("mip.exr", readFileSync(chained(checks, "convert --mipmap"))));
  await viewer.zoomTo(8, 8, 16);
  await viewer.assertColours(
    [
      [6, 0],
      [7, 0],
    ],
    [grey(0), grey(255)],
  );
  await page.getByLabel("Level").selectOption("1: 4 × 4");
  await viewer.assertColours(
    [
      [6, 0],
      [7, 0],
      [7, 7],
    ],
    [grey(srgb(0.5)), grey(srgb(0.5)), grey(0)],
  );
  await page.mouse.move(...viewer.place(7, 3));
  assert.equal(await viewer.text("#position"), "3, 1");
  assert.equal((await viewer.savedPng()).width, 4);
});

viewerTest("an image that is wider than any texture shows to its ends, and saves", async (viewer, page) => {
  const width = 2000 + (await page.evaluate(() => new OffscreenCanvas(1, 1).getContext("webgl2").getParameter(0x0d33)));
  await viewer.open(
    named(
      "wide.exr",
      painted(width, 120, (x) => [x / width, x % 2, 0]),
      { type: "f16" },
    ),
  );
  const box = await page.locator("#stage").boundingBox();
  await viewer.expectCamera(width / 2, 60, (0.94 * box.width) / width);
  const columns = [0.1, 0.5, 0.99].map((share) => share * width);
  (await viewer.coloursAt(...columns.map((x) => [x, 60]))).forEach(([red], index) =>
    assertNear([red], [srgb(columns[index] / width)]),
  );

  const png = await viewer.savedPng();
  for (const x of [0, 2047, 2048, width - 1])
    assertNear(pixelOf(png, x, 119), [srgb(x / width), 255 * (x % 2), 0, 255], `column ${x}`);
});

viewerTest("the picture comes back after the GPU was lost", async (viewer, page) => {
  await viewer.open(named("scene.exr", image("scene-zip")));
  const before = await viewer.screenshot();
  await page.locator("#picture").evaluate(async (canvas) => {
    const gpu = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
    const next = (type) => new Promise((resolve) => canvas.addEventListener(type, () => setTimeout(resolve)));
    await Promise.all([next("webglcontextlost"), gpu.loseContext()]);
    await Promise.all([next("webglcontextrestored"), gpu.restoreContext()]);
  });
  assert.ok((await viewer.screenshot()).data.equals(before.data));
});
