// The Chromium that is installed, or the one that the variable CHROMIUM names.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

export function launch() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("the tests need Chromium: `apt install chromium`, or set CHROMIUM to its path");
  // It draws without a GPU, so that pixels are the same on any machine.
  const args = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--force-color-profile=srgb",
    "--disable-quic",
  ];
  return chromium.launch({ executablePath, args });
}
