// Chromium with the real extension loaded. The benchmark uses this too.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { chromium } from "playwright-core";

import { chromiumPath } from "./chromium.mjs";

/**
 * Runs `extension` with the bridge's `flags`, and returns what it printed.
 * @param {string[]} command
 * @param {string[]} flags
 */
export function writeExtension([program, ...args], flags) {
  return execFileSync(program, [...args, "extension", ...flags], { encoding: "utf8" });
}

/**
 * Site settings stand in for the prompt about a native folder.
 * @param {string} profileDirectory
 * @param {{ extensionDirectory?: string, folderOrigin?: string, args?: string[], headless?: boolean,
 *   viewport?: { width: number, height: number } }} options
 */
export function launchProfile(profileDirectory, { extensionDirectory, folderOrigin, args = [], ...options }) {
  const allowed = folderOrigin ? { [`${folderOrigin},*`]: { setting: 1 } } : {};
  const exceptions = { file_system_read_guard: allowed, file_system_write_guard: allowed };
  mkdirSync(join(profileDirectory, "Default"), { recursive: true });
  writeFileSync(
    join(profileDirectory, "Default/Preferences"),
    JSON.stringify({ profile: { content_settings: { exceptions } } }),
  );
  return chromium.launchPersistentContext(profileDirectory, {
    executablePath: chromiumPath,
    serviceWorkers: "block",
    ...options,
    ignoreDefaultArgs: ["--disable-extensions"],
    args: [
      "--disable-gpu",
      "--disable-quic",
      ...args,
      ...(extensionDirectory ? [`--load-extension=${extensionDirectory}`] : []),
    ],
  });
}
