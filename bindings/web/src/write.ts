import { checkKeys, flag, names, oneOf, optional, record, rect, refuse, samples, text } from "./arguments.js";
import { settingsOf } from "./attributes.js";
import { ExrError } from "./errors.js";
import { editing } from "./modules.js";
import type { Storage } from "./native.js";
import type { NewPixels, WriteOptions } from "./options.js";

export const WRITE_KEYS = ["compression", "type", "clamp", "displayWindow", "attributes", "onProgress", "onWarning"];

const USUAL_CHANNELS = [["Y"], ["Y", "A"], ["R", "G", "B"], ["R", "G", "B", "A"]];

/**
 * Makes a file of one part. The first call fetches the encoders. Leave the samples as they are until it is done.
 *
 * ```js
 * const bytes = await write({ width, height, data }, { compression: "piz", type: "f16" });
 * ```
 */
export async function write(pixels: NewPixels, options: WriteOptions = {}): Promise<Uint8Array<ArrayBuffer>> {
  checkKeys("the options of write", options, WRITE_KEYS);
  const { x = 0, y = 0, width, height } = record("pixels", pixels);
  const window = rect("pixels", { x, y, width, height });
  const { view } = samples("pixels.data", pixels.data);
  const perPixel = view.length / (window.width * window.height);
  const channels = optional("pixels.channels", pixels.channels, names) ?? USUAL_CHANNELS[perPixel - 1];
  if (channels?.length !== perPixel) {
    const wanted = channels?.length ?? "1 to 4, unless pixels.channels names more";
    const found = `${view.length} samples, which is ${perPixel} for each of ${window.width} x ${window.height} pixels`;
    throw new ExrError("argument", `pixels.data has ${found}, but must have ${wanted}`);
  }
  const bottomUp = flag("pixels.bottomUp", pixels.bottomUp);
  const storage = storageOf(options);
  return (await editing()).run(options, (native, call) =>
    native.write(window, channels, view, bottomUp, storage, call),
  );
}

export function storageOf(options: WriteOptions): Storage {
  const [compression, level] = optional("compression", options.compression, codecOf) ?? [];
  return {
    compression,
    level,
    type: optional("type", options.type, (what, type) => oneOf(what, type, ["f16", "f32"] as const)),
    clamp: flag("clamp", options.clamp),
    displayWindow: optional("displayWindow", options.displayWindow, rect),
    attributes: settingsOf(options.attributes ?? {}),
  };
}

function codecOf(what: string, value: unknown): [string, number | undefined] {
  const [, name, level] = /^\s*(\w+)\s*(?::\s*(-?[\d.]+)\s*)?$/.exec(text(what, value)) ?? [];
  if (name === undefined || Number.isNaN(Number(level ?? 0))) refuse(what, value, 'a codec such as "zip" or "dwaa:90"');
  return [name, level === undefined ? undefined : Number(level)];
}
