// Choosing what is shown of a file: the pass, the level and the channel.

import { byId, element, listRow, refill } from "../dom.js";
import { counted } from "../format.js";
import { matches, type Pass } from "../picture/passes.js";
import { state, update, watch } from "../state.js";

/** A file can have more passes than a page can hold. */
const MOST_ROWS = 500;

const search = byId("search", HTMLInputElement);

function found(): Pass[] {
  return state.contents?.passes.filter((pass) => matches(pass, search.value)) ?? [];
}

export function stepPass(step: number): void {
  const passes = found();
  // The pass that was asked for may not have been decoded yet.
  const at = [state.wantedPass, state.scene?.pass]
    .map((pass) => passes.findIndex((each) => each === pass))
    .find((index) => index >= 0);
  const next = passes.at(at === undefined ? 0 : (at + step) % passes.length);
  if (next) update({ wantedPass: next });
}

export function stepLevel(step: number): void {
  const select = byId("level", HTMLSelectElement);
  const next = state.scene?.pass.part.levels[select.selectedIndex + step];
  if (next) update({ level: next.level });
}

export function toggleComponent(index: number): void {
  update({ component: state.component === index ? undefined : index });
}

function rowOf(pass: Pass): HTMLElement {
  const { name, view, partName, picture } = pass;
  const end =
    name.lastIndexOf(".", pass.components[0]?.channel.name === picture.name ? name.lastIndexOf(".") - 1 : Infinity) + 1;
  const prefix = element(
    "span",
    { className: "prefix" },
    (partName === undefined ? "" : `${partName}: `) + name.slice(0, end),
  );
  const kind = pass.components[0]?.channel.role === "depth" ? "depth" : picture.kind;
  const isShown = pass === (state.scene?.pass ?? state.wantedPass);
  return listRow([prefix, name.slice(end)], view ?? kind, isShown, () => update({ wantedPass: pass }));
}

function showPasses(): void {
  const list = byId("passes");
  const passes = found();
  const rows = passes.slice(0, MOST_ROWS).map(rowOf);
  const rest = passes.length - rows.length;
  if (rest > 0)
    rows.push(element("li", { className: "hint" }, `Search to find the other ${counted(rest, "pass", "passes")}.`));
  if (passes.length === 0 && state.contents) rows.push(element("li", { className: "hint" }, "No pass matches."));
  refill(list, rows);
  list.querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
}

function showLevels(): void {
  const { scene } = state;
  const levels = scene?.pass.part.levels ?? [];
  const isRipMap = levels.some(({ level: [across, down] }) => across !== down);
  const options = levels.map(({ level, dataWindow: { width, height } }) => {
    const selected = width === scene?.image.width && height === scene.image.height;
    return element("option", { selected }, `${isRipMap ? level.join(", ") : level[0]}: ${width} × ${height}`);
  });
  byId("level").replaceChildren(...options);
  byId("level-row").hidden = levels.length < 2;
}

function showComponents(): void {
  const components = state.scene?.pass.components ?? [];
  const alone = components.find(({ index }) => index === state.component)?.index;
  const button = (label: string, component: number | undefined): HTMLElement =>
    element("button", { ariaPressed: String(component === alone), onclick: () => update({ component }) }, label);
  const buttons = [button("All", undefined), ...components.map(({ label, index }) => button(label, index))];
  refill(byId("components"), components.length > 1 ? buttons : []);
}

export function startPasses(): void {
  watch(["contents", "scene"], showPasses);
  watch(["scene"], showLevels);
  watch(["scene", "component"], showComponents);

  search.oninput = showPasses;
  search.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step !== undefined) {
      event.preventDefault();
      stepPass(step);
    } else if (event.key === "Enter") {
      if (!found().some((pass) => pass === state.wantedPass)) update({ wantedPass: found()[0] ?? state.wantedPass });
      search.blur();
    } else if (event.key === "Escape" && search.value === "") {
      search.blur();
    }
  };
  byId("level").onchange = () => {
    stepLevel(0);
  };
}
