// Brings the stage in line with what the user has asked for.
//
// One scene is loaded at a time. Whoever steps through ten files while the first is decoded gets the tenth next.

import type { Rect } from "exrkit";

import { messageOf } from "./format.js";
import { note, startJob } from "./jobs.js";
import type { Image } from "./picture/image.js";
import { counterpart, type Pass, passesOf } from "./picture/passes.js";
import { isSame } from "./rect.js";
import { type Contents, type Entry, type Scene, type State, state, update, watch } from "./state.js";
import { type Answer, ask, FileError } from "./worker/ask.js";

/** Images are kept up to this size, so that flipping between files and passes is instant. */
const MOST_KEPT_BYTES = 512 * 2 ** 20;

const WISHES = ["current", "reference", "wantedPass", "level", "object"] as const;
type Wishes = Pick<State, (typeof WISHES)[number]>;

const described = new WeakMap<Entry, Answer<Contents>>();

/** The one that was used last comes last. */
const kept = new Map<string, Answer<Image> & { entry: Entry }>();

/** Loads one scene, and gathers its warnings. */
class Loading {
  readonly warnings: string[] = [];

  constructor(private readonly wishes: Wishes) {}

  async contents(entry: Entry): Promise<Contents> {
    const answer = described.get(entry) ?? (await describe(entry));
    described.set(entry, answer);
    this.warnings.push(...answer.warnings);
    return answer.result;
  }

  async scene({ entry, passes, mainPass, sets }: Contents): Promise<Scene> {
    const { wantedPass, level, object } = this.wishes;
    const pass =
      (wantedPass && (passes.includes(wantedPass) ? wantedPass : counterpart(wantedPass, passes))) ?? mainPass;
    const image = await this.#pass(entry, pass, windowOf(pass, level) ? level : [0, 0]);
    const isFullLevel = isSame(image, pass.part.dataWindow);
    const matteOf = object && { ...object, view: pass.view };
    const matte =
      matteOf && isFullLevel && sets.includes(matteOf.cryptomatte)
        ? await this.#image(entry, [matteOf.cryptomatte, matteOf.id, matteOf.view], () => ask(entry, "matte", matteOf))
        : undefined;
    return {
      entry,
      pass,
      image,
      matte,
      reference: await this.#reference(entry, pass, pass === mainPass, isFullLevel ? [0, 0] : level),
    };
  }

  async #reference(
    shown: Entry,
    pass: Pass,
    isMain: boolean,
    level: readonly [number, number],
  ): Promise<Image | undefined> {
    const { reference } = this.wishes;
    if (!reference || reference === shown) return undefined;
    const { passes, mainPass } = await this.contents(reference);
    const other = counterpart(pass, passes) ?? (isMain ? mainPass : undefined);
    if (other && windowOf(other, level)) return this.#pass(reference, other, level);
    this.warnings.push(`${reference.name} lacks this pass or level, so there is no difference to show`);
    return undefined;
  }

  #pass(entry: Entry, { picture }: Pass, level: readonly [number, number]): Promise<Image> {
    return this.#image(entry, [picture, level], () => ask(entry, "decode", picture, level));
  }

  async #image(entry: Entry, what: unknown, make: () => Promise<Answer<Image>>): Promise<Image> {
    const key = JSON.stringify([entry.id, what]);
    const answer = kept.get(key) ?? { ...(await make()), entry };
    kept.delete(key);
    kept.set(key, answer);
    this.warnings.push(...answer.warnings);
    return answer.result;
  }
}

async function describe(entry: Entry): Promise<Answer<Contents>> {
  const { result, warnings } = await ask(entry, "describe");
  const { parts, pictures, main } = result;
  const passes = passesOf(parts, pictures);
  // A picture that has been split is not among them.
  const mainIndex = passes.findIndex(({ picture }) => picture === pictures[main]);
  const mainPass = passes[Math.max(mainIndex, 0)] as Pass;
  const sets = new Set(parts.flatMap((part) => part.channels.flatMap((channel) => channel.cryptomatte ?? [])));
  return { result: { entry, parts, passes, mainPass, sets: [...sets] }, warnings };
}

function windowOf({ part }: Pass, [across, down]: readonly [number, number]): Rect | undefined {
  return part.levels.find(({ level }) => level[0] === across && level[1] === down)?.dataWindow;
}

/** Forgets the images of closed files, and the oldest of those beyond the budget. */
function trim(): void {
  let bytes = 0;
  for (const [key, { entry, result }] of [...kept].reverse()) {
    const isOpen = state.entries.includes(entry);
    if (!isOpen || bytes > MOST_KEPT_BYTES) kept.delete(key);
    if (isOpen) bytes += result.data.byteLength;
  }
}

async function load(wishes: Wishes): Promise<Pick<State, "contents" | "scene" | "failure"> & { warnings: string[] }> {
  const loading = new Loading(wishes);
  const nothing = { contents: undefined, scene: undefined, failure: undefined, warnings: loading.warnings };
  if (!wishes.current) return nothing;
  let contents;
  try {
    contents = await loading.contents(wishes.current);
    return { ...nothing, contents, scene: await loading.scene(contents) };
  } catch (error) {
    const { entry, isDamage } = error instanceof FileError ? error : { entry: wishes.current, isDamage: false };
    return { ...nothing, contents, failure: { entry, isDamage, message: messageOf(error) } };
  }
}

export function startLoader(): void {
  let isLoading = false;
  watch(WISHES, () => {
    if (isLoading) return;
    isLoading = true;
    startJob(async () => {
      let wishes: Wishes;
      try {
        do {
          wishes = { ...state };
          const { warnings, ...loaded } = await load(wishes);
          trim();
          update({ notes: [] });
          update(loaded);
          note(...warnings);
        } while (WISHES.some((key) => wishes[key] !== state[key]));
      } finally {
        isLoading = false;
      }
    });
  });
}
