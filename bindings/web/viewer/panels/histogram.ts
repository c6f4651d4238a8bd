// The histogram. Light lies on a scale of stops around what is shown as middle grey, and data on its range. Either way,
// it has the same axis as the legend of false colour.

import { byId, element } from "../dom.js";
import { rounded } from "../format.js";
import { sample } from "../picture/measure.js";
import { FALSE_COLOUR_STOPS, FALSE_COLOURS, MIDDLE_GREY, type Shading, shadingOf } from "../picture/shading.js";
import { COMPONENT_COLOURS } from "../stage/overlay.js";
import { state, watch } from "../state.js";

const BINS = 96;

/** From values to places between 0 and 1, and back. */
interface Axis {
  place(value: number): number;
  valueAt(place: number): number;
}

function axisOf({ kind, range: [low, high] }: Shading): Axis {
  const gain = 2 ** state.exposure;
  if (kind === "data") {
    return {
      place: (value) => ((value - low) / (high - low)) * gain,
      valueAt: (place) => low + (place * (high - low)) / gain,
    };
  }
  const stops = 2 * FALSE_COLOUR_STOPS;
  return {
    place: (value) => 0.5 + Math.log2((value * gain) / MIDDLE_GREY) / stops,
    valueAt: (place) => (MIDDLE_GREY * 2 ** ((place - 0.5) * stops)) / gain,
  };
}

/** Values off the axis are left out, and so is zero, since an empty background would dwarf all else. */
function count(values: readonly number[], axis: Axis): number[] {
  const counts = new Array<number>(BINS).fill(0);
  for (const value of values) {
    const place = axis.place(value);
    if (value !== 0 && place >= 0 && place <= 1) (counts[Math.min(Math.floor(place * BINS), BINS - 1)] as number)++;
  }
  return counts;
}

function draw(canvas: HTMLCanvasElement, shading: Shading, values: readonly number[][], axis: Axis): void {
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  const { width, height } = canvas;
  if (shading.kind === "light") {
    // What lies to the right of white is clipped.
    const white = axis.place(2 ** -state.exposure) * width;
    pen.fillStyle = "#ffffff12";
    pen.fillRect(white, 0, width - white, height);
  }
  const counts = values.map((ofChannel) => count(ofChannel, axis));
  const tallest = Math.max(1, ...counts.flat());
  pen.globalCompositeOperation = "screen";
  pen.lineWidth = devicePixelRatio;
  shading.components.forEach(({ index }, nth) => {
    pen.beginPath();
    pen.moveTo(0, height + pen.lineWidth);
    counts[nth]?.forEach((found, bin) => {
      // The root lets a few pixels be seen beside many.
      pen.lineTo(((bin + 0.5) / BINS) * width, (1 - 0.94 * Math.sqrt(found / tallest)) * height + pen.lineWidth);
    });
    pen.lineTo(width, height + pen.lineWidth);
    const colour = COMPONENT_COLOURS[shading.isGrey ? 3 : index] as string;
    pen.strokeStyle = colour;
    pen.fillStyle = `${colour}50`;
    pen.fill();
    pen.stroke();
  });
}

export function startHistogram(): void {
  const canvas = byId("histogram", HTMLCanvasElement);
  let shading: Shading | undefined;
  let values: number[][] = [];

  watch(["scene", "component"], () => {
    shading = state.scene && shadingOf(state.scene, state.component);
    if (shading?.kind === "ids") shading = undefined;
    values = state.scene && shading ? sample(state.scene, shading) : [];
  });
  watch(["scene", "component", "exposure", "stageSize", "hasFalseColour"], () => {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const axis = shading && axisOf(shading);
    const labels = [0, 0.5, 1].map((place) => element("span", {}, axis ? rounded(axis.valueAt(place)) : "–"));
    byId("axis").replaceChildren(...labels);
    byId("legend").hidden = !shading || !state.hasFalseColour;
    canvas.getContext("2d")?.clearRect(0, 0, canvas.width, canvas.height);
    if (shading && axis) draw(canvas, shading, values, axis);
  });
  byId("legend").style.background = `linear-gradient(to right, ${FALSE_COLOURS.join()})`;
}
