// The dialog that saves the crop, some channels and a codec as a new file.

import type { Channel, RewriteOptions } from "exrkit";

import { byId, download, element } from "../dom.js";
import { counted, describeRect, stem } from "../format.js";
import { note, startJob } from "../jobs.js";
import { baseName, channelsOf, type Pass } from "../picture/passes.js";
import { intersection } from "../rect.js";
import { type Contents, state } from "../state.js";
import { ask } from "../worker/ask.js";

/** Further passes follow the buttons for all and for none. */
const MOST_ROWS = 500;

const CODECS = {
  Lossless: ["zip", "zips", "piz", "zstd", "htj2k256", "htj2k32", "rle", "none"],
  Lossy: ["dwaa", "dwab", "lj2k", "pxr24", "b44", "b44a"],
};

/** Deep samples mean nothing without their depths and alphas. */
function channelsNeededBy(pass: Pass): Channel[] {
  const { isDeep, channels } = pass.part;
  return [...channelsOf(pass), ...channels.filter(({ role }) => isDeep && (role === "depth" || role === "alpha"))];
}

/** A part that lies outside the crop, or has no chosen channel, is left out. */
function partsToKeep({ parts }: Contents, chosen: ReadonlySet<Channel>): NonNullable<RewriteOptions["parts"]> {
  return parts.flatMap(({ channels, dataWindow }, part) => {
    const names = channels.filter((channel) => chosen.has(channel)).map(({ name }) => name);
    if (names.length === 0 || (state.crop && !intersection(state.crop, dataWindow))) return [];
    return { part, channels: names.length < channels.length ? names : undefined };
  });
}

function describePlan(contents: Contents, chosen: ReadonlySet<Channel>): string {
  const area = state.crop ? `The crop, ${describeRect(state.crop)}` : "The whole picture";
  const withChannels = contents.parts.filter(({ channels }) => channels.some((channel) => chosen.has(channel)));
  const outside = withChannels.length - partsToKeep(contents, chosen).length;
  const loss = outside > 0 ? ` It leaves out ${counted(outside, "part")} with no pixel there.` : "";
  return `${area}, with ${counted(chosen.size, "channel")}.${loss}`;
}

function save(contents: Contents, chosen: ReadonlySet<Channel>): void {
  const name = `${stem(byId("save-name", HTMLInputElement).value.trim())}.exr`;
  const compression = byId("save-codec", HTMLSelectElement).value || undefined;
  const changes = { parts: partsToKeep(contents, chosen), crop: state.crop, compression };
  startJob(async () => {
    const { result, warnings } = await ask(contents.entry, "rewrite", changes);
    download(result, name);
    note(...warnings);
  });
}

export function openSaveDialog(): void {
  const { contents, scene } = state;
  if (!contents) return;
  const dialog = byId("save", HTMLDialogElement);
  const all = contents.parts.flatMap((part) => part.channels);
  const boxes = new Map<Channel, HTMLInputElement>();
  let chosen = new Set<Channel>();

  const choose = (channels: readonly Channel[]): void => {
    chosen = new Set(channels);
    for (const [channel, box] of boxes) box.checked = chosen.has(channel);
    byId("save-area").textContent = describePlan(contents, chosen);
    byId("save-confirm", HTMLButtonElement).disabled = partsToKeep(contents, chosen).length === 0;
  };
  const labelFor = (channel: Channel): HTMLElement => {
    const box = element("input", { type: "checkbox", ariaLabel: channel.name });
    box.onchange = () => {
      choose(box.checked ? [...chosen, channel] : [...chosen].filter((other) => other !== channel));
    };
    boxes.set(channel, box);
    return element("label", {}, box, baseName(channel));
  };
  const rows = contents.passes.slice(0, MOST_ROWS).flatMap((pass) => {
    const unlisted = channelsOf(pass).filter((channel) => !boxes.has(channel));
    if (unlisted.length === 0) return [];
    const title = [pass.partName, pass.name, pass.view].filter((piece) => piece !== undefined).join(" · ");
    return element("fieldset", {}, element("legend", {}, title), ...unlisted.map(labelFor));
  });
  byId("save-channels").replaceChildren(...rows);

  byId("save-all").onclick = choose.bind(null, all);
  byId("save-shown").onclick = choose.bind(null, channelsNeededBy(scene?.pass ?? contents.mainPass));
  byId("save-none").onclick = choose.bind(null, []);
  byId("save-cancel").onclick = () => {
    dialog.close();
  };
  dialog.onsubmit = () => {
    save(contents, chosen);
  };
  byId("save-name", HTMLInputElement).value = `${stem(contents.entry.name)}-edited.exr`;
  choose(all);
  dialog.showModal();
}

export function startSaveDialog(): void {
  const groups = Object.entries(CODECS).map(([label, codecs]) =>
    element("optgroup", { label }, ...codecs.map((value) => element("option", { value }, value.toUpperCase()))),
  );
  byId("save-codec").append(element("option", { value: "" }, "As it is"), ...groups);
}
