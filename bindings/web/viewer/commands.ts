// All that a button or a key can do. The help is made from the same table.

import { cropAutomatically } from "./crop.js";
import { byId, element } from "./dom.js";
import { clearObject } from "./panels/cryptomatte.js";
import { exposeAutomatically, setSlider, toggle } from "./panels/display.js";
import { closeFile, recoverFile, stepFile, toggleDifference } from "./panels/files.js";
import { stepLevel, stepPass, toggleComponent } from "./panels/passes.js";
import { openSaveDialog } from "./save/exr.js";
import { savePng } from "./save/png.js";
import { showActualSize, zoomBy } from "./stage/camera.js";
import { PLAIN_DISPLAY, state, update } from "./state.js";

interface Command {
  /** As `KeyboardEvent.key` has them. A capital letter is with Shift. */
  keys?: readonly string[];
  help?: string;
  /** With the index of the key that was pressed. */
  run(nth: number): void;
}

/** The first of two keys goes back or down, and the second forward or up. */
const direction = (nth: number): number => 2 * nth - 1;

const COMMANDS: Readonly<Record<string, Command>> = {
  open: { keys: ["o"], help: "Open files", run: () => byId("chooser").click() },
  close: { keys: ["w"], help: "Close the file", run: () => closeFile(state.current) },
  file: { keys: ["ArrowLeft", "ArrowRight"], help: "Previous and next file", run: (nth) => stepFile(direction(nth)) },
  difference: { keys: ["d"], help: "Difference from the previous file", run: toggleDifference },
  pass: { keys: ["ArrowUp", "ArrowDown"], help: "Previous and next pass", run: (nth) => stepPass(direction(nth)) },
  search: { keys: ["/"], help: "Search the passes", run: () => byId("search", HTMLInputElement).select() },
  level: { keys: [",", "."], help: "Larger and smaller level", run: (nth) => stepLevel(direction(nth)) },
  component: { keys: ["r", "g", "b", "a"], help: "One channel, or all again", run: toggleComponent },
  exposure: {
    keys: ["E", "e"],
    help: "Less and more exposure",
    run: (nth) => setSlider("exposure", state.exposure + 0.5 * direction(nth)),
  },
  gamma: {
    keys: ["Y", "y"],
    help: "Less and more gamma",
    run: (nth) => setSlider("gamma", state.gamma + 0.1 * direction(nth)),
  },
  autoExpose: { keys: ["n"], help: "Auto exposure", run: exposeAutomatically },
  resetDisplay: { keys: ["0"], help: "Reset the display", run: () => update(PLAIN_DISPLAY) },
  toneCurve: { keys: ["t"], help: "Tone curve", run: () => toggle("hasToneCurve") },
  falseColour: { keys: ["x"], help: "False colour", run: () => toggle("hasFalseColour") },
  checkerboard: { keys: ["k"], help: "Checkerboard", run: () => toggle("hasCheckerboard") },
  matte: { keys: ["m"], help: "The matte alone", run: () => toggle("isMatteAlone") },
  fit: { keys: ["f"], help: "Fit the frame", run: () => update({ camera: undefined }) },
  actualSize: { keys: ["1"], help: "One pixel to each of the screen", run: showActualSize },
  zoomIn: { keys: ["+", "="], help: "Zoom in", run: () => zoomBy(2) },
  zoomOut: { keys: ["-"], help: "Zoom out", run: () => zoomBy(0.5) },
  crop: { keys: ["c"], help: "Drag a crop", run: () => update({ isCropping: !state.isCropping }) },
  autoCrop: { keys: ["C"], help: "Crop to the alpha or the content", run: cropAutomatically },
  saveExr: { keys: ["s"], help: "Save an EXR", run: openSaveDialog },
  savePng: { keys: ["p"], help: "Save a PNG of what is shown", run: savePng },
  clear: {
    keys: ["Escape"],
    help: "Clear the crop and the matte",
    run: () => {
      update({ crop: undefined, isCropping: false, notes: [] });
      clearObject();
    },
  },
  help: { keys: ["?"], help: "This help", run: () => byId("help", HTMLDialogElement).showModal() },
  clearCrop: { run: () => update({ crop: undefined }) },
  dismiss: { run: () => update({ notes: [] }) },
  recover: { run: recoverFile },
};

function labelOf(key: string): string {
  const named = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" }[key];
  return named ?? (/[A-Z]/.test(key) ? `⇧${key}` : key.toUpperCase());
}

/** Whether the control with the focus has its own use for a key. */
function isTaken({ target, key }: KeyboardEvent): boolean {
  if (document.querySelector("dialog[open]")) return true;
  const type = target instanceof HTMLInputElement || target instanceof HTMLSelectElement ? target.type : "";
  return type === "search" || (["range", "select-one"].includes(type) && key.startsWith("Arrow"));
}

function onKey(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey || isTaken(event)) return;
  // Caps Lock is not Shift.
  const key = /^[a-z]$/i.test(event.key)
    ? event.shiftKey
      ? event.key.toUpperCase()
      : event.key.toLowerCase()
    : event.key;
  const command = Object.values(COMMANDS).find(({ keys }) => keys?.includes(key));
  if (!command?.keys) return;
  event.preventDefault();
  command.run(command.keys.indexOf(key));
}

export function startCommands(): void {
  document.onkeydown = onKey;
  for (const [name, command] of Object.entries(COMMANDS)) {
    const { keys = [], help } = command;
    for (const button of document.querySelectorAll<HTMLElement>(`[data-command="${name}"]`)) {
      button.onclick = () => {
        command.run(0);
      };
      if (help !== undefined) button.title = `${help} (${keys.map(labelOf).join(" ")})`;
    }
    if (help !== undefined) {
      byId("keys").append(
        element("dt", {}, ...keys.map((key) => element("kbd", {}, labelOf(key)))),
        element("dd", {}, help),
      );
    }
  }
}
