// How the samples of a pass become shades. The shader and the histogram both follow this.

import type { ColourSpace } from "exrkit";

import type { Scene } from "../state.js";
import { ALPHA, alphaOf, type Component } from "./passes.js";

export interface Shading {
  /** Light is shown through the curve of sRGB, data is stretched over a range, and each id gets a colour. */
  readonly kind: "light" | "data" | "ids";
  /** Those that are shown: one as grey, or up to three as red, green and blue. */
  readonly components: readonly Component[];
  readonly range: readonly [number, number];
  readonly curve: ColourSpace["curve"];
  readonly toRec709: ColourSpace["toRec709"];
  readonly isGrey: boolean;
  readonly hasAlpha: boolean;
  /** In a depth, infinity says that nothing was hit. It is no fault, and is not marked. */
  readonly isDepth: boolean;
}

/** `component` is the one that the user wants alone. A pass that lacks it is shown whole. */
export function shadingOf({ pass, image, reference }: Scene, component: number | undefined): Shading {
  const alone = pass.components.length > 1 ? pass.components.find(({ index }) => index === component) : undefined;
  const colours = pass.components.filter(({ index }) => index !== ALPHA);
  const ids = colours.filter(({ channel }) => channel.role === "id").slice(0, 1);
  const shown = alone ? [alone] : ids.length > 0 ? ids : colours;

  const role = shown[0]?.channel.role;
  const isFraction = alone !== undefined && (role === "alpha" || role === "coverage" || alone.index === ALPHA);
  const kind = role === "id" ? "ids" : pass.isLight && !isFraction ? "light" : "data";
  const isGrey = shown.length === 1 && (alone !== undefined || !["colour", "vector"].includes(pass.picture.kind));
  const [low, high] = isFraction ? [0, 1] : image.range;
  // A difference is of the stored values.
  const space = kind === "light" && !reference ? pass.part.colourSpace : undefined;
  return {
    kind,
    components: shown,
    range: reference ? [0, high - low] : [low, high],
    curve: space?.curve ?? "linear",
    toRec709: isGrey ? undefined : space?.toRec709,
    isGrey,
    hasAlpha: !alone && !reference && alphaOf(pass) !== undefined,
    isDepth: role === "depth",
  };
}

/** From the least to the most. For light, the middle one is middle grey and each step is two stops. */
export const FALSE_COLOURS = [
  "#1b0c41",
  "#3b4cc0",
  "#2aa9d8",
  "#3fbf6f",
  "#808080",
  "#e8d833",
  "#f98e09",
  "#d7263d",
  "#ffffff",
];
export const FALSE_COLOUR_STOPS = FALSE_COLOURS.length - 1;
export const MIDDLE_GREY = 0.18;
