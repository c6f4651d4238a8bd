// The viewer. `state.ts` holds what the user has asked for, `loader.ts` has the worker decode that, and `stage` draws it.

import { startCommands } from "./commands.js";
import { startCrop } from "./crop.js";
import { messageOf } from "./format.js";
import { note } from "./jobs.js";
import { startLoader } from "./loader.js";
import { startAttributes } from "./panels/attributes.js";
import { startCryptomatte } from "./panels/cryptomatte.js";
import { startDisplay } from "./panels/display.js";
import { startFiles } from "./panels/files.js";
import { startHistogram } from "./panels/histogram.js";
import { startPasses } from "./panels/passes.js";
import { startStatus } from "./panels/status.js";
import { startSummary } from "./panels/summary.js";
import { startSaveDialog } from "./save/exr.js";
import { startStage } from "./stage/stage.js";

startStatus();
try {
  startDisplay();
  startStage();
  startPasses();
  startHistogram();
  startSummary();
  startCryptomatte();
  startAttributes();
  startCrop();
  startSaveDialog();
  startCommands();
  startFiles();
  startLoader();
} catch (error) {
  note(`The viewer cannot start: ${messageOf(error)}.`);
}
