// Attributes as values of JavaScript, and back. Numbers travel as the library prints and parses them.

import { classOf, record, refuse, text } from "./arguments.js";
import { ExrError } from "./errors.js";
import type { FoundAttribute, Setting } from "./native.js";
import type { Attribute, AttributeValue } from "./types.js";

/** These say how the pixels are stored. They are fields of a `Part`, and follow from the arguments of `write`. */
const LAYOUT = [
  "channels",
  "compression",
  "dataWindow",
  "displayWindow",
  "tiles",
  "type",
  "lineOrder",
  "chunkCount",
  "version",
];

const NUMBER = /^(int|float|double)$/;
const NUMBERS = /^(v[23][ifd]|box2[if]|m(33|44)[fd]|chromaticities|keycode|floatvector)$/;

export function attributesOf(found: readonly FoundAttribute[]): Record<string, Attribute> {
  // A file may call an attribute `__proto__` or `toString`.
  const attributes = Object.create(null) as Record<string, Attribute>;
  for (const each of found) {
    if (!LAYOUT.includes(each.name)) attributes[each.name] = { type: each.type, value: valueOf(each) };
  }
  return attributes;
}

function valueOf({ type, content }: FoundAttribute): AttributeValue {
  if (typeof content !== "string") return content;
  const number = (printed: string): number => Number(printed.replace("inf", "Infinity"));
  if (NUMBER.test(type)) return number(content);
  if (NUMBERS.test(type)) return content === "" ? [] : content.split(", ").map(number);
  return content;
}

export function settingsOf(attributes: unknown): Setting[] {
  if (classOf(attributes) !== "Object") refuse("attributes", attributes, "a plain object");
  return Object.entries(attributes as Record<string, unknown>).map(([name, given]) => {
    const what = `the attribute ${JSON.stringify(name)}`;
    if (LAYOUT.includes(name)) {
      throw new ExrError("argument", `${what} follows from the pixels and the other options; leave it out`);
    }
    if (given === null) return { name, type: "", isGuessed: false };
    const isGuessed = classOf(given) !== "Object";
    const value = isGuessed ? given : record(what, given).value;
    const type = isGuessed ? guessType(what, value) : text(`the type of ${what}`, record(what, given).type);
    return { name, type, isGuessed, ...contentOf(what, type, value) };
  });
}

function contentOf(what: string, type: string, value: unknown): Pick<Setting, "text" | "texts" | "bytes"> {
  if (typeof value === "string" || typeof value === "number") return { text: String(value) };
  if (classOf(value) === "Uint8Array") return { bytes: value as Uint8Array };
  if (type === "stringvector" && isListOf("string", value)) return { texts: value as string[] };
  if (isListOf("number", value)) return { text: value.join(",") };
  return refuse(what, value, "a string, a number, a list of either, or a Uint8Array");
}

function isListOf(type: "string" | "number", value: unknown): value is unknown[] {
  return Array.isArray(value) && value.every((item) => typeof item === type);
}

function guessType(what: string, value: unknown): string {
  if (typeof value === "string") return "string";
  if (typeof value === "number") return { i: "int", f: "float", d: "double" }[narrowest([value])];
  if (isListOf("string", value)) return "stringvector";
  if (!isListOf("number", value)) {
    refuse(what, value, "a string, a number or a list of either, or come with its type as { type, value }");
  }
  const numbers = value as number[];
  const letter = narrowest(numbers);
  if (value.length === 2 || value.length === 3) return `v${value.length}${letter}`;
  const side = Math.sqrt(value.length);
  // Floats would make other integers of large ones.
  const fitsFloats = numbers.every((number) => !Number.isInteger(number) || Math.fround(number) === number);
  if (side === 3 || side === 4) return `m${side}${side}${letter === "d" || !fitsFloats ? "d" : "f"}`;
  return fitsFloats ? "floatvector" : refuse(what, value, "a list of numbers that floats of 32 bits hold");
}

/** Whether integers, floats or only doubles give these numbers back. A float gives 0.1 back, but not 1 / 3. */
function narrowest(numbers: readonly number[]): "i" | "f" | "d" {
  const DIGITS_OF_A_FLOAT = 7;
  const isSingle = (number: number): boolean =>
    Object.is(Math.fround(number), number) || Number(Math.fround(number).toPrecision(DIGITS_OF_A_FLOAT)) === number;
  if (numbers.every((number) => (number | 0) === number)) return "i";
  return numbers.every(isSingle) ? "f" : "d";
}
