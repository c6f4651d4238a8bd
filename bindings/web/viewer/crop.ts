// The rectangle that is saved.

import type { Rect } from "exrkit";

import { note, startJob } from "./jobs.js";
import { alphaOf, channelsOf } from "./picture/passes.js";
import { grown, intersection, isSame, union } from "./rect.js";
import { state, update, watch } from "./state.js";
import { ask } from "./worker/ask.js";

/** Keeps it to the frame and the pixels, and to the samples of channels that do not have one in each pixel. */
export function setCrop(rect: Rect): void {
  const parts = state.contents?.parts;
  if (!parts) return;
  const inside = intersection(rect, parts.flatMap((part) => [part.dataWindow, part.displayWindow]).reduce(union));
  const channels = parts.flatMap((part) => part.channels);
  update({ crop: inside && channels.reduce((crop, { sampling }) => grown(crop, ...sampling), inside) });
}

/** A crop stays from file to file, as far as it fits. */
export function startCrop(): void {
  watch(["contents"], () => {
    if (state.crop) setCrop(state.crop);
  });
}

/** Crops to the alpha of the pass that is shown or, if it has none, to its channels. */
export function cropAutomatically(): void {
  const { scene } = state;
  if (!scene) return;
  const { entry, pass } = scene;
  const alpha = alphaOf(pass);
  const channels = (alpha ? [alpha] : channelsOf(pass)).map(({ name }) => name);
  startJob(async () => {
    const { result: bounds, warnings } = await ask(entry, "bounds", { part: pass.picture.part, channels });
    if (state.scene?.pass !== pass) return;
    note(...warnings);
    if (!bounds) note(`There is nothing to crop to: ${channels.join(", ")} is zero everywhere.`);
    else if (isSame(bounds, pass.part.dataWindow))
      note(`There is nothing to crop: ${channels.join(", ")} reaches all edges.`);
    else setCrop(bounds);
  });
}
