// Where the pixels of a file lie on the screen. The screen's pixels are the device's, so 1:1 is sharp on any.

import type { Rect } from "exrkit";

import { between, intersection, isSame, type Point } from "../rect.js";
import { type Scene, state, update } from "../state.js";

/** The position in the file's space that is in the middle of the stage, and the height of a pixel on the screen. */
export interface Camera extends Point {
  readonly zoom: number;
}

/** A position `p` is at `offset + p * scale` on the screen. */
export interface Mapping {
  readonly offset: Point;
  readonly scale: Point;
}

const MOST_ZOOM = 1024;
const LEAST_ZOOM = 1 / 1024;

/** The share of the stage that a fitted frame may take. */
const FILL = 0.94;

function aspectOf({ pass }: Scene): number {
  const ratio = pass.part.attributes.pixelAspectRatio?.value;
  return typeof ratio === "number" && ratio > 1e-3 && ratio < 1e3 ? ratio : 1;
}

export function cameraOf(scene: Scene): Camera {
  if (state.camera) return state.camera;
  // A frame that has none of the pixels would look like an empty file.
  const { displayWindow, dataWindow } = scene.pass.part;
  const { x, y, width, height } = intersection(displayWindow, dataWindow) ? displayWindow : dataWindow;
  const zoom = FILL * Math.min(state.stageSize.width / (width * aspectOf(scene)), state.stageSize.height / height);
  return { x: x + width / 2, y: y + height / 2, zoom: Math.min(zoom, MOST_ZOOM) };
}

/** For the file's space, in which its windows, a crop and a matte are. */
export function frameMapping(scene: Scene): Mapping {
  const { x, y, zoom } = cameraOf(scene);
  const scale = { x: zoom * aspectOf(scene), y: zoom };
  const { width, height } = state.stageSize;
  return { scale, offset: { x: Math.round(width / 2 - x * scale.x), y: Math.round(height / 2 - y * scale.y) } };
}

/** For the pixels of the image. A smaller level is enlarged to the place of the full one. */
export function imageMapping(scene: Scene): Mapping {
  const frame = frameMapping(scene);
  const { image, pass } = scene;
  const full = pass.part.dataWindow;
  if (isSame(image, full)) return frame;
  const scale = { x: (frame.scale.x * full.width) / image.width, y: (frame.scale.y * full.height) / image.height };
  const corner = toScreen(frame, full);
  return { scale, offset: { x: corner.x - image.x * scale.x, y: corner.y - image.y * scale.y } };
}

export function toScreen({ offset, scale }: Mapping, { x, y }: Point): Point {
  return { x: offset.x + x * scale.x, y: offset.y + y * scale.y };
}

export function fromScreen({ offset, scale }: Mapping, { x, y }: Point): Point {
  return { x: (x - offset.x) / scale.x, y: (y - offset.y) / scale.y };
}

export function pixelAt(mapping: Mapping, point: Point): Point {
  const { x, y } = fromScreen(mapping, point);
  return { x: Math.floor(x), y: Math.floor(y) };
}

/** The pixels of the screen whose middles lie in a rectangle. */
export function rectOnScreen(mapping: Mapping, rect: Rect): Rect {
  const start = toScreen(mapping, rect);
  const end = toScreen(mapping, { x: rect.x + rect.width, y: rect.y + rect.height });
  return between(Math.round(start.x), Math.round(start.y), Math.round(end.x), Math.round(end.y));
}

export function pan(right: number, down: number): void {
  if (!state.scene) return;
  const { x, y, zoom } = cameraOf(state.scene);
  const { scale } = frameMapping(state.scene);
  update({ camera: { x: x - right / scale.x, y: y - down / scale.y, zoom } });
}

/** What lies at `anchor` on the screen stays there. By default that is the middle. */
export function zoomBy(factor: number, anchor?: Point): void {
  if (!state.scene) return;
  const camera = cameraOf(state.scene);
  const fixed = anchor ? fromScreen(frameMapping(state.scene), anchor) : camera;
  const zoom = Math.min(Math.max(camera.zoom * factor, Math.min(LEAST_ZOOM, camera.zoom)), MOST_ZOOM);
  const kept = camera.zoom / zoom;
  update({ camera: { x: fixed.x + (camera.x - fixed.x) * kept, y: fixed.y + (camera.y - fixed.y) * kept, zoom } });
}

export function showActualSize(): void {
  if (state.scene) update({ camera: { ...cameraOf(state.scene), zoom: 1 } });
}
