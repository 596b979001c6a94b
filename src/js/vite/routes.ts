// What the prompt box asks of the development server.
import { readFile } from "node:fs/promises";
import { SourceMap, type SourceMapPayload } from "node:module";
import { join } from "node:path";

import type { Connect, ViteDevServer } from "vite" with { "resolution-mode": "import" };

import { packageRoot } from "../addon.js";
import { installInputGuard } from "../input-guard.js";
import type { ProjectBridge } from "../project/index.js";

export const FOLDER = "@prompt-bridge";

/**
 * The code that guards a page's input, and then loads the box. `scriptUrl` is an expression for its own URL. A frame of
 * the same app gets no second box.
 * @internal
 */
export function createLoader(scriptUrl: string, base: string): string {
  return `if (globalThis.document && !frameElement) {
    (${installInputGuard})();
    const url = new URL(${scriptUrl}).origin + ${JSON.stringify(`${base}${FOLDER}/box.js`)};
    const load = () => import(/* @vite-ignore */ url);
    document.readyState === "loading" ? document.addEventListener("readystatechange", load, { once: true }) : load();
  }\n`;
}

/** @internal */
export function serveBox(
  server: ViteDevServer,
  bridge: () => Promise<ProjectBridge | undefined>,
): Connect.NextHandleFunction {
  async function answer({ pathname, searchParams }: URL): Promise<[type: string, body: string] | undefined> {
    if (pathname === "/loader.js")
      return ["text/javascript", createLoader("document.currentScript.src", server.config.base)];
    const started = await bridge();
    if (pathname === "/box.js")
      return ["text/javascript", started ? await readFile(join(packageRoot, "dist/prompt-box/box.js"), "utf8") : ""];
    if (pathname === "/address") return ["application/json", JSON.stringify(started?.browser)];
    if (pathname === "/source")
      return ["application/json", JSON.stringify(await inSource(server, searchParams.get("place") ?? ""))];
    return undefined;
  }
  return (request, response, next) =>
    void answer(new URL(request.url ?? "", "http://localhost")).then((reply) => {
      if (!reply) return next();
      return response.writeHead(200, { "content-type": reply[0], "cache-control": "no-store" }).end(reply[1]);
    }, next);
}

/** Turns a place in a module as it was served into one in its file. Any other place is in a file already. */
async function inSource({ moduleGraph, config }: ViteDevServer, place: string): Promise<string> {
  const [, url, line, column] = /^(https?:.*):(\d+):(\d+)$/.exec(place) ?? [];
  if (!url) return place;
  const path = decodeURI(new URL(url).pathname).slice(config.base.length - 1);
  const { file, transformResult } = (await moduleGraph.getModuleByUrl(path)) ?? {};
  const map = transformResult?.map?.mappings ? new SourceMap(transformResult.map as SourceMapPayload) : undefined;
  const entry = map?.findEntry(Number(line) - 1, Number(column) - 1);
  return (file ?? path) + (entry && "originalLine" in entry ? `:${entry.originalLine + 1}` : "");
}
