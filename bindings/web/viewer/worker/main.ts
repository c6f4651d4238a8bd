// The worker, which is the only user of the package. The page calls its jobs through `ask`.

import {
  type ChannelChoice,
  ExrError,
  type ExrFile,
  type JobOptions,
  type MatteObject,
  open,
  type Part,
  type Picture,
  type Pixels,
  type Rect,
  type RewriteOptions,
} from "exrkit";

import { type Image, imageOf } from "../picture/image.js";
import { keyOf, sampleTypeOf } from "../picture/passes.js";
import type { Entry } from "../state.js";

/** Enough for the file that is shown and the one that it is compared with. Others are read again when needed. */
const MOST_OPEN_FILES = 2;

const jobs = {
  describe: ({
    parts,
    pictures,
    mainPicture,
  }: ExrFile): { parts: readonly Part[]; pictures: readonly Picture[]; main: number } => {
    return { parts, pictures, main: pictures.indexOf(mainPicture) };
  },

  decode: (file: ExrFile, options: JobOptions, picture: Picture, level: readonly [number, number]): Image => {
    const type = sampleTypeOf(file.parts[picture.part] as Part, picture);
    const { part, name } = picture;
    // The page makes pictures of its own, of single channels.
    if (!file.pictures.map(keyOf).includes(keyOf(picture))) {
      return imageOf(file.read({ ...options, part, channels: [name, name, name, name], level, type }), [0, 1]);
    }
    const range = file.shownRange(picture, { onWarning: options.onWarning });
    return imageOf(file.read({ ...options, picture, level, type }), range);
  },

  objectsAt: (
    file: ExrFile,
    { onWarning }: JobOptions,
    x: number,
    y: number,
    cryptomatte: string,
  ): Promise<MatteObject[]> => {
    return file.objectsAt(x, y, { cryptomatte, onWarning });
  },

  matte: async (file: ExrFile, { onWarning }: JobOptions, object: MatteObject): Promise<Image> => {
    return imageOf(await file.matte(object, { onWarning }), [0, 1]);
  },

  bounds: (file: ExrFile, { onWarning }: JobOptions, choice: ChannelChoice): Promise<Rect | undefined> => {
    return file.nonzeroBounds({ ...choice, onWarning });
  },

  rewrite: async (file: ExrFile, options: JobOptions, changes: RewriteOptions): Promise<Blob> => {
    return new Blob([await file.rewrite({ ...changes, ...options })], { type: "image/x-exr" });
  },
};

export type Jobs = typeof jobs;

export interface Request {
  entry: Entry;
  job: keyof Jobs;
  args: unknown[];
}

export type Reply =
  { progress: number } | { result: unknown; warnings: string[] } | { error: string; isDamage: boolean };

/** The one that was used last comes last. */
let opened: { id: number; file: ExrFile; warnings: string[] }[] = [];

async function fileOf({ id, blob, recover }: Entry): Promise<{ file: ExrFile; warnings: string[] }> {
  let found = opened.find((each) => each.id === id);
  if (!found) {
    const warnings: string[] = [];
    found = { id, warnings, file: await open(blob, { recover, onWarning: (warning) => warnings.push(warning) }) };
  }
  opened = [...opened.filter((each) => each.id !== id), found].slice(-MOST_OPEN_FILES);
  return found;
}

async function serve({ entry, job, args }: Request, port: MessagePort): Promise<void> {
  const reply = (message: Reply, transfer: Transferable[] = []): void => {
    port.postMessage(message, transfer);
  };
  try {
    const { file, warnings: ofOpening } = await fileOf(entry);
    const warnings = job === "describe" ? ofOpening : [];
    const options: JobOptions = {
      onWarning: (warning) => warnings.push(warning),
      onProgress: (progress) => {
        reply({ progress });
      },
    };
    const result: unknown = await (jobs[job] as (...all: unknown[]) => unknown)(file, options, ...args);
    const samples = (result as Partial<Pixels> | undefined)?.data;
    reply({ result, warnings }, samples ? [samples.buffer] : []);
  } catch (error) {
    // Recovery needs the headers.
    const isDamage = error instanceof ExrError && error.kind === "invalid" && job !== "describe";
    reply({ error: error instanceof Error ? error.message : String(error), isDamage });
  }
}

onmessage = ({ data, ports: [port] }: MessageEvent<Request>): void => {
  if (port) void serve(data, port);
};
