// Checks of arguments. On their way into WebAssembly, wrong ones would become some other number in silence.

import { ExrError } from "./errors.js";
import type { ChannelChoice } from "./options.js";
import type { Rect, SampleArrays, SampleType } from "./types.js";

const LARGEST_INT = 2 ** 31 - 1;

/** The name of a value's class. Unlike `instanceof`, it holds for one from another frame. */
export function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export function refuse(what: string, value: unknown, allowed: string): never {
  const isPlain = typeof value === "number" || typeof value === "boolean" || value === undefined || value === null;
  const found =
    typeof value === "string"
      ? JSON.stringify(value.slice(0, 80))
      : isPlain
        ? String(value)
        : `of the type ${classOf(value)}`;
  throw new ExrError("argument", `${what} is ${found}, but must be ${allowed}`);
}

export function record(what: string, value: unknown): Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null
    ? (value as Record<string, unknown>)
    : refuse(what, value, "an object");
}

/** Refuses an option that would have no effect, such as a misspelt one. */
export function checkKeys(what: string, options: unknown, known: readonly string[]): void {
  const allowed = `an object with any of ${known.join(", ")}`;
  if (classOf(options) !== "Object") refuse(what, options, allowed);
  const unknown = Object.keys(options as object).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new ExrError("argument", `${what} has ${JSON.stringify(unknown)}, but must be ${allowed}`);
  }
}

export function integer(what: string, value: unknown, least = -LARGEST_INT, most = LARGEST_INT): number {
  const fits = typeof value === "number" && Number.isInteger(value) && value >= least && value <= most;
  return fits ? value : refuse(what, value, `a whole number from ${least} to ${most}`);
}

export function flag(what: string, value: unknown): boolean {
  return value === undefined || typeof value === "boolean" ? value === true : refuse(what, value, "true or false");
}

export function text(what: string, value: unknown): string {
  return typeof value === "string" ? value : refuse(what, value, "a string");
}

export function optional<T>(what: string, value: unknown, check: (what: string, value: unknown) => T): T | undefined {
  return value === undefined ? undefined : check(what, value);
}

export function oneOf<T extends string>(what: string, value: unknown, choices: readonly T[]): T {
  return choices.find((choice) => choice === value) ?? refuse(what, value, `one of ${choices.join(", ")}`);
}

export function names(what: string, value: unknown): string[] {
  const list: unknown = typeof value === "string" ? [value] : value;
  if (!Array.isArray(list) || list.length === 0) refuse(what, value, "a name, or a list of one or more");
  return Array.from(list, (name, index) => text(`${what}[${index}]`, name));
}

export function rect(what: string, value: unknown): Rect {
  const { x, y, width, height } = record(what, value);
  const [left, top] = [integer(`${what}.x`, x), integer(`${what}.y`, y)];
  return {
    x: left,
    y: top,
    width: integer(`${what}.width`, width, 1, LARGEST_INT - Math.max(left, 0)),
    height: integer(`${what}.height`, height, 1, LARGEST_INT - Math.max(top, 0)),
  };
}

/** Without channels, the list is empty. */
export function choice({ part, channels }: ChannelChoice): { part: number | string | undefined; channels: string[] } {
  return {
    part: part === undefined || typeof part === "string" ? part : integer("part", part, 0),
    channels: optional("channels", channels, names) ?? [],
  };
}

export const ARRAYS = { f16: Uint16Array, f32: Float32Array, u32: Uint32Array } as const;

const TYPES_OF_ARRAYS: Readonly<Record<string, SampleType>> = {
  Float32Array: "f32",
  Uint16Array: "f16",
  Float16Array: "f16",
  Uint32Array: "u32",
};

/** The type of an array's samples, and a view of them as one of `ARRAYS`. */
export function samples(what: string, value: unknown): { type: SampleType; view: SampleArrays[SampleType] } {
  const type = TYPES_OF_ARRAYS[classOf(value)];
  if (type === undefined) refuse(what, value, "a Float32Array, a Uint16Array of half floats or a Uint32Array");
  const { buffer, byteOffset, length } = value as Float32Array<ArrayBuffer>;
  return { type, view: length === 0 ? new ARRAYS[type]() : new ARRAYS[type](buffer, byteOffset, length) };
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}
