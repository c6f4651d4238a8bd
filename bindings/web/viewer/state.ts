// All that the viewer knows. Controls `update` it, and each part of the page will `watch` the fields that it shows.

import type { MatteObject, Part, Rect } from "exrkit";

import type { Image } from "./picture/image.js";
import type { Pass } from "./picture/passes.js";
import type { Point } from "./rect.js";
import type { Camera } from "./stage/camera.js";

/** A file in the list. */
export interface Entry {
  /** It changes if the file is opened again, with recovery. */
  readonly id: number;
  readonly name: string;
  readonly blob: Blob;
  readonly recover: boolean;
}

/** What the headers of a file say. */
export interface Contents {
  readonly entry: Entry;
  readonly parts: readonly Part[];
  readonly passes: readonly Pass[];
  readonly mainPass: Pass;
  /** The names of its Cryptomatte sets. */
  readonly sets: readonly string[];
}

/** What is on the stage. */
export interface Scene {
  readonly entry: Entry;
  readonly pass: Pass;
  readonly image: Image;
  /** If there is one, the difference from it is shown. */
  readonly reference: Image | undefined;
  readonly matte: Image | undefined;
}

export interface Failure {
  readonly entry: Entry;
  readonly message: string;
  readonly isDamage: boolean;
}

export const PLAIN_DISPLAY = {
  /** In stops. */
  exposure: 0,
  /** On top of the curve of sRGB, for light. */
  gamma: 1,
  hasToneCurve: false,
  hasFalseColour: false,
  hasCheckerboard: true,
  hasMarks: true,
  isMatteAlone: false,
};

export type Display = Readonly<typeof PLAIN_DISPLAY>;

export interface State extends Display {
  // What the user has asked for. All of it stays when they step to another file.
  entries: readonly Entry[];
  current?: Entry;
  /** The first of the files that were opened last. */
  opened?: Entry;
  reference?: Entry;
  /** Without one, each file shows its main picture. */
  wantedPass?: Pass;
  level: readonly [number, number];
  /** Which of red, green, blue and alpha is shown alone. */
  component?: number;
  /** Without one, the frame fits the stage. */
  camera?: Camera;
  crop?: Rect;
  isCropping: boolean;
  set?: string;
  /** Those in the pixel that was clicked, and the one whose matte is shown. */
  objects: readonly MatteObject[];
  object?: MatteObject;

  // What has come of it.
  contents?: Contents;
  scene?: Scene;
  failure?: Failure;
  /** How many jobs are under way, and how far the worker is with its own. */
  jobs: number;
  progress: number;
  notes: readonly string[];

  // In pixels of the screen.
  stageSize: { readonly width: number; readonly height: number };
  cursor?: Point;
}

const current: State = {
  ...PLAIN_DISPLAY,
  entries: [],
  level: [0, 0],
  isCropping: false,
  objects: [],
  jobs: 0,
  progress: 0,
  notes: [],
  stageSize: { width: 1, height: 1 },
};

export const state: Readonly<State> = current;

const watchers: { keys: readonly (keyof State)[]; react: () => void }[] = [];

/** Calls `react` now, and whenever one of these fields has changed. */
export function watch(keys: readonly (keyof State)[], react: () => void): void {
  watchers.push({ keys, react });
  react();
}

export function update(changes: Partial<State>): void {
  const changed = (Object.keys(changes) as (keyof State)[]).filter((key) => changes[key] !== current[key]);
  Object.assign(current, changes);
  for (const { keys, react } of watchers) {
    if (keys.some((key) => changed.includes(key))) react();
  }
}

export const DISPLAY_KEYS = Object.keys(PLAIN_DISPLAY) as (keyof Display)[];
