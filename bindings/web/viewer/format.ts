// Numbers, rectangles and messages as the page shows them.

import type { Rect } from "exrkit";

/** The fewest digits that give just this sample back. */
export function exact(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "∞" : "-∞";
  if (Number.isInteger(value) && Math.abs(value) < 2 ** 32) return Object.is(value, -0) ? "-0" : String(value);
  const MOST_DIGITS_OF_A_FLOAT = 9;
  let digits = 1;
  while (digits < MOST_DIGITS_OF_A_FLOAT && Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return compact(Number(value.toPrecision(digits)));
}

export function rounded(value: number): string {
  return Number.isFinite(value) ? compact(Number(value.toPrecision(3))) : exact(value);
}

function compact(value: number): string {
  return value !== 0 && (Math.abs(value) >= 1e9 || Math.abs(value) < 1e-4) ? value.toExponential() : String(value);
}

export function counted(count: number, one: string, several = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : several}`;
}

export function describeRect({ x, y, width, height }: Rect): string {
  return `${width} × ${height}` + (x === 0 && y === 0 ? "" : ` at ${x}, ${y}`);
}

/** Without the package's advice to programmers. */
export function messageOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/ \(\w+: (true|\.\.\.)\)/g, "");
}

/** `shot.exr` without its ending. */
export function stem(fileName: string): string {
  return fileName.replace(/\.[esm]xr$/i, "");
}
