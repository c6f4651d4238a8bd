export { ExrError, type ErrorKind } from "./errors.js";
export { open, type ExrFile } from "./file.js";
export type * from "./options.js";
export type * from "./types.js";
export { write } from "./write.js";
