// Loads the native addon, and says truthfully why when it cannot.
import { existsSync } from "node:fs";
import { join } from "node:path";

import type * as Native from "../../target/addon.js";

/** JSON text: `{ value }`, or `{ error, statusCode }`. */
export type Envelope = string;

/** @internal */
export type NativeService = Native.Service;

export const packageRoot: string = join(__dirname, "..");

/** @internal */
export function loadAddon(): typeof Native {
  const platform = `${process.platform}-${process.arch}`;
  // Trying both C libraries is quicker than finding out which one this is.
  const suffixes = process.platform === "linux" ? ["-gnu", "-musl"] : [process.platform === "win32" ? "-msvc" : ""];
  const failures: string[] = [];
  for (const target of suffixes.map((suffix) => platform + suffix)) {
    const local = join(packageRoot, `underwritten-mcp.${target}.node`);
    try {
      return require(existsSync(local) ? local : `underwritten-mcp-${target}`) as typeof Native;
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code !== "MODULE_NOT_FOUND") failures.push(`${target}: ${message}`);
    }
  }
  throw new Error(
    failures.length > 0
      ? `underwritten-mcp cannot load its addon (${failures.join("; ")}). It may have been built for another system: reinstall the package on this one.`
      : `underwritten-mcp has no addon for ${platform}. Reinstall it without --omit=optional or --ignore-scripts. In a checkout, run "npm run build".`,
  );
}
