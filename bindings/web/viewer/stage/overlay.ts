// What is drawn over the picture: the windows, the crop, rings around faults, and the values of large pixels.

import type { Rect } from "exrkit";

import { exact } from "../format.js";
import { shownValueAt } from "../picture/measure.js";
import { shadingOf } from "../picture/shading.js";
import { between, grown, intersection, isSame, type Point } from "../rect.js";
import { type Scene, state } from "../state.js";
import { frameMapping, fromScreen, imageMapping, rectOnScreen, toScreen } from "./camera.js";

/** In sizes of the page's font: a pixel needs this much room for its values, and is seen without a ring at that. */
const ROOM_FOR_VALUES = 8.5;
const RING_RADIUS = 0.7;

export const COMPONENT_COLOURS = ["#ff7b72", "#6fdd8b", "#6cb6ff", "#e6e6e6"];

type Pen = CanvasRenderingContext2D;

/** `em` is the size of the page's font on the screen. */
export function drawOverlay(pen: Pen, scene: Scene | undefined, em: number): void {
  pen.reset();
  if (!scene) return;
  const frame = frameMapping(scene);
  const { dataWindow, displayWindow } = scene.pass.part;
  const line = Math.max(1, Math.round(em / 14));

  drawValues(pen, scene, em);
  if (state.hasMarks) drawRings(pen, scene, em, line);
  outline(pen, rectOnScreen(frame, displayWindow), "#808080", line);
  if (!isSame(dataWindow, displayWindow))
    outline(pen, rectOnScreen(frame, dataWindow), "#f5b04c", line, [6 * line, 4 * line]);
  if (state.crop) drawCrop(pen, rectOnScreen(frame, state.crop), line);
}

/** The line lies just outside the rectangle, so that it hides none of its pixels. */
function outline(pen: Pen, rect: Rect, colour: string, line: number, dashes: number[] = []): void {
  // Dashes are worked out for the whole of a line, however little of it is on the screen.
  const near = intersection(
    rect,
    between(-2 * line, -2 * line, pen.canvas.width + 2 * line, pen.canvas.height + 2 * line),
  );
  if (!near) return;
  pen.strokeStyle = colour;
  pen.lineWidth = line;
  pen.setLineDash(dashes);
  pen.strokeRect(near.x - line / 2, near.y - line / 2, near.width + line, near.height + line);
  pen.setLineDash([]);
}

function drawCrop(pen: Pen, crop: Rect, line: number): void {
  pen.beginPath();
  pen.rect(0, 0, pen.canvas.width, pen.canvas.height);
  pen.rect(crop.x, crop.y, crop.width, crop.height);
  pen.fillStyle = "#000a";
  pen.fill("evenodd");
  outline(pen, crop, "#fff", line);
}

/** A lone NaN would be too small to see. */
function drawRings(pen: Pen, scene: Scene, em: number, line: number): void {
  const mapping = imageMapping(scene);
  const { kind, isDepth } = shadingOf(scene, state.component);
  if (kind === "ids" || mapping.scale.y > RING_RADIUS * em) return;
  const ring = (colour: string, { x, y }: Point): void => {
    const middle = toScreen(mapping, { x: x + 0.5, y: y + 0.5 });
    pen.beginPath();
    pen.arc(middle.x, middle.y, RING_RADIUS * em, 0, 2 * Math.PI);
    pen.strokeStyle = colour;
    pen.lineWidth = 2 * line;
    pen.stroke();
  };
  for (const position of scene.image.nans.positions) ring("#f0f", position);
  for (const position of isDepth ? [] : scene.image.infinities.positions) ring("#0ff", position);
}

function drawValues(pen: Pen, scene: Scene, em: number): void {
  const mapping = imageMapping(scene);
  if (Math.min(mapping.scale.x, mapping.scale.y) < ROOM_FOR_VALUES * em) return;
  const start = fromScreen(mapping, { x: 0, y: 0 });
  const end = fromScreen(mapping, { x: pen.canvas.width, y: pen.canvas.height });
  const { image, reference, pass } = scene;
  const visible = intersection(image, grown(between(start.x, start.y, end.x, end.y)));
  if (!visible) return;

  pen.font = `${0.9 * em}px ${getComputedStyle(document.body).getPropertyValue("--mono")}`;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  const lineHeight = 1.25 * em;
  const plate = { width: 0.92 * ROOM_FOR_VALUES * em, height: (pass.components.length + 0.3) * lineHeight };
  for (let y = visible.y; y < visible.y + visible.height; y++) {
    for (let x = visible.x; x < visible.x + visible.width; x++) {
      const middle = toScreen(mapping, { x: x + 0.5, y: y + 0.5 });
      pen.fillStyle = "#000b";
      pen.fillRect(middle.x - plate.width / 2, middle.y - plate.height / 2, plate.width, plate.height);
      pass.components.forEach(({ index }, row, all) => {
        const value = shownValueAt(scene, x, y, index);
        const text = exact(reference ? Math.fround(value) : value);
        const baseline = middle.y + (row - (all.length - 1) / 2) * lineHeight;
        pen.fillStyle = COMPONENT_COLOURS[all.length > 2 ? index : 3] as string;
        pen.fillText(text, middle.x, baseline, plate.width);
      });
    }
  }
}
