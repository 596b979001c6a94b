// A Vite plugin that runs a project bridge beside the development server, and puts a prompt box on its pages.
import type { AddressInfo } from "node:net";

import type { Plugin, ViteDevServer } from "vite" with { "resolution-mode": "import" };

import { type ProjectBridge, type ProjectBridgeOptions, startProjectBridge } from "../project/index.js";
import { createLoader, FOLDER, serveBox } from "./routes.js";

/** Those of `startProjectBridge`. `appRoot` defaults to Vite's root, and `origin` to where it listens. */
export type PromptBridgeOptions = Partial<ProjectBridgeOptions>;

/** The type is plain, so that it fits Vite 6 and all later ones. */
export function promptBridge(options: PromptBridgeOptions = {}): { name: string } {
  let base = "/";
  /** During a restart, one plugin may have two servers. */
  const bridges = new Map<object, () => Promise<ProjectBridge | undefined>>();
  const plugin: Plugin = {
    name: "underwritten-mcp:prompt-bridge",
    apply: (_, { command, mode, isPreview }) => command === "serve" && !isPreview && mode !== "test",
    configResolved: (config) => void (base = config.base),
    configureServer(server): void {
      const bridge = startWith(server, options);
      bridges.set(server.config, bridge);
      server.middlewares.use(base + FOLDER, serveBox(server, bridge));
    },
    async closeBundle(): Promise<void> {
      const closing = this.environment.getTopLevelConfig();
      const bridge = await bridges.get(closing)?.();
      bridges.delete(closing);
      await bridge?.close();
    },
    // It blocks the parser, so the guard listens before any of the app can get a key or a click.
    transformIndexHtml: () => [
      { tag: "script", attrs: { src: `${base}${FOLDER}/loader.js` }, injectTo: "head-prepend" },
    ],
    // A page that a framework renders has no such tag, but loads Vite's client.
    transform(code, id): { code: string; map: null } | undefined {
      if (!/\/vite\/dist\/client\/client\.mjs(\?|$)/.test(id)) return undefined;
      return { code: `${code}\n${createLoader("import.meta.url", base)}`, map: null };
    },
  };
  return plugin;
}

/** Starts the bridge once the server listens. A failure does not stop the server. */
function startWith(server: ViteDevServer, options: PromptBridgeOptions): () => Promise<ProjectBridge | undefined> {
  let bridge: Promise<ProjectBridge | undefined> = Promise.resolve(undefined);
  async function start(): Promise<ProjectBridge> {
    const own = listOrigins(server);
    const origin = options.origin ?? own[0];
    if (!origin) throw new TypeError("In middleware mode, pass promptBridge() the server's origin.");
    const allowedOrigins = [...own, ...(options.allowedOrigins ?? [])];
    return startProjectBridge({ ...options, appRoot: options.appRoot ?? server.config.root, origin, allowedOrigins });
  }
  function begin(): void {
    bridge = start().catch((error: Error) => void server.config.logger.error(`No prompt box: ${error.message}`));
  }
  if (server.httpServer) server.httpServer.once("listening", begin);
  else begin();
  return () => bridge;
}

/** The one that Vite prints comes first. */
function listOrigins({ httpServer, config, resolvedUrls }: ViteDevServer): string[] {
  const address = httpServer?.address() as AddressInfo | null | undefined;
  if (!address) return [];
  const scheme = config.server.https ? "https" : "http";
  const printed = [...(resolvedUrls?.local ?? []), ...(resolvedUrls?.network ?? [])];
  const loopback = ["localhost", "127.0.0.1", "[::1]"].map((host) => `${scheme}://${host}:${address.port}`);
  return [...printed, ...loopback].map((url) => new URL(url).origin);
}
