/** A rectangle in a file's pixel space. `x` grows rightwards and `y` downwards, and both may be negative. */
export interface Rect {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** The array that holds samples of each type. Half floats are their bits, as WebGL and WebGPU take them. */
export interface SampleArrays {
  f16: Uint16Array;
  f32: Float32Array;
  u32: Uint32Array;
}

export type SampleType = keyof SampleArrays;

/** Samples, pixel after pixel and each with all its channels, and the rectangle that they cover. */
export interface Pixels<Type extends SampleType = SampleType> extends Rect {
  /** Their names in the file. Those of a picture are `R G B A`, whatever they come from. */
  readonly channels: readonly string[];
  readonly data: SampleArrays[Type];
  /** Whether `data` starts with the bottom row. */
  readonly bottomUp: boolean;
}

/** What the samples of a channel are. `coverage` is Cryptomatte's. */
export type Role = "colour" | "alpha" | "depth" | "vector" | "id" | "coverage" | "data";

/** One value of each pixel of a part, such as red or depth. */
export interface Channel {
  readonly name: string;
  readonly type: SampleType;
  readonly role: Role;
  /** In stereo, a name such as `left`. */
  readonly view: string | undefined;
  /** It has a sample in every so many columns and rows. `read` repeats them. */
  readonly sampling: readonly [number, number];
  /** The name of the Cryptomatte set that it belongs to. */
  readonly cryptomatte: string | undefined;
}

/** What it takes to show the colours of a part. */
export interface ColourSpace {
  /** Such as `lin_rec709_scene`, or else its chromaticities. */
  readonly name: string;
  /** How values relate to amounts of light. A number is a gamma: light is the value to that power. */
  readonly curve: "linear" | "srgb" | "unknown" | number;
  /** The rows of the matrix from its linear colours to those of Rec. 709 and sRGB, if its primaries are known. */
  readonly toRec709: readonly (readonly number[])[] | undefined;
}

/**
 * Vectors, boxes and matrices are flat lists of numbers, in the order of the file. Time codes, ratios and
 * choices are text, such as `01:00:00:00`, `24000/1001` and `latlong`. Any other type is its bytes in the file.
 */
export type AttributeValue = number | string | readonly number[] | readonly string[] | Uint8Array;

export interface Attribute {
  /** The type's name in the file, such as `float` or `v2i`. */
  readonly type: string;
  readonly value: AttributeValue;
}

/** One of the images in a file, with its own channels, size and codec. */
export interface Part {
  readonly name: string | undefined;
  /** The pixels that are stored. */
  readonly dataWindow: Rect;
  /** The frame that is shown. */
  readonly displayWindow: Rect;
  /** Sorted by name, as in the file, so RGBA is `A B G R`. */
  readonly channels: readonly Channel[];
  readonly compression: string;
  /** The size of its tiles, unless it is stored as scan lines. */
  readonly tiles: { readonly width: number; readonly height: number } | undefined;
  /** Its resolutions, the full one first. `level` says how often the width and the height are halved. */
  readonly levels: readonly { readonly level: readonly [number, number]; readonly dataWindow: Rect }[];
  /** Whether a pixel holds any number of samples. `read` flattens them. */
  readonly isDeep: boolean;
  readonly colourSpace: ColourSpace;
  /** All attributes but those that say how the pixels are stored. */
  readonly attributes: Readonly<Record<string, Attribute>>;
}

/** `data` is one channel, such as depth. `luminance-chroma` is read as colour. */
export type PictureKind = "colour" | "luminance-chroma" | "grey" | "vector" | "data" | "ids";

/** Channels of one part that are looked at together, such as a render pass. */
export interface Picture {
  /** That of its group of channels, its lone channel or its part. A plain image has the empty name. */
  readonly name: string;
  /** The index of its part. */
  readonly part: number;
  readonly kind: PictureKind;
  /** The sources of red, green, blue and alpha. A missing colour reads as 0, and a missing alpha as 1. */
  readonly channels: readonly (string | undefined)[];
}

/** An object that Cryptomatte finds in a pixel. */
export interface MatteObject {
  /** Its name, if the file lists it. */
  readonly name: string | undefined;
  /** The bits of its id. */
  readonly id: number;
  /** How much of the pixel it covers, from 0 to 1. */
  readonly coverage: number;
  /** The name of its set. */
  readonly cryptomatte: string;
  readonly view: string | undefined;
}
