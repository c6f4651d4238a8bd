// From the options of `read` to what the module takes, and to the array that it fills.

import { ARRAYS, bytesOf, checkKeys, choice, flag, integer, oneOf, optional, rect, samples } from "./arguments.js";
import { ExrError } from "./errors.js";
import type { Query } from "./native.js";
import type { ReadOptions } from "./options.js";
import type { Pixels, Rect, SampleArrays, SampleType } from "./types.js";

const KEYS = ["channels", "part", "picture", "region", "level", "type", "bottomUp", "out", "onProgress", "onWarning"];

/** `indexOfPicture` finds the given picture among the file's, or the main one. `decode` calls the module. */
export function read(
  options: ReadOptions,
  indexOfPicture: (picture: unknown) => number,
  decode: (query: Query) => void,
): Pixels {
  checkKeys("the options of read", options, KEYS);
  const { part, channels } = choice(options);
  const isPicture = part === undefined && channels.length === 0;
  if (options.picture !== undefined && !isPicture) {
    throw new ExrError("argument", "a picture has its own part and channels; give it or them");
  }
  const out = optional("out", options.out, samples);
  const type = oneOf<SampleType>("type", options.type ?? out?.type ?? "f32", out ? [out.type] : ["f32", "f16", "u32"]);
  const bottomUp = flag("bottomUp", options.bottomUp);
  const [levelX, levelY] = levelOf(options.level ?? 0);

  const wanted = channels.length === 0 ? ["RGBA"] : channels;
  // A picture's sources may repeat, as that of grey does, and a file could not be written with those names.
  const letters = /^rgba?$/i.test(wanted.join()) ? ["R", "G", "B", "A"].slice(0, wanted.join().length) : [];

  let pixels: Pixels | undefined;
  decode({
    picture: isPicture ? indexOfPicture(options.picture) : undefined,
    part,
    channels: wanted,
    region: optional("region", options.region, rect),
    levelX,
    levelY,
    type,
    bottomUp,
    target(covered, names) {
      const data = arrayFor(covered, names.length, type, options.out);
      pixels = { ...covered, channels: names.length === letters.length ? letters : names, data, bottomUp };
      return bytesOf(data);
    },
  });
  return pixels as Pixels;
}

function levelOf(level: unknown): [number, number] {
  const [across, down] = Array.isArray(level) && level.length === 2 ? (level as unknown[]) : [level, level];
  return [integer("level", across, 0), integer("level", down, 0)];
}

function arrayFor(
  { width, height }: Rect,
  channels: number,
  type: SampleType,
  out: SampleArrays[SampleType] | undefined,
): SampleArrays[SampleType] {
  const length = width * height * channels;
  if (out !== undefined && out.length !== length) {
    const needed = `${width} x ${height} pixels of ${channels} channels need ${length}`;
    throw new ExrError("argument", `out has ${out.length} samples, but ${needed}`);
  }
  try {
    return out ?? new ARRAYS[type](length);
  } catch (cause) {
    throw new ExrError("limit", `there is no memory for ${length} samples of ${type}`, { cause });
  }
}
