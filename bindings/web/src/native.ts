// The functions of the two WebAssembly modules, which `native/src` defines, and what they take.

import type { MatteObject, Part, Picture, Rect, SampleArrays, SampleType } from "./types.js";

/** What wasm-bindgen generates for one instance of a module. */
export type Glue<Functions> = Functions & {
  initSync(options: { module: WebAssembly.Module }): { memory: WebAssembly.Memory };
};

export interface Reading {
  describe(file: Source, call: Call): Description;
  read(file: Source, query: Query, call: Call): void;
  shownRange(file: Source, picture: number, call: Call): [number, number];
}

export interface Editing {
  write(
    rect: Rect,
    channels: string[],
    data: SampleArrays[SampleType],
    bottomUp: boolean,
    storage: Storage,
    call: Call,
  ): Uint8Array<ArrayBuffer>;
  rewrite(
    file: Source,
    choices: Choice[],
    crop: Rect | undefined,
    storage: Storage,
    call: Call,
  ): Uint8Array<ArrayBuffer>;
  nonzeroBounds(file: Source, choice: Choice, call: Call): Rect | undefined;
  objectsAt(file: Source, set: string | undefined, x: number, y: number, call: Call): MatteObject[];
  matte(
    file: Source,
    set: string | undefined,
    names: string[],
    ids: Uint32Array,
    view: string | undefined,
    call: Call,
  ): { rect: Rect; data: Float32Array };
}

export interface Source {
  bytes: Uint8Array;
  recover: boolean;
  limit(name: string): number;
}

export interface Call {
  progress(fraction: number): void;
  warn(message: string): void;
}

export interface FoundAttribute {
  name: string;
  type: string;
  /** How the value prints, unless it is a list of strings or has no such form. */
  content: string | string[] | Uint8Array;
}

export interface Description {
  parts: (Omit<Part, "attributes"> & { attributes: FoundAttribute[] })[];
  pictures: Picture[];
  mainPicture: number;
}

export interface Choice {
  part: number | string | undefined;
  channels: string[];
}

export interface Query extends Choice {
  picture: number | undefined;
  region: Rect | undefined;
  levelX: number;
  levelY: number;
  type: SampleType;
  bottomUp: boolean;
  /** Is called once the size is known to be within the limits. It returns the bytes to fill. */
  target(rect: Rect, channels: string[]): Uint8Array;
}

export interface Setting {
  name: string;
  type: string;
  isGuessed: boolean;
  text?: string;
  texts?: readonly string[];
  bytes?: Uint8Array;
}

export interface Storage {
  compression: string | undefined;
  level: number | undefined;
  type: SampleType | undefined;
  clamp: boolean;
  displayWindow: Rect | undefined;
  attributes: Setting[];
}
