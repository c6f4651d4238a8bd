// The list of files: opening, closing, stepping through them, and choosing one to compare with.

import { byId, element, listRow, refill } from "../dom.js";
import { note, startJob } from "../jobs.js";
import sampleUrl from "../sample.exr?url";
import { type Entry, type State, state, update, watch } from "../state.js";

/** What was chosen for files that are all closed does not suit the next ones. */
const NO_CHOICES: Partial<State> = {
  reference: undefined,
  wantedPass: undefined,
  level: [0, 0],
  component: undefined,
  camera: undefined,
  crop: undefined,
  isCropping: false,
  set: undefined,
  objects: [],
  object: undefined,
  isMatteAlone: false,
};

let lastId = 0;

/** It makes way for the first of the user's own files. */
let sample: Entry | undefined;

function entryOf(name: string, blob: Blob, recover = false): Entry {
  return { id: ++lastId, name, blob, recover };
}

function openFiles(files: Iterable<File>): void {
  const inOrder = [...files].sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  const added = inOrder.map((file) => entryOf(file.name, file));
  if (added.length === 0) return;
  const others = state.entries.filter((entry) => entry !== sample);
  update({
    ...(others.length === 0 ? NO_CHOICES : {}),
    entries: [...others, ...added],
    current: added[0],
    opened: added[0],
  });
}

export function closeFile(entry: Entry | undefined): void {
  if (!entry) return;
  const entries = state.entries.filter((other) => other !== entry);
  const successor = entries[Math.min(state.entries.indexOf(entry), entries.length - 1)];
  update({
    entries,
    current: state.current === entry ? successor : state.current,
    reference: state.reference === entry ? undefined : state.reference,
  });
}

function neighbour(step: number): Entry | undefined {
  const { entries, current } = state;
  return current && entries.at((entries.indexOf(current) + step) % entries.length);
}

export function stepFile(step: number): void {
  update({ current: neighbour(step) });
}

export function toggleDifference(): void {
  if (state.entries.length < 2) note("Open a second file to see a difference.");
  else update({ reference: state.reference ? undefined : neighbour(-1) });
}

/** Opens the file that has failed again, with recovery. */
export function recoverFile(): void {
  const damaged = state.failure?.entry;
  if (!damaged) return;
  const again = entryOf(damaged.name, damaged.blob, true);
  const swap = <Maybe extends Entry | undefined>(entry: Maybe): Maybe | Entry => (entry === damaged ? again : entry);
  update({ entries: state.entries.map(swap), current: swap(state.current), reference: swap(state.reference) });
}

function rowOf(entry: Entry): HTMLElement {
  const isReference = entry === state.reference;
  const compare = element(
    "button",
    { className: "quiet", ariaPressed: String(isReference), hidden: state.entries.length < 2 },
    "Δ",
  );
  compare.title = compare.ariaLabel = `Show the difference from ${entry.name}`;
  compare.onclick = () => {
    // A file does not differ from itself.
    const current = entry === state.current && !isReference ? neighbour(1) : state.current;
    update({ reference: isReference ? undefined : entry, current });
  };
  const close = element("button", { className: "quiet", onclick: () => closeFile(entry) }, "×");
  close.title = close.ariaLabel = `Close ${entry.name}`;
  return listRow(
    [entry.name],
    entry.recover ? "recovered" : "",
    entry === state.current,
    () => update({ current: entry }),
    compare,
    close,
  );
}

function listenToDrops(): void {
  document.ondragover = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  };
  document.ondragleave = () => {
    document.body.classList.remove("dropping");
  };
  document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    openFiles(event.dataTransfer?.files ?? []);
  };
}

export function startFiles(): void {
  const list = byId("files");
  watch(["entries", "current", "reference"], () => {
    refill(list, state.entries.map(rowOf));
    list.querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
    document.title = state.current ? `${state.current.name} – exrkit` : "exrkit viewer";
  });

  const chooser = byId("chooser", HTMLInputElement);
  chooser.onchange = () => {
    openFiles(chooser.files ?? []);
    // Otherwise, choosing the same file again would be no change.
    chooser.value = "";
  };
  listenToDrops();

  startJob(async () => {
    const blob = await (await fetch(sampleUrl)).blob();
    if (state.entries.length > 0) return;
    sample = entryOf("sample.exr", blob);
    update({ entries: [sample], current: sample });
  });
}
