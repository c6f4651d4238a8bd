// The viewer's controls and layout.

import assert from "node:assert/strict";

import { imagePath, painted } from "./support/files.js";
import { named, viewerTest } from "./support/viewer.js";

viewerTest("the help lists the keys, and keeps them from the page while it is open", async (viewer, page) => {
  await viewer.press("?");
  const help = page.getByRole("dialog", { name: "Keys and gestures" });
  assert.match((await help.innerText()).replace(/\s+/g, " "), /X False colour/);
  await viewer.press("x", "Escape");
  assert.ok((await help.isHidden()) && !(await page.getByLabel("False colour").isChecked()));
  await viewer.press("x");
  assert.ok(await page.getByLabel("False colour").isChecked());
});

viewerTest("every control has a label", async (viewer, page) => {
  await viewer.open(imagePath("passes"), imagePath("mip-up"));
  for (const key of ["f", "ArrowLeft", "s"]) {
    await viewer.press(key);
    const controls = (await page.locator("body").ariaSnapshot()).match(
      /- '?(button|checkbox|slider|combobox|searchbox|textbox)\b.*/g,
    );
    assert.ok(controls.length > 20);
    assert.deepEqual(
      controls.filter((line) => !/ "[^"]*\w/.test(line)),
      [],
    );
  }
});

for (const [width, height] of [
  [768, 1024],
  [1024, 768],
  [1920, 1080],
  [3840, 2160],
]) {
  viewerTest(
    `the layout holds at ${width} x ${height}`,
    async (viewer, page) => {
      const boxes = await page
        .locator("header button:visible, #stage, footer, #search, #histogram")
        .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()));
      const overlap = (a, b) =>
        Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2 &&
        Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
      for (const box of boxes) {
        assert.ok(box.left >= 0 && box.right <= width && box.bottom <= height + 1, JSON.stringify(box));
        assert.equal(boxes.filter((other) => overlap(box, other)).length, 1, JSON.stringify(box));
      }
      assert.ok((await page.locator("#stage").boundingBox()).width > 0.6 * width);
      const fontSize = await page.evaluate(() => parseFloat(getComputedStyle(document.body).fontSize));
      assert.ok(fontSize >= Math.max(13, width / 180), `${fontSize}`);
    },
    { viewport: { width, height } },
  );
}

viewerTest(
  "two fingers zoom, and 1:1 is in the pixels of a dense screen",
  async (viewer, page) => {
    await viewer.open(
      named(
        "grid.exr",
        painted(100, 100, () => [0.5]),
      ),
    );
    await viewer.press("1");
    const session = await page.context().newCDPSession(page);
    const touch = (type, ...columns) =>
      session.send("Input.dispatchTouchEvent", { type, touchPoints: columns.map((x, id) => ({ x, y: 350, id })) });
    await page.mouse.move(570, 350);
    const column = parseInt(await viewer.text("#position"));
    await page.mouse.move(580, 350);
    assert.equal(parseInt(await viewer.text("#position")), column + 20);

    await touch("touchStart", 550, 600);
    await touch("touchMove", 550, 750);
    await touch("touchEnd");
    await viewer.settle();
    assert.equal(await viewer.text("#zoom"), "400%");
  },
  { deviceScaleFactor: 2, hasTouch: true },
);
