// The header of the part that is shown.

import type { AttributeValue, Part } from "exrkit";

import { byId, element } from "../dom.js";
import { counted, describeRect } from "../format.js";
import { state, watch } from "../state.js";

/** A manifest may take megabytes, and a header may have any number of attributes. */
const MOST_CHARACTERS = 2000;
const MOST_ATTRIBUTES = 2000;

function textOf(value: AttributeValue): string {
  if (value instanceof Uint8Array) return counted(value.length, "byte");
  const text = typeof value === "object" ? value.join(", ") : String(value);
  const rest = text.length - MOST_CHARACTERS;
  return rest > 0 ? `${text.slice(0, MOST_CHARACTERS)}… and ${counted(rest, "more character")}` : text;
}

function rowsOf(part: Part, index: number, parts: number): [string, string][] {
  const { tiles, channels } = part;
  const storage = (tiles ? `tiles of ${tiles.width} × ${tiles.height}` : "scan lines") + (part.isDeep ? ", deep" : "");
  const attributes = Object.entries(part.attributes);
  const rows: [string, string][] = [
    ["Part", `${index + 1} of ${parts}`],
    ["Data window", describeRect(part.dataWindow)],
    ["Display window", describeRect(part.displayWindow)],
    ["Channels", `${channels.length} of ${[...new Set(channels.map(({ type }) => type))].join(" and ")}`],
    ["Compression", `${part.compression}, ${storage}`],
    ["Colour space", part.colourSpace.name],
    ...attributes.slice(0, MOST_ATTRIBUTES).map(([name, { value }]): [string, string] => [name, textOf(value)]),
  ];
  const rest = attributes.length - MOST_ATTRIBUTES;
  return rest > 0 ? [...rows, ["…", counted(rest, "more attribute")]] : rows;
}

export function startAttributes(): void {
  watch(["contents", "scene"], () => {
    const { contents } = state;
    const pass = state.scene?.pass ?? contents?.mainPass;
    const rows = contents && pass ? rowsOf(pass.part, pass.picture.part, contents.parts.length) : [];
    byId("attributes").replaceChildren(
      ...rows.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]),
    );
  });
}
