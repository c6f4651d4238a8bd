// Work that takes a while, and what it has to tell the user.

import { messageOf } from "./format.js";
import { state, update } from "./state.js";

/** A badly damaged file has a warning for each chunk. */
const MOST_NOTES = 20;

export function note(...messages: string[]): void {
  const notes = [...new Set([...state.notes, ...messages.map(messageOf)])];
  if (notes.length > state.notes.length) update({ notes: notes.slice(-MOST_NOTES) });
}

/** The stage is busy until the job is done. If it fails, a note says why. */
export function startJob(job: () => Promise<void>): void {
  update({ jobs: state.jobs + 1 });
  void job()
    .catch((error: unknown) => {
      note(messageOf(error));
    })
    .finally(() => {
      update({ jobs: state.jobs - 1, progress: 0 });
    });
}

/** Gives the page a turn, in the middle of long work. */
export function pause(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}
