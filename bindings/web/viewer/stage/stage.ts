// The two canvases in the middle of the page, which are drawn at most once a frame.

import { byId } from "../dom.js";
import { shadingOf } from "../picture/shading.js";
import { DISPLAY_KEYS, state, update, watch } from "../state.js";
import { frameMapping, imageMapping, rectOnScreen } from "./camera.js";
import { drawOverlay } from "./overlay.js";
import { listenToPointers } from "./pointer.js";
import { contextOf, Renderer } from "./renderer.js";

export function startStage(): void {
  const picture = byId("picture", HTMLCanvasElement);
  const overlay = byId("overlay", HTMLCanvasElement);
  const gl = contextOf(picture);
  let renderer = new Renderer(gl);
  const em = (): number => parseFloat(getComputedStyle(picture).fontSize) * devicePixelRatio;

  const drawPicture = onNextFrame(() => {
    fitCanvas(picture);
    const { scene, component } = state;
    if (!scene) {
      renderer.clear();
      return;
    }
    const look = { shading: shadingOf(scene, component), display: state, checker: Math.round(0.75 * em()) };
    renderer.draw(scene, look, imageMapping(scene), rectOnScreen(frameMapping(scene), scene.pass.part.displayWindow));
  });
  const drawOver = onNextFrame(() => {
    fitCanvas(overlay);
    drawOverlay(overlay.getContext("2d") as CanvasRenderingContext2D, state.scene, em());
  });
  watch(["scene", "component", "camera", "stageSize", ...DISPLAY_KEYS], drawPicture);
  watch(["scene", "component", "camera", "stageSize", "crop", "hasMarks"], drawOver);

  // A browser takes the GPU's memory back when it runs short, and gives it again only to a page that asks.
  picture.addEventListener("webglcontextlost", (event) => {
    event.preventDefault();
  });
  picture.addEventListener("webglcontextrestored", () => {
    renderer = new Renderer(gl);
    drawPicture();
  });

  const measure = (): void => {
    // The browser moves each edge to a pixel of the screen. A canvas of any other size would be blurred to fit.
    const span = (start: number, end: number): number =>
      Math.max(1, Math.round(end * devicePixelRatio) - Math.round(start * devicePixelRatio));
    const { left, top, right, bottom } = picture.getBoundingClientRect();
    update({ stageSize: { width: span(left, right), height: span(top, bottom) } });
  };
  new ResizeObserver(measure).observe(picture);
  // Moving to a screen of another density changes no size of the page.
  addEventListener("resize", measure);
  listenToPointers(overlay);
}

function fitCanvas(canvas: HTMLCanvasElement): void {
  const { width, height } = state.stageSize;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}

function onNextFrame(draw: () => void): () => void {
  let request = 0;
  return () => {
    cancelAnimationFrame(request);
    request = requestAnimationFrame(draw);
  };
}
