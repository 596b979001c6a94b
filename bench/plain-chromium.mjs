// One page in a Chromium that Playwright does not control. Playwright has the browser copy every WebSocket frame to it,
// which would count against the extension.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { WebSocket } from "ws";

import { chromiumPath } from "../__test__/support/chromium.mjs";
import { registerCleanup, retry, start } from "./support.mjs";

/**
 * @param {string} url
 * @param {string} profileDirectory
 * @param {string[]} flags
 */
export async function openPlainPage(url, profileDirectory, flags) {
  const common = ["--headless", "--disable-gpu", "--disable-background-networking", "--remote-debugging-port=0"];
  const sandbox = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  start([String(chromiumPath), ...common, ...sandbox, ...flags, `--user-data-dir=${profileDirectory}`, url]);
  let debuggerUrl = "";
  await retry(async () => {
    const port = parseInt(readFileSync(join(profileDirectory, "DevToolsActivePort"), "utf8"));
    /** @type {{ url: string, webSocketDebuggerUrl: string }[]} */
    const targets = await (await fetch(`http://127.0.0.1:${port}/json`)).json();
    debuggerUrl = targets.filter((target) => target.url === new URL(url).href)[0].webSocketDebuggerUrl;
  });
  const socket = new WebSocket(debuggerUrl);
  registerCleanup(() => socket.close());
  await once(socket, "open");

  return {
    /** @type {(work: (argument: any) => any, argument?: unknown) => Promise<any>} */
    async evaluate(work, argument) {
      const params = { expression: `(${work})(${JSON.stringify(argument)})`, awaitPromise: true, returnByValue: true };
      socket.send(JSON.stringify({ id: 1, method: "Runtime.evaluate", params }));
      const { result } = JSON.parse((await once(socket, "message"))[0]);
      if (result.exceptionDetails) throw new Error(result.result.description);
      return result.result.value;
    },
  };
}
