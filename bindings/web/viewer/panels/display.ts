// The sliders and switches that say how values are shown.

import { byId } from "../dom.js";
import { note } from "../jobs.js";
import { fittingExposure, quantile } from "../picture/measure.js";
import { shadingOf } from "../picture/shading.js";
import { type Display, DISPLAY_KEYS, type Entry, PLAIN_DISPLAY, state, update, watch } from "../state.js";

type Slider = "exposure" | "gamma";

/** Sets it to the nearest value that its slider has. */
export function setSlider(key: Slider, value: number): void {
  const slider = byId(key, HTMLInputElement);
  slider.valueAsNumber = value;
  update({ [key]: slider.valueAsNumber });
}

export function toggle(key: Exclude<keyof Display, Slider>): void {
  update({ [key]: !state[key] });
}

export function exposeAutomatically(): void {
  if (state.scene) setSlider("exposure", fittingExposure(state.scene, shadingOf(state.scene, state.component)));
}

/** Light, data and differences each have their own sliders, so that darkening a sky does not blacken its depth. */
function keepSlidersApart(): void {
  const remembered = new Map<string, Pick<Display, Slider>>();
  let shown = "light";
  watch(["scene", "component"], () => {
    const { scene, component, exposure, gamma } = state;
    if (!scene) return;
    remembered.set(shown, { exposure, gamma });
    shown = scene.reference ? "difference" : shadingOf(scene, component).kind;
    update(remembered.get(shown) ?? { exposure: PLAIN_DISPLAY.exposure, gamma: PLAIN_DISPLAY.gamma });
  });
}

/**
 * A file that would open largely white, such as a sky, is darkened, unless the user has set the exposure. Stepping
 * between files changes nothing, so that they can be compared.
 */
function exposeNewFiles(): void {
  let exposed: Entry | undefined;
  let automatic = 0;
  watch(["scene"], () => {
    const { scene, opened } = state;
    if (!scene || scene.entry !== opened || opened === exposed) return;
    exposed = opened;
    const shading = shadingOf(scene, state.component);
    if (shading.kind !== "light" || scene.reference || ![0, automatic].includes(state.exposure)) return;
    const isGlaring = (quantile(scene, shading, 2 / 3) ?? 0) > 1;
    setSlider("exposure", isGlaring ? fittingExposure(scene, shading) : 0);
    automatic = state.exposure;
    if (isGlaring) note(`Much of this picture is above white, so the exposure is ${automatic} stops.`);
  });
}

/** Each setting has a control with its name for an id. */
export function startDisplay(): void {
  keepSlidersApart();
  exposeNewFiles();
  for (const key of DISPLAY_KEYS) {
    const input = byId(key, HTMLInputElement);
    input.oninput = () => {
      update({ [key]: input.type === "range" ? input.valueAsNumber : input.checked });
    };
    watch([key], () => {
      const value = state[key];
      if (typeof value === "boolean") {
        input.checked = value;
        return;
      }
      input.valueAsNumber = value;
      byId(`${key}-value`).textContent = key === "gamma" ? value.toFixed(2) : (value > 0 ? "+" : "") + value.toFixed(1);
    });
  }
}
