import type { Attribute, AttributeValue, Picture, Rect, SampleArrays, SampleType } from "./types.js";

/** Bounds on what a file may ask for. Sizes of work count for each call. `Infinity` lifts one. */
export interface Limits {
  /** The bytes of pixels that a call gives or holds. The default is 1 GiB, and the most is 4 GiB. */
  memory: number;
  /** The pixels that are decoded, counted once for every 16 bytes of their channels. The default is 2²⁹. */
  pixels: number;
  /** The width and the height of a part or a region. The default is 65,536. */
  dimension: number;
  /** The parts in a file. The default is 1,024. */
  parts: number;
  /** The channels in a part. The default is 4,096. */
  channels: number;
  /** The deep samples that are read at once. The default is 2²⁶. */
  deepSamples: number;
  /** The bytes in all headers together. The default is 16 MiB. */
  headerBytes: number;
  /** The bytes in one attribute. The default is 16 MiB. */
  attributeBytes: number;
  /** The bytes that `rewrite` makes. The default is 1 GiB. */
  outputBytes: number;
}

export interface CallOptions {
  /** Is told what a user should know though the call succeeds. The default is that of `open`, or `console.warn`. */
  onWarning?: ((message: string) => void) | undefined;
}

export interface JobOptions extends CallOptions {
  /** Is told the fraction that is done, from 0 to 1. To cancel the call, throw. */
  onProgress?: ((fraction: number) => void) | undefined;
}

export interface OpenOptions extends CallOptions {
  /** Whether a missing or corrupt chunk gives zeros and a warning instead of an error. */
  recover?: boolean | undefined;
  limits?: Partial<Limits> | undefined;
}

/** Some channels of a file, or of one of its parts. */
export interface ChannelChoice {
  /** The index or the name of a part. */
  part?: number | string | undefined;
  /** Names of channels or their groups, patterns such as `"*.Z"`, or roles such as `"@alpha"`. */
  channels?: string | readonly string[] | undefined;
}

export interface ReadOptions<Type extends SampleType = SampleType> extends ChannelChoice, JobOptions {
  /** Also the names of passes, and `"RGB"` or `"RGBA"` for the main picture. Without any, it is `"RGBA"`. */
  channels?: string | readonly string[] | undefined;
  /** One of the file's pictures, as RGBA, instead of `part` and `channels`. */
  picture?: Picture | undefined;
  /** A rectangle instead of the data window. Pixels outside that are zero. */
  region?: Rect | undefined;
  /** How often the size is halved, in a mip map; or the width and the height, in a rip map. */
  level?: number | readonly [number, number] | undefined;
  /** The default is that of `out`, or `"f32"`. As `"f16"`, floats beyond ±65504 become that, infinite ones too. */
  type?: Type | undefined;
  /** Whether the bottom row comes first, as WebGL has it. */
  bottomUp?: boolean | undefined;
  /** An array to fill, with just as many samples as there are. */
  out?: SampleArrays[Type] | undefined;
}

export interface MatteOptions extends CallOptions {
  /** The name of a set, or the end of it. By default it is the first that lists all the names. */
  cryptomatte?: string | undefined;
  /** By default it is the file's default view. */
  view?: string | undefined;
}

export interface WriteOptions extends JobOptions {
  /** A codec, perhaps with a level: `"piz"`, `"dwaa:90"`. The default is `"zip"`; `rewrite` keeps each part's. */
  compression?: string | undefined;
  /** The type to store floats in, if not their own. Ids keep theirs. */
  type?: "f16" | "f32" | undefined;
  /** Whether floats that are too large for `"f16"` become ±65504 instead of infinite. */
  clamp?: boolean | undefined;
  /** The frame that is shown, if that is not just the pixels. */
  displayWindow?: Rect | undefined;
  /** A value without a type gets the standard's for its name, or else the one that it looks like. `null` removes one. */
  attributes?: Readonly<Record<string, Attribute | AttributeValue | null>> | undefined;
}

export interface RewriteOptions extends WriteOptions {
  /** The channels to keep. A part that has none of them is left out. */
  channels?: string | readonly string[] | undefined;
  /** Instead of that, the parts to keep, in order, each with all its channels or some. */
  parts?: readonly (ChannelChoice & { part: number | string })[] | undefined;
  /** Each part keeps what it has of this rectangle, which must be something. The display window stays. */
  crop?: Rect | undefined;
}

/** What `write` takes. The `Pixels` of `read` are such, and so is the data of a floating-point texture. */
export interface NewPixels {
  readonly width: number;
  readonly height: number;
  /** Pixel after pixel, each with all its channels. A `Uint16Array` holds the bits of half floats. */
  readonly data: SampleArrays[SampleType];
  /** By default, one to four channels are `Y`, `Y A`, `R G B` and `R G B A`. */
  readonly channels?: readonly string[] | undefined;
  /** Where the top left pixel lies. The default is 0. */
  readonly x?: number | undefined;
  readonly y?: number | undefined;
  readonly bottomUp?: boolean | undefined;
}
