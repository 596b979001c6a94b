// From a page's POST to the waiting agent, beside one bare POST to another process.
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { startProjectBridge } from "underwritten-mcp/project";

import { connect, registerCleanup, getQuantile, ROOT, start, printTable, time } from "./support.mjs";

const origin = "http://localhost:5173";

/** @type {(url: string, body: object) => Promise<any>} */
async function post(url, body) {
  const [response] = await once(
    request(url, { method: "POST", headers: { origin } }).end(JSON.stringify(body)),
    "response",
  );
  return JSON.parse(Buffer.concat(await response.toArray()).toString());
}

export async function benchmarkProject() {
  const { browser, close } = await startProjectBridge({ appRoot: ROOT, origin });
  registerCleanup(close);
  const { sessionToken } = await post(`${browser.bridgeUrl}/pair`, browser);
  const agent = await connect([process.execPath, join(ROOT, "dist/cli.mjs"), "--workspace-root", ROOT]);
  const script = `http.createServer((q, r) => q.resume().on("end", () => r.end("{}"))).listen(0, "127.0.0.1", function () { console.log("" + this.address().port) })`;
  const barePort = parseInt((await once(start([process.execPath, "-e", script]).child.stdout, "data"))[0]);

  const body = { ...browser, sessionToken, prompt: "Make the heading blue." };
  const [ours, bare] = /** @type {number[][]} */ ([[], []]);
  for (let round = 0; round < 300; round++) {
    const listening = agent.call("nudge_listen");
    await sleep(round === 0 ? 200 : 20);
    ours.push(await time(() => Promise.all([post(`${browser.bridgeUrl}/prompt`, body), listening])));
    await agent.call("nudge_report_status", { requestId: (await listening).requestId, status: "completed" });
    await sleep(20);
    bare.push(await time(() => post(`http://127.0.0.1:${barePort}/`, body)));
  }
  printTable(
    ["Prompt to agent, ms", "Bare POST, ms", "Ratio"],
    [[getQuantile(ours), getQuantile(bare), getQuantile(ours) / getQuantile(bare)]],
  );
}
