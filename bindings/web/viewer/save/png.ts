// Saves the crop or the frame as it is shown, pixel for pixel. Where the checkerboard shows, the PNG is clear.

import type { Rect } from "exrkit";

import { download, element } from "../dom.js";
import { describeRect, stem } from "../format.js";
import { pause, startJob } from "../jobs.js";
import { ALPHA } from "../picture/passes.js";
import { shadingOf } from "../picture/shading.js";
import { between, cellsOf, grown, intersection } from "../rect.js";
import { contextOf, type Look, Renderer } from "../stage/renderer.js";
import { type Scene, state, update } from "../state.js";

/** The most that a canvas of Chromium holds. */
const MOST_PIXELS = 2 ** 28;
const LONGEST_SIDE = 2 ** 16 - 1;

/** A display window can have any size, however few pixels are stored. This admits any crop of a frame of 8K. */
const MOST_EMPTY_PIXELS = 8192 * 4320;

const SIDE_OF_A_PIECE = 1024;

/** A rectangle of the file's space in pixels of the level that is shown. */
function inLevel({ image, pass }: Scene, { x, y, width, height }: Rect): Rect {
  const full = pass.part.dataWindow;
  const column = (at: number): number => full.x + ((at - full.x) * image.width) / full.width;
  const row = (at: number): number => full.y + ((at - full.y) * image.height) / full.height;
  return grown(between(column(x), row(y), column(x + width), row(y + height)));
}

/** It is drawn piece by piece, since it may be larger than the GPU can draw at once, and so that the page stays alive. */
async function render(scene: Scene, look: Look, area: Rect): Promise<Blob | null> {
  const whole = element("canvas", { width: area.width, height: area.height });
  const piece = element("canvas");
  const gl = contextOf(piece);
  const renderer = new Renderer(gl);
  const cells = [...cellsOf(area, SIDE_OF_A_PIECE)];
  for (const [index, cell] of cells.entries()) {
    const { x, y, width, height } = intersection(cell, area) as Rect;
    Object.assign(piece, { width, height });
    renderer.draw(scene, look, { offset: { x: -x, y: -y }, scale: { x: 1, y: 1 } }, { x: 0, y: 0, width, height });
    whole.getContext("2d")?.drawImage(piece, x - area.x, y - area.y);
    update({ progress: (index + 1) / cells.length });
    await pause();
  }
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return new Promise((resolve) => whole.toBlob(resolve));
}

/** Some photographs have an alpha that is zero everywhere, and means nothing. */
function coversAnything({ image }: Scene): boolean {
  for (let at = ALPHA; at < image.data.length; at += image.channels.length) {
    if (image.data[at] !== 0) return true;
  }
  return false;
}

export function savePng(): void {
  const { scene } = state;
  if (!scene) return;
  const area = inLevel(scene, state.crop ?? scene.pass.part.displayWindow);
  const look: Look = {
    shading: shadingOf(scene, state.component),
    display: { ...state, hasMarks: false },
    checker: coversAnything(scene) ? "alpha" : 0,
  };
  const passName =
    scene.pass === state.contents?.mainPass ? "" : `-${scene.pass.name.replace(/[^\p{L}\p{N}.]+/gu, "_").slice(0, 80)}`;

  startJob(async () => {
    const pixels = Math.min(MOST_PIXELS, scene.image.width * scene.image.height + MOST_EMPTY_PIXELS);
    const fits = area.width * area.height <= pixels && Math.max(area.width, area.height) <= LONGEST_SIDE;
    const png = fits && (await render(scene, look, area));
    if (!png) throw new Error(`A PNG of ${describeRect(area)} is too large. Crop the picture first.`);
    download(png, `${stem(scene.entry.name)}${passName}.png`);
  });
}
