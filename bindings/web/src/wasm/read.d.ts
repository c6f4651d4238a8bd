import type { Reading, Glue } from "../native.js";

/** `scripts/wasm.js` generates it. */
export default function createGlue(): Glue<Reading>;
