// Draws a scene with WebGL2, for the screen or for a PNG.

import type { Rect } from "exrkit";

import type { Image } from "../picture/image.js";
import { FALSE_COLOUR_STOPS, FALSE_COLOURS, MIDDLE_GREY, type Shading } from "../picture/shading.js";
import { cellsOf, intersection, isSame, union } from "../rect.js";
import type { Display, Scene } from "../state.js";
import { fromScreen, type Mapping, rectOnScreen } from "./camera.js";
import { Program, type Uniforms } from "./program.js";
import { CELL_SIDE, Tiles } from "./tiles.js";

/** A pixel of the screen averages up to this many of the image, each way. */
const MOST_TAPS = 4;

const IDENTITY = [1, 0, 0, 0, 1, 0, 0, 0, 1];

/** How a scene is to be drawn. */
export interface Look {
  readonly shading: Shading;
  readonly display: Display;
  /** The side of a square of the checkerboard, in pixels of the screen, or `"alpha"` to leave the picture clear. */
  readonly checker: number | "alpha";
}

export class Renderer {
  readonly #program: Program;
  readonly #tiles: Tiles;

  constructor(private readonly gl: WebGL2RenderingContext) {
    this.#program = new Program(gl);
    this.#tiles = new Tiles(gl);
    this.#program.set({
      imageSamples: 0,
      referenceSamples: 1,
      matteSamples: 2,
      middleGrey: MIDDLE_GREY,
      falseColourStops: FALSE_COLOUR_STOPS,
      falseColours: FALSE_COLOURS.flatMap((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16) / 255)),
    });
  }

  clear(): void {
    this.gl.disable(this.gl.SCISSOR_TEST);
    this.gl.clear(this.gl.COLOR_BUFFER_BIT);
  }

  /** Fills the canvas. `frame` is the part of it that the picture takes even where it has no pixels. */
  draw(scene: Scene, look: Look, mapping: Mapping, frame: Rect): void {
    const { gl } = this;
    const { image, reference, matte } = scene;
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    this.clear();
    gl.enable(gl.SCISSOR_TEST);
    this.#tiles.keepOnly([image, reference, matte]);
    this.#program.set({ ...uniformsOf(look), hasReference: reference !== undefined, hasMatte: matte !== undefined });

    if (!isSame(frame, rectOnScreen(mapping, image))) {
      const nowhere = { x: 0, y: 0, width: 1, height: 1 };
      this.#drawCell([], nowhere, nowhere, { offset: nowhere, scale: { x: 1, y: 1 } }, frame);
    }
    const covered = reference ? union(image, reference) : image;
    const cells = [image, reference].flatMap((each) => (each ? [...cellsOf(each, CELL_SIDE)] : []));
    for (const cell of new Map(cells.map((each) => [`${each.x} ${each.y}`, each])).values()) {
      const pixels = intersection(cell, covered) as Rect;
      // A picture that is thinner than a pixel of the screen still shows.
      const { x, y, width, height } = rectOnScreen(mapping, pixels);
      this.#drawCell([image, reference, matte], cell, pixels, mapping, {
        x,
        y,
        width: width || 1,
        height: height || 1,
      });
    }
  }

  #drawCell(images: readonly (Image | undefined)[], cell: Rect, pixels: Rect, mapping: Mapping, onScreen: Rect): void {
    const { gl } = this;
    const screen = { x: 0, y: 0, width: gl.drawingBufferWidth, height: gl.drawingBufferHeight };
    const visible = intersection(onScreen, screen);
    if (!visible) return;

    ["image", "reference", "matte"].forEach((name, unit) => {
      const image = images[unit];
      const rect = this.#tiles.bind(unit, image, cell) ?? { ...cell, width: 0, height: 0 };
      this.#program.set({
        [`${name}.start`]: [rect.x - cell.x, rect.y - cell.y],
        [`${name}.size`]: [rect.width, rect.height],
        [`${name}.type`]: [Uint16Array, Float32Array, Uint32Array].findIndex((type) => image?.data instanceof type),
      });
    });
    // Positions count from the cell, since the shader's floats could not tell pixels apart in a large image.
    const corner = fromScreen(mapping, { x: 0, y: screen.height });
    const first = [pixels.x - cell.x, pixels.y - cell.y] as const;
    this.#program.set({
      corner: [corner.x - cell.x, corner.y - cell.y],
      stride: [1 / mapping.scale.x, -1 / mapping.scale.y],
      taps: [mapping.scale.x, mapping.scale.y].map((scale) => Math.min(Math.ceil(1 / scale), MOST_TAPS)),
      firstPixel: first,
      lastPixel: [first[0] + pixels.width - 1, first[1] + pixels.height - 1],
    });
    gl.scissor(visible.x, screen.height - visible.y - visible.height, visible.width, visible.height);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }
}

function uniformsOf({ shading, display, checker }: Look): Uniforms {
  const { kind, components, curve } = shading;
  const grey = components[0]?.index ?? 0;
  return {
    kind: ["light", "data", "ids"].indexOf(kind),
    sources: shading.isGrey ? [grey, grey, grey] : [0, 1, 2],
    range: shading.range,
    curve: typeof curve === "number" ? curve : curve === "srgb" ? 0 : 1,
    toRec709: shading.toRec709?.flat() ?? IDENTITY,
    hasAlpha: shading.hasAlpha,
    isDepth: shading.isDepth,
    gain: 2 ** display.exposure,
    gamma: display.gamma,
    hasToneCurve: display.hasToneCurve,
    hasFalseColour: display.hasFalseColour,
    hasMarks: display.hasMarks,
    isMatteAlone: display.isMatteAlone,
    checkerSide: !display.hasCheckerboard ? 0 : checker === "alpha" ? -1 : checker,
  };
}

/** Its colours are not premultiplied, so that it can hold those of a PNG. */
export function contextOf(canvas: HTMLCanvasElement): WebGL2RenderingContext {
  const gl = canvas.getContext("webgl2", { antialias: false, depth: false, premultipliedAlpha: false });
  if (!gl) throw new Error("this browser has no WebGL2, which the viewer draws with");
  return gl;
}
