import {
  DataTextureLoader,
  FloatType,
  HalfFloatType,
  LinearFilter,
  LinearSRGBColorSpace,
  RedFormat,
  RGBAFormat,
  RGFormat,
} from "three";

import { refuse } from "./arguments.js";
import { ExrFile } from "./file.js";
import { reading } from "./modules.js";
import { sourceOf } from "./source.js";
import type { Part, Rect } from "./types.js";

type DataType = typeof HalfFloatType | typeof FloatType;
type OutputFormat = typeof RGBAFormat | typeof RGFormat | typeof RedFormat;

/** What `parse` gives, and the second argument of `onLoad`. */
export interface EXR {
  /** The values of the attributes. Windows, channels and chromaticities have the fields that three.js gives them. */
  header: Record<string, unknown>;
  width: number;
  height: number;
  data: Uint16Array | Float32Array;
  format: OutputFormat;
  colorSpace: typeof LinearSRGBColorSpace;
  type: DataType;
  minFilter: typeof LinearFilter;
  magFilter: typeof LinearFilter;
  generateMipmaps: boolean;
  flipY: boolean;
}

const CHANNELS_OF_FORMATS: Readonly<Record<number, number>> = { [RGBAFormat]: 4, [RGFormat]: 2, [RedFormat]: 1 };

// `parse` cannot wait, so importing does.
const decoders = await reading();

/** Stands in for the `EXRLoader` of three.js. Only the import changes. */
export class EXRLoader extends DataTextureLoader {
  type: DataType = HalfFloatType;
  outputFormat: OutputFormat = RGBAFormat;
  /** The index of a part. Without one, the main picture is taken from whichever part has it. */
  part: number | undefined;

  setDataType(type: DataType): this {
    this.type = type;
    return this;
  }

  setOutputFormat(format: OutputFormat): this {
    this.outputFormat = format;
    return this;
  }

  setPart(index: number): this {
    this.part = index;
    return this;
  }

  parse(buffer: ArrayBuffer): EXR {
    const { type, outputFormat, part } = this;
    if (![HalfFloatType, FloatType].includes(type)) refuse("the data type", type, "HalfFloatType or FloatType");
    const kept =
      CHANNELS_OF_FORMATS[outputFormat] ??
      refuse("the output format", outputFormat, "RGBAFormat, RGFormat or RedFormat");

    const file = new ExrFile(decoders, sourceOf(buffer, {}), {});
    const { width, height, data, channels } = file.read({
      part,
      type: type === FloatType ? "f32" : "f16",
      bottomUp: true,
    });
    return {
      header: headerOf(file.parts[part ?? file.mainPicture.part] as Part),
      width,
      height,
      data: firstChannels(data, channels.length, kept),
      format: outputFormat,
      colorSpace: LinearSRGBColorSpace,
      type,
      minFilter: LinearFilter,
      magFilter: LinearFilter,
      generateMipmaps: false,
      flipY: false,
    };
  }
}

function firstChannels(data: Uint16Array | Float32Array, count: number, kept: number): Uint16Array | Float32Array {
  if (kept === count) return data;
  const pixels = data.length / count;
  const fewer = data.slice(0, pixels * kept);
  for (let pixel = 0; pixel < pixels; pixel++) {
    for (let channel = 0; channel < kept; channel++)
      fewer[pixel * kept + channel] = data[pixel * count + channel] as number;
  }
  return fewer;
}

function headerOf(part: Part): Record<string, unknown> {
  const corners = ({ x, y, width, height }: Rect): object => ({
    xMin: x,
    yMin: y,
    xMax: x + width - 1,
    yMax: y + height - 1,
  });
  const attributes = Object.entries(part.attributes).map(([name, { type, value }]): [string, unknown] => {
    if (type !== "chromaticities" || !Array.isArray(value)) return [name, value];
    const [redX, redY, greenX, greenY, blueX, blueY, whiteX, whiteY] = value as number[];
    return [name, { redX, redY, greenX, greenY, blueX, blueY, whiteX, whiteY }];
  });
  return {
    ...Object.fromEntries(attributes),
    channels: part.channels.map(({ name, type, sampling: [xSampling, ySampling] }) => {
      return { name, pixelType: ["u32", "f16", "f32"].indexOf(type), xSampling, ySampling };
    }),
    compression: `${part.compression === "none" ? "NO" : part.compression.toUpperCase()}_COMPRESSION`,
    dataWindow: corners(part.dataWindow),
    displayWindow: corners(part.displayWindow),
  };
}
