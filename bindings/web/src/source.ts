// The bytes of a file, and the limits under which it is read.

import { bytesOf, checkKeys, classOf, flag, refuse } from "./arguments.js";
import { ExrError } from "./errors.js";
import type { Source } from "./native.js";
import type { Limits, OpenOptions } from "./options.js";

/** They admit an environment map of 16384 x 8192 half floats. */
const LIMITS_OF_A_TAB: Readonly<Limits> = {
  memory: 2 ** 30,
  pixels: 2 ** 29,
  dimension: 2 ** 16,
  parts: 1024,
  channels: 4096,
  deepSamples: 2 ** 26,
  headerBytes: 16 * 2 ** 20,
  attributeBytes: 16 * 2 ** 20,
  outputBytes: 2 ** 30,
};

/** The modules count bytes in 32 bits. */
const MOST_BYTES = 2 ** 32 - 1;

export function sourceOf(file: unknown, options: OpenOptions): Source {
  checkKeys("the options of open", options, ["recover", "limits", "onWarning"]);
  const limits = limitsOf(options.limits ?? {});
  return {
    bytes: fileBytes(file),
    recover: flag("recover", options.recover),
    limit: (name) => limits[name as keyof Limits],
  };
}

function fileBytes(file: unknown): Uint8Array {
  const isBuffer = ["ArrayBuffer", "SharedArrayBuffer"].includes(classOf(file));
  if (!isBuffer && !ArrayBuffer.isView(file)) {
    refuse("the file", file, "its bytes: an ArrayBuffer, a Uint8Array, or a Blob such as `await response.blob()`");
  }
  const bytes = isBuffer ? new Uint8Array(file as ArrayBuffer) : bytesOf(file as ArrayBufferView);
  if (bytes.length > MOST_BYTES) {
    throw new ExrError("limit", `too large: ${bytes.length} bytes in the file, but the limit is ${MOST_BYTES}`);
  }
  return bytes;
}

function limitsOf(given: Partial<Limits>): Limits {
  const keys = Object.keys(LIMITS_OF_A_TAB) as (keyof Limits)[];
  checkKeys("limits", given, keys);
  const limits = { ...LIMITS_OF_A_TAB };
  for (const key of keys) {
    const limit: unknown = given[key] ?? limits[key];
    limits[key] =
      typeof limit === "number" && limit >= 0 ? limit : refuse(`limits.${key}`, limit, "a number from 0 up");
  }
  return { ...limits, memory: Math.min(limits.memory, MOST_BYTES) };
}
