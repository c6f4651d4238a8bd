// The list of what a file can show, and finding the same pass in another file.

import type { Channel, Part, Picture, SampleType } from "exrkit";

/** A picture of a file, with all that the page says about it. */
export interface Pass {
  readonly picture: Picture;
  readonly part: Part;
  /** Without its view. It is never empty. */
  readonly name: string;
  readonly view: string | undefined;
  /** The name of its part, if that tells more than its own. */
  readonly partName: string | undefined;
  readonly isLight: boolean;
  /** Its channels, each once. Grey has red and perhaps alpha. */
  readonly components: readonly Component[];
}

export interface Component {
  /** Its place in RGBA. */
  readonly index: number;
  /** Such as `R` or `Z`. For luminance and chroma, that is what it is turned into. */
  readonly label: string;
  readonly channel: Channel;
}

export const ALPHA = 3;

const channelsByName = new WeakMap<Part, Map<string, Channel>>();

function sourcesOf(part: Part, picture: Picture): (Channel | undefined)[] {
  const byName = channelsByName.get(part) ?? new Map(part.channels.map((channel) => [channel.name, channel]));
  channelsByName.set(part, byName);
  return picture.channels.map((name) => (name === undefined ? undefined : byName.get(name)));
}

/** The smallest that holds its colours as they are stored. */
export function sampleTypeOf(part: Part, picture: Picture): SampleType {
  const types = sourcesOf(part, picture).flatMap((channel) => channel?.type ?? []);
  return types.includes("u32") ? "u32" : types.includes("f32") ? "f32" : "f16";
}

export function baseName(channel: Channel): string {
  return channel.name.slice(channel.name.lastIndexOf(".") + 1);
}

/** A channel has its view between dots, and a part at the end of its name: `beauty.left.R`, `beauty-left`. */
function withoutView(name: string, view: string | undefined): string {
  if (view === undefined) return name;
  const bare = ["-", "_"].some((joint) => name.endsWith(joint + view)) ? name.slice(0, -view.length - 1) : name;
  return bare
    .split(".")
    .filter((piece) => piece !== view)
    .join(".");
}

function passOf(parts: readonly Part[], picture: Picture): Pass {
  const part = parts[picture.part] as Part;
  const components = sourcesOf(part, picture).flatMap((channel, index, all) => {
    if (!channel || all.indexOf(channel) < index) return [];
    return { index, channel, label: picture.kind === "luminance-chroma" ? "RGBA".charAt(index) : baseName(channel) };
  });
  const view = components[0]?.channel.view;
  const name = withoutView(picture.name, view) || components.map(({ label }) => label).join(" ");
  const ownPartName = withoutView(part.name ?? `part ${picture.part}`, view);
  const partName = parts.length > 1 && !name.startsWith(ownPartName) ? ownPartName : undefined;
  const isLight = ["colour", "luminance-chroma", "grey"].includes(picture.kind);
  return { picture, part, name, view, partName, isLight, components };
}

/** It is the same for a picture and its copies. */
export function keyOf({ part, channels }: Picture): string {
  return JSON.stringify([part, channels]);
}

/** No type holds both integers and floats, so a picture of both becomes one for each of its channels. */
function unmixed(parts: readonly Part[], picture: Picture): Picture[] {
  const channels = sourcesOf(parts[picture.part] as Part, picture);
  if (new Set(channels.flatMap((channel) => (channel ? channel.type === "u32" : []))).size < 2) return [picture];
  return channels.flatMap((channel) => {
    if (!channel) return [];
    const { name, role } = channel;
    return { name, part: picture.part, kind: role === "id" ? "ids" : "data", channels: [name, name, name, undefined] };
  });
}

/** A pass for each picture, but for an alpha that can be seen with its colours. */
export function passesOf(parts: readonly Part[], pictures: readonly Picture[]): Pass[] {
  const all = pictures.flatMap((picture) => unmixed(parts, picture));
  const distinct = new Map(all.map((picture) => [keyOf(picture), picture]));
  const passes = [...distinct.values()].map((picture) => passOf(parts, picture));
  const alphas = new Set(passes.map(alphaOf));
  return passes.filter(({ components }) => components.length > 1 || !alphas.has(components[0]?.channel));
}

export function channelsOf({ components }: Pass): Channel[] {
  return components.map(({ channel }) => channel);
}

/** The alpha that its colours are premultiplied by. */
export function alphaOf({ isLight, components }: Pass): Channel | undefined {
  return isLight ? components.find(({ index }) => index === ALPHA)?.channel : undefined;
}

/** The pass of the same name, whether it is a part or a group; if there are several, of the same view and part. */
export function counterpart(wanted: Pass, passes: readonly Pass[]): Pass | undefined {
  const likeness = (pass: Pass): number =>
    4 * Number(pass.view === wanted.view) +
    2 * Number(pass.partName === wanted.partName) +
    Number(pass.picture.kind === wanted.picture.kind);
  return passes.filter(({ name }) => name === wanted.name).sort((a, b) => likeness(b) - likeness(a))[0];
}

/** Whether each word of a search is in its name, view, part, kind or channels. */
export function matches(pass: Pass, search: string): boolean {
  const channels = channelsOf(pass).map(({ name }) => name);
  const text = [pass.name, pass.view, pass.part.name, pass.picture.kind, ...channels].join("\n").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
