// The page's side of the worker.

import { type Entry, update } from "../state.js";
import type { Jobs, Reply, Request } from "./main.js";

const worker = new Worker(new URL("./main.ts", import.meta.url), { type: "module" });

const stopped = new Promise<never>((_, reject) => {
  worker.onerror = () => {
    reject(new Error("the decoder cannot be started; reload the page"));
  };
});

export class FileError extends Error {
  constructor(
    message: string,
    readonly entry: Entry,
    readonly isDamage: boolean,
  ) {
    super(message);
  }
}

export interface Answer<Result> {
  result: Result;
  warnings: string[];
}

/** The first two are the worker's to give: the open file, and the callbacks. */
type Arguments<Job extends keyof Jobs> = Parameters<Jobs[Job]> extends [unknown, unknown, ...infer Rest] ? Rest : [];
type Result<Job extends keyof Jobs> = Awaited<ReturnType<Jobs[Job]>>;

export function ask<Job extends keyof Jobs>(
  entry: Entry,
  job: Job,
  ...args: Arguments<Job>
): Promise<Answer<Result<Job>>> {
  return new Promise((resolve, reject) => {
    const { port1: replies, port2: theirs } = new MessageChannel();
    replies.onmessage = ({ data: reply }: MessageEvent<Reply>) => {
      if ("progress" in reply) {
        update(reply);
        return;
      }
      replies.close();
      if ("error" in reply) reject(new FileError(reply.error, entry, reply.isDamage));
      else resolve(reply as Answer<Result<Job>>);
    };
    stopped.catch(reject);
    worker.postMessage({ entry, job, args } satisfies Request, [theirs]);
  });
}
