// The mouse, pens and fingers on the stage: panning, zooming, dragging a crop, and clicking an object.

import { setCrop } from "../crop.js";
import { pickObject } from "../panels/cryptomatte.js";
import type { Point } from "../rect.js";
import { state, update } from "../state.js";
import { frameMapping, pan, pixelAt, zoomBy } from "./camera.js";

/** A pointer that has moved less than this many pixels of the page was clicked. */
const SLACK = 4;

/** The wheel's steps are in pixels, lines or pages. So many of each double the zoom. */
const STEPS_PER_DOUBLING = [300, 9, 1];

export function listenToPointers(canvas: HTMLCanvasElement): void {
  const down = new Map<number, Point>();
  let gesture: { start: Point; kind: "click" | "pan" | "crop" } | undefined;

  const positionOf = ({ clientX, clientY }: MouseEvent): Point => {
    const box = canvas.getBoundingClientRect();
    const { width, height } = state.stageSize;
    return { x: ((clientX - box.x) * width) / box.width, y: ((clientY - box.y) * height) / box.height };
  };

  canvas.onpointerdown = (event) => {
    const SECONDARY_BUTTON = 2;
    if (event.button === SECONDARY_BUTTON) return;
    const start = positionOf(event);
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, start);
    const isCrop = event.button === 0 && (state.isCropping || event.shiftKey);
    gesture = { start, kind: down.size > 1 || event.button !== 0 ? "pan" : isCrop ? "crop" : "click" };
    update({ cursor: start });
  };

  canvas.onpointermove = (event) => {
    const now = positionOf(event);
    const before = down.get(event.pointerId);
    update({ cursor: now });
    if (!before || !gesture) return;
    if (gesture.kind === "click" && distance(gesture.start, now) < SLACK * devicePixelRatio) return;

    down.set(event.pointerId, now);
    const other = [...down].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      // The other finger stays on its pixel.
      zoomBy(Math.max(distance(now, other), 1) / Math.max(distance(before, other), 1), other);
    } else if (gesture.kind === "crop") {
      dragCrop(gesture.start, now);
    } else {
      gesture.kind = "pan";
      pan(now.x - before.x, now.y - before.y);
    }
  };

  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!down.delete(event.pointerId) || !gesture || event.type !== "pointerup" || !state.scene) return;
    if (gesture.kind === "click") pickObject(pixelAt(frameMapping(state.scene), gesture.start));
    if (gesture.kind === "crop") update({ isCropping: false });
  };

  canvas.onpointerleave = (event) => {
    // The values of a pixel that was tapped stay.
    if (event.pointerType !== "touch") update({ cursor: undefined });
  };

  const onWheel = (event: WheelEvent): void => {
    event.preventDefault();
    // A pinch on a trackpad comes as small steps of the wheel, with the control key.
    const steps = event.ctrlKey ? 3 * event.deltaY : event.deltaY;
    zoomBy(2 ** (-steps / (STEPS_PER_DOUBLING[event.deltaMode] as number)), positionOf(event));
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}

function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** The pixels under both corners are inside. */
function dragCrop(start: Point, end: Point): void {
  if (!state.scene) return;
  const mapping = frameMapping(state.scene);
  const [a, b] = [pixelAt(mapping, start), pixelAt(mapping, end)];
  setCrop({
    x: Math.min(a.x, b.x),
    y: Math.min(a.y, b.y),
    width: Math.abs(a.x - b.x) + 1,
    height: Math.abs(a.y - b.y) + 1,
  });
}
