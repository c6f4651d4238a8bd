/**
 * Who or what is at fault: a file that is damaged or not OpenEXR, one that needs what exrkit lacks, a size above the
 * limits, or the caller.
 */
export type ErrorKind = "invalid" | "unsupported" | "limit" | "argument";

/** A failure. Its message says where, what was found and what was allowed. */
export class ExrError extends Error {
  override readonly name = "ExrError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    options?: { cause?: unknown },
  ) {
    super(message, options);
  }
}
