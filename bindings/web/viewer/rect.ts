import type { Rect } from "exrkit";

export interface Point {
  readonly x: number;
  readonly y: number;
}

export function between(left: number, top: number, right: number, bottom: number): Rect {
  return { x: left, y: top, width: right - left, height: bottom - top };
}

export function intersection(a: Rect, b: Rect): Rect | undefined {
  const right = Math.min(a.x + a.width, b.x + b.width);
  const bottom = Math.min(a.y + a.height, b.y + b.height);
  const common = between(Math.max(a.x, b.x), Math.max(a.y, b.y), right, bottom);
  return common.width > 0 && common.height > 0 ? common : undefined;
}

export function union(a: Rect, b: Rect): Rect {
  const right = Math.max(a.x + a.width, b.x + b.width);
  const bottom = Math.max(a.y + a.height, b.y + b.height);
  return between(Math.min(a.x, b.x), Math.min(a.y, b.y), right, bottom);
}

export function contains(rect: Rect, x: number, y: number): boolean {
  return x >= rect.x && y >= rect.y && x < rect.x + rect.width && y < rect.y + rect.height;
}

export function isSame(a: Rect, b: Rect): boolean {
  return a.x === b.x && a.y === b.y && a.width === b.width && a.height === b.height;
}

/** The smallest rectangle around another whose edges are multiples of these steps. */
export function grown({ x, y, width, height }: Rect, across = 1, down = 1): Rect {
  const right = Math.ceil((x + width) / across) * across;
  const bottom = Math.ceil((y + height) / down) * down;
  return between(Math.floor(x / across) * across, Math.floor(y / down) * down, right, bottom);
}

/** The squares of a grid through the origin that a rectangle touches. */
export function* cellsOf(rect: Rect, side: number): Generator<Rect> {
  const around = grown(rect, side, side);
  for (let y = around.y; y < around.y + around.height; y += side) {
    for (let x = around.x; x < around.x + around.width; x += side) yield { x, y, width: side, height: side };
  }
}
