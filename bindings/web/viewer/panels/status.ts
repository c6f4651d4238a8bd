// The line at the bottom of the page, and the messages on the stage.

import { byId, element } from "../dom.js";
import { describeRect, exact, rounded } from "../format.js";
import { valueAt } from "../picture/image.js";
import { contains } from "../rect.js";
import { cameraOf, imageMapping, pixelAt } from "../stage/camera.js";
import { type Scene, state, watch } from "../state.js";

function valuesAt({ pass, image, reference }: Scene, x: number, y: number): Node[] {
  if (!contains(image, x, y) && !(reference && contains(reference, x, y))) return [new Text("outside the data window")];
  const values = pass.components.map(({ label, index }) => {
    const own = element("b", {}, exact(valueAt(image, x, y, index)));
    return element("span", {}, `${label} `, own, reference ? ` vs ${exact(valueAt(reference, x, y, index))}` : "");
  });
  // In these two cases, the values are not stored as such.
  if (pass.part.isDeep) values.push(element("span", {}, "(flattened)"));
  if (pass.picture.kind === "luminance-chroma") values.push(element("span", {}, "(from luminance and chroma)"));
  return values;
}

function showPixel(): void {
  const { scene, cursor } = state;
  const pixel = scene && cursor && pixelAt(imageMapping(scene), cursor);
  byId("position").textContent = pixel ? `${pixel.x}, ${pixel.y}` : scene ? describeRect(scene.image) : "";
  byId("values").replaceChildren(...(pixel ? valuesAt(scene, pixel.x, pixel.y) : []));
  byId("zoom").textContent = scene ? `${rounded(100 * cameraOf(scene).zoom)}%` : "";
}

function showFailure(): void {
  const { failure } = state;
  byId("failure").hidden = !failure;
  if (!failure) return;
  const { entry, message, isDamage } = failure;
  byId("failure-title").textContent = `${entry.name} cannot be ${entry.recover ? "recovered" : "shown"}`;
  byId("failure-cause").textContent = message;
  byId("recover").hidden = !isDamage || entry.recover;
}

export function startStatus(): void {
  watch(["scene", "cursor", "camera", "stageSize"], showPixel);
  watch(["failure"], showFailure);
  watch(["crop", "isCropping"], () => {
    byId("crop-size").textContent = state.crop ? `crop ${describeRect(state.crop)}` : "";
    byId("clear-crop").hidden = !state.crop;
    byId("crop").ariaPressed = String(state.isCropping);
  });
  watch(["jobs", "progress", "entries"], () => {
    const isBusy = state.jobs > 0;
    Object.assign(byId("progress"), { hidden: !isBusy, value: state.progress });
    byId("stage").ariaBusy = String(isBusy);
    byId("empty").hidden = isBusy || state.entries.length > 0;
  });
  watch(["notes"], () => {
    byId("notes").hidden = state.notes.length === 0;
    byId("note-list").replaceChildren(...state.notes.map((note) => element("li", {}, note)));
  });
}
