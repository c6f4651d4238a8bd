// What there is to say about the picture as a whole: its faults, and how much it differs from another.

import { byId } from "../dom.js";
import { counted, rounded } from "../format.js";
import { pause, startJob } from "../jobs.js";
import type { Image } from "../picture/image.js";
import { compare } from "../picture/measure.js";
import { type Scene, state, watch } from "../state.js";

/** The page gets a turn after this many milliseconds of comparing. */
const SLICE = 10;

function faultsOf({ pass, image: { nans, infinities } }: Scene): string {
  if (pass.picture.kind === "ids") return "Each id has a colour of its own.";
  const found = [
    ...(nans.count > 0 ? [`${counted(nans.count, "pixel")} with NaN`] : []),
    ...(infinities.count > 0 ? [`${counted(infinities.count, "pixel")} with infinity`] : []),
  ];
  return found.length > 0 ? `${found.join(", ")}.` : "No NaN or infinity.";
}

async function tellDifference(scene: Scene, reference: Image, title: string): Promise<void> {
  const rows = compare(scene.image, reference, scene.pass.components);
  for (let end = 0; state.scene === scene;) {
    const { done, value } = rows.next();
    if (done) {
      const labels = scene.pass.components.filter(({ index }) => value.channels[index]).map(({ label }) => label);
      const amount = scene.pass.picture.kind === "ids" ? "" : `, by up to ${rounded(value.largest)}`;
      const found = `${counted(value.pixels, "pixel")} in ${labels.join(" ")}${amount}`;
      byId("badge").textContent = `${title}: ${value.pixels === 0 ? "none" : found}`;
      return;
    }
    if (performance.now() > end) {
      await pause();
      end = performance.now() + SLICE;
    }
  }
}

export function startSummary(): void {
  watch(["scene"], () => {
    const { scene } = state;
    const badge = byId("badge");
    byId("summary").textContent = scene ? faultsOf(scene) : "";
    badge.hidden = !scene?.reference;
    if (!scene?.reference) return;
    const { reference } = scene;
    const title = (badge.textContent = `Difference from ${state.reference?.name ?? ""}`);
    startJob(() => tellDifference(scene, reference, title));
  });
}
