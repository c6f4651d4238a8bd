// Naming the Cryptomatte objects in a pixel, and choosing the one whose matte is shown.

import type { MatteObject } from "exrkit";

import { byId, element, listRow, refill } from "../dom.js";
import { note, startJob } from "../jobs.js";
import { contains, type Point } from "../rect.js";
import { type Entry, state, update, watch } from "../state.js";
import { ask } from "../worker/ask.js";

/** The one that the user has chosen, or else one of objects. */
function chosenSet(): string | undefined {
  const sets = state.contents?.sets ?? [];
  return sets.find((set) => set === state.set) ?? sets.find((set) => /object/i.test(set)) ?? sets[0];
}

/** The last click, unless it has been cleared. The objects' shares of the pixel hold only for its file. */
let click: { entry: Entry } | undefined;

export function clearObject(): void {
  click = undefined;
  update({ objects: [], object: undefined });
}

export function pickObject({ x, y }: Point): void {
  const { scene } = state;
  const set = chosenSet();
  if (!scene || set === undefined) return;
  if (!contains(scene.pass.part.dataWindow, x, y)) {
    clearObject();
    return;
  }
  const own = (click = { entry: scene.entry });
  startJob(async () => {
    const { result, warnings } = await ask(scene.entry, "objectsAt", x, y, set);
    if (click !== own) return;
    const view = scene.pass.view ?? result[0]?.view;
    const objects = result.filter((object) => object.view === undefined || object.view === view);
    note(...warnings);
    update({ objects, object: objects[0] });
  });
}

function rowOf(object: MatteObject): HTMLElement {
  const name = object.name ?? `id ${object.id.toString(16).padStart(8, "0")}`;
  const isShown = object === state.object;
  const share = click?.entry === state.current ? `${Math.round(100 * object.coverage)}%` : "";
  return listRow([name], share, isShown, () => {
    update({ object: isShown ? undefined : object });
  });
}

export function startCryptomatte(): void {
  const select = byId("set", HTMLSelectElement);
  select.onchange = () => {
    update({ set: select.value });
    clearObject();
  };
  // Whoever looks at the ids of a set means that one.
  watch(["wantedPass"], () => {
    update({ set: state.wantedPass?.components[0]?.channel.cryptomatte ?? state.set });
  });
  watch(["contents", "set"], () => {
    const sets = state.contents?.sets ?? [];
    const chosen = chosenSet();
    byId("cryptomatte").hidden = sets.length === 0;
    select.replaceChildren(...sets.map((set) => element("option", { value: set, selected: set === chosen }, set)));
  });
  watch(["objects", "object", "current"], () => {
    byId("object-hint").hidden = state.objects.length > 0;
    refill(byId("objects"), state.objects.map(rowOf));
  });
}
