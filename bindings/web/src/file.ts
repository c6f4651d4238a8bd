import { checkKeys, choice, classOf, integer, names, optional, record, rect, refuse, text } from "./arguments.js";
import { attributesOf } from "./attributes.js";
import { ExrError } from "./errors.js";
import { editing, type Module, reading } from "./modules.js";
import type { Call, Choice, Reading, Source } from "./native.js";
import type {
  CallOptions,
  ChannelChoice,
  JobOptions,
  MatteOptions,
  OpenOptions,
  ReadOptions,
  RewriteOptions,
} from "./options.js";
import { read } from "./read.js";
import { sourceOf } from "./source.js";
import type { MatteObject, Part, Picture, Pixels, Rect, SampleType } from "./types.js";
import { storageOf, WRITE_KEYS } from "./write.js";

/**
 * Reads the headers of a file. The first call fetches the decoders.
 *
 * ```js
 * const file = await open(await (await fetch("sky.exr")).arrayBuffer());
 * const { width, height, data } = file.read({ type: "f16" });
 * ```
 *
 * The bytes are not copied, so leave them as they are while the file is in use. There is nothing to close.
 */
export async function open(
  bytes: ArrayBufferLike | ArrayBufferView | Blob,
  options: OpenOptions = {},
): Promise<ExrFile> {
  const isBlob = ["Blob", "File"].includes(classOf(bytes));
  const source = sourceOf(isBlob ? await (bytes as Blob).arrayBuffer() : bytes, options);
  return new ExrFile(await reading(), source, options);
}

/** An open file. The methods that return a promise fetch the second module on their first call. */
export class ExrFile {
  /** There is at least one. */
  readonly parts: readonly [Part, ...Part[]];
  /** One for each group of channels in each part, and for each channel that those do not show in colour. */
  readonly pictures: readonly Picture[];
  /** The main one of those: the beauty of a render, in its default view. */
  readonly mainPicture: Picture;

  readonly #reading: Module<Reading>;
  readonly #source: Source;
  readonly #onWarning: CallOptions["onWarning"];

  /** @internal */
  constructor(module: Module<Reading>, source: Source, { onWarning }: CallOptions) {
    this.#reading = module;
    this.#source = source;
    this.#onWarning = onWarning;
    const { parts, pictures, mainPicture } = this.#run(module, {}, (native, call) => native.describe(source, call));
    this.parts = parts.map((part) => ({ ...part, attributes: attributesOf(part.attributes) })) as [Part, ...Part[]];
    this.pictures = pictures;
    this.mainPicture = pictures[mainPicture] as Picture;
  }

  /**
   * Decodes the main picture as RGBA, or other channels. Values are as stored: no colour is converted.
   *
   * ```js
   * const normals = file.read({ channels: "ViewLayer.Normal" });
   * const corner = file.read({ region: { x: 0, y: 0, width: 64, height: 64 }, out: new Uint16Array(64 * 64 * 4) });
   * ```
   */
  read<Type extends SampleType = "f32">(options?: ReadOptions<Type> & { out?: undefined }): Pixels<Type>;
  read<Out extends NonNullable<ReadOptions["out"]>>(
    options: ReadOptions & { out: Out },
  ): Omit<Pixels, "data"> & { readonly data: Out };
  read<Type extends SampleType>(options: ReadOptions<Type>): Pixels<Type>;
  read(options: ReadOptions = {}): Pixels {
    return read(
      options,
      (picture) => this.#indexOf(picture ?? this.mainPicture),
      (query) => {
        this.#run(this.#reading, options, (native, call) => {
          native.read(this.#source, query, call);
        });
      },
    );
  }

  /**
   * The values to show as black and as white. For data and vectors, that is their range less a few strays and any
   * background, and finding it decodes them. For light and ids it is 0 to 1.
   */
  shownRange(picture: Picture, options: CallOptions = {}): [low: number, high: number] {
    checkKeys("the options of shownRange", options, ["onWarning"]);
    const index = this.#indexOf(picture);
    return this.#run(this.#reading, options, (native, call) => native.shownRange(this.#source, index, call));
  }

  /** The smallest rectangle around all that is not zero in some channels, or in all. It suits `rewrite` as a crop. */
  async nonzeroBounds(options: ChannelChoice & CallOptions = {}): Promise<Rect | undefined> {
    checkKeys("the options of nonzeroBounds", options, ["part", "channels", "onWarning"]);
    const chosen = choice(options);
    return this.#run(await editing(), options, (native, call) => native.nonzeroBounds(this.#source, chosen, call));
  }

  /** The objects that Cryptomatte finds in a pixel: set by set and view by view, from the one that covers most. */
  async objectsAt(x: number, y: number, options: Omit<MatteOptions, "view"> = {}): Promise<MatteObject[]> {
    checkKeys("the options of objectsAt", options, ["cryptomatte", "onWarning"]);
    const set = optional("cryptomatte", options.cryptomatte, text);
    const [column, row] = [integer("x", x), integer("y", y)];
    return this.#run(await editing(), options, (native, call) =>
      native.objectsAt(this.#source, set, column, row, call),
    );
  }

  /**
   * How much of each pixel some objects cover, from 0 to 1. They are names, in which `*` and `?` are wildcards, or one
   * that `objectsAt` has found, which has its own set and view.
   */
  async matte(objects: string | readonly string[] | MatteObject, options: MatteOptions = {}): Promise<Pixels<"f32">> {
    checkKeys("the options of matte", options, ["cryptomatte", "view", "onWarning"]);
    const found = classOf(objects) === "Object" ? (objects as MatteObject) : undefined;
    const wanted = found ? [] : names("objects", objects);
    const ids = Uint32Array.from(found ? [integer("objects.id", found.id, 0, 2 ** 32 - 1)] : []);
    const set = found
      ? text("objects.cryptomatte", found.cryptomatte)
      : optional("cryptomatte", options.cryptomatte, text);
    const view = optional("view", options.view ?? found?.view, text);
    const matte = this.#run(await editing(), options, (native, call) =>
      native.matte(this.#source, set, wanted, ids, view, call),
    );
    return { ...matte.rect, channels: ["A"], data: matte.data, bottomUp: false };
  }

  /**
   * Makes a new file from this one, and keeps all that is not asked to change: types, attributes, levels, deep samples.
   * A crop drops smaller levels and the attributes that it makes untrue, with a warning.
   *
   * ```js
   * const crop = await file.nonzeroBounds({ channels: "@alpha" });
   * const bytes = await file.rewrite({ crop, channels: "ViewLayer.Combined", compression: "dwaa" });
   * ```
   */
  async rewrite(options: RewriteOptions = {}): Promise<Uint8Array<ArrayBuffer>> {
    checkKeys("the options of rewrite", options, ["channels", "parts", "crop", ...WRITE_KEYS]);
    const choices = choicesOf(options);
    const crop = optional("crop", options.crop, rect);
    const storage = storageOf(options);
    return this.#run(await editing(), options, (native, call) =>
      native.rewrite(this.#source, choices, crop, storage, call),
    );
  }

  #run<Functions, Result>(
    module: Module<Functions>,
    options: JobOptions,
    job: (native: Functions, call: Call) => Result,
  ): Result {
    return module.run({ onProgress: options.onProgress, onWarning: options.onWarning ?? this.#onWarning }, job);
  }

  /** A copy of a picture counts too, such as one that has come from a worker. */
  #indexOf(picture: unknown): number {
    const key = ({ part, channels }: Partial<Picture>): string => JSON.stringify([part, channels]);
    const wanted = typeof picture === "object" && picture !== null ? key(picture) : undefined;
    const index = this.pictures.findIndex((own) => key(own) === wanted);
    return index >= 0 ? index : refuse("picture", picture, "one of the file's pictures");
  }
}

function choicesOf({ parts, channels }: RewriteOptions): Choice[] {
  if (parts === undefined) return [choice({ channels })];
  if (channels !== undefined) throw new ExrError("argument", "with parts, give the channels of each part");
  const list: unknown = parts;
  if (!Array.isArray(list) || list.length === 0) refuse("parts", parts, "a list of one or more { part, channels }");
  return parts.map((each, index) => {
    checkKeys(`parts[${index}]`, each, ["part", "channels"]);
    if (record("parts", each).part === undefined) refuse(`parts[${index}].part`, undefined, "an index or a name");
    return choice(each);
  });
}
