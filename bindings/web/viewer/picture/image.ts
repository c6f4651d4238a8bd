// Decoded pixels. They keep the type that the file has, so that the page can tell the exact values.

import type { Pixels } from "exrkit";

import { contains, type Point } from "../rect.js";

/** With more than this, rings around them would hide the picture. */
const MOST_POSITIONS = 100;

/** RGBA, or the one channel of a matte. */
export interface Image extends Pixels {
  /** The values to show as black and white, if it is data. */
  readonly range: readonly [number, number];
  /** The pixels with a NaN, and the others with an infinity. */
  readonly nans: Oddities;
  readonly infinities: Oddities;
}

export interface Oddities {
  count: number;
  /** Empty if there are many. */
  positions: Point[];
}

const HALVES = Float32Array.from({ length: 2 ** 16 }, (_, bits) => {
  const [sign, exponent, mantissa] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return mantissa ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + mantissa) * 2 ** (exponent - 15) : mantissa * 2 ** -14);
});

export function imageOf(pixels: Pixels, range: readonly [number, number]): Image {
  const { data, width, channels } = pixels;
  const nans: Oddities = { count: 0, positions: [] };
  const infinities: Oddities = { count: 0, positions: [] };
  // Both have all bits of the exponent set, which is quicker to test than the value.
  const exponent = data instanceof Uint16Array ? 0x7c00 : 0x7f80_0000;
  const bits = data instanceof Uint32Array ? [] : bitsOf(pixels);
  for (let at = 0; at < bits.length; at++) {
    if (((bits[at] as number) & exponent) !== exponent) continue;
    const pixel = Math.floor(at / channels.length);
    const position = { x: pixels.x + (pixel % width), y: pixels.y + Math.floor(pixel / width) };
    const found = channels.some((_, channel) => Number.isNaN(valueAt(pixels, position.x, position.y, channel)))
      ? nans
      : infinities;
    if (++found.count <= MOST_POSITIONS) found.positions.push(position);
    else found.positions.length = 0;
    at = (pixel + 1) * channels.length - 1;
  }
  return { ...pixels, range, nans, infinities };
}

export function bitsOf({ data }: Pixels): Uint16Array | Uint32Array {
  return data instanceof Float32Array ? new Uint32Array(data.buffer, data.byteOffset, data.length) : data;
}

/** At a position in the file's space. Outside the data window it is 0. */
export function valueAt(image: Pixels, x: number, y: number, channel: number): number {
  if (!contains(image, x, y)) return 0;
  const sample = image.data[((y - image.y) * image.width + x - image.x) * image.channels.length + channel] as number;
  return image.data instanceof Uint16Array ? (HALVES[sample] as number) : sample;
}

/** How far two samples lie apart. Two NaNs or two equal infinities do not differ. */
export function distance(a: number, b: number): number {
  return Object.is(a, b) ? 0 : Math.abs(a - b);
}
