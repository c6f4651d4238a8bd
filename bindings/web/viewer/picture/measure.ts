// Measurements of what is shown.

import type { Rect } from "exrkit";

import { contains, isSame } from "../rect.js";
import type { Scene } from "../state.js";
import { distance, type Image, valueAt } from "./image.js";
import type { Component } from "./passes.js";
import type { Shading } from "./shading.js";

/** Enough for a smooth histogram, and few enough to take between two frames. */
const SAMPLED_PIXELS = 2 ** 17;

/** A sample of the image or, if there is a reference, how far it is from that. */
export function shownValueAt({ image, reference }: Scene, x: number, y: number, channel: number): number {
  const own = valueAt(image, x, y, channel);
  return reference ? distance(own, valueAt(reference, x, y, channel)) : own;
}

/** The finite values of each shown channel, in pixels that are spread evenly. */
export function sample(scene: Scene, { components }: Shading): number[][] {
  const { image } = scene;
  const area = image.width * image.height;
  // An odd step does not fall on the same columns in every row of the usual widths.
  const step = Math.ceil(area / SAMPLED_PIXELS) | 1;
  return components.map(({ index }) => {
    const values = [];
    for (let pixel = 0; pixel < area; pixel += step) {
      const [x, y] = [image.x + (pixel % image.width), image.y + Math.floor(pixel / image.width)];
      const value = shownValueAt(scene, x, y, index);
      if (Number.isFinite(value)) values.push(value);
    }
    return values;
  });
}

/** The value that this share of those above zero stays below, unless there is none. */
export function quantile(scene: Scene, shading: Shading, share: number): number | undefined {
  const positive = sample(scene, shading).flatMap((values) => values.filter((value) => value > 0));
  return Float32Array.from(positive).sort()[Math.floor(share * (positive.length - 1))];
}

/** The stops that leave all but the brightest tenth a little below white. */
export function fittingExposure(scene: Scene, shading: Shading): number {
  const NEARLY_WHITE = 0.8;
  // Data fills its range by itself, but a difference of it does not.
  const isFitted = shading.kind === "light" || (shading.kind === "data" && scene.reference);
  const bright = isFitted ? quantile(scene, shading, 0.9) : undefined;
  return bright === undefined ? 0 : Math.log2((NEARLY_WHITE * shading.range[1]) / bright);
}

export interface Difference {
  pixels: number;
  largest: number;
  /** Whether red, green, blue and alpha differ. */
  channels: boolean[];
}

/** Compares all pixels of two images. It yields after each row, so that the caller can keep the page alive. */
export function* compare(a: Image, b: Image, components: readonly Component[]): Generator<undefined, Difference> {
  const found = { pixels: 0, largest: 0, channels: [false, false, false, false] };
  const indices = components.map(({ index }) => index);
  // The second window only adds the pixels that the first lacks.
  const windows: Rect[] = isSame(a, b) ? [a] : [a, b];
  for (const window of windows) {
    for (let y = window.y; y < window.y + window.height; y++) {
      for (let x = window.x; x < window.x + window.width; x++) {
        if (window !== a && contains(a, x, y)) continue;
        let differs = false;
        for (const index of indices) {
          const apart = distance(valueAt(a, x, y, index), valueAt(b, x, y, index));
          if (apart !== 0) differs = found.channels[index] = true;
          if (apart > found.largest) found.largest = apart;
        }
        found.pixels += Number(differs);
      }
      yield;
    }
  }
  return found;
}
