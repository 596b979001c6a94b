// Calls through our browser client: beside the relay and a bare WebSocket, and through a shared bridge.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

import { resolveBridgePort } from "underwritten-mcp";
import { WebSocketServer } from "ws";

import { connectEditor, openPage, servePages } from "./pages.mjs";
import { BIN, connect, timeInTurn, retry, sample, SIZES, start, printTable } from "./support.mjs";

/** The relay hangs up on a message of a million bytes, escapes included. */
const RELAY_LIMIT = 900_000;

/** @param {import("playwright-core").Browser} browser */
async function startOurs(browser) {
  const [{ url, server }, port] = [await servePages(), await resolveBridgePort({ start: 0, end: 0 })];
  const command = [...BIN, "--port", `${port}`];
  const [agent, page] = [await connect(command), await openPage(browser, url)];
  await connectEditor(page, port);
  return { agent, page, command, server, url };
}

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkPush({ browser, relay, relayPage }) {
  const { agent, page, server, url } = await startOurs(browser);
  const floorPage = await openPage(browser, url);
  const accepted = once(new WebSocketServer({ server }), "connection");
  await floorPage.evaluate(
    `new WebSocket(location.href.replace("http", "ws")).onmessage = ({ target }) => target.send(JSON.stringify(nextText()))`,
  );
  const [socket] = await accepted;
  const pages = [page, floorPage];
  /** @type {(() => Promise<unknown>)[]} */
  const jobs = [
    () => agent.text("get_current_document", { pageSize: 2_000_000 }),
    async () => (socket.send("?"), JSON.parse((await once(socket, "message"))[0])),
  ];
  if (relay && relayPage) {
    const peer = await connect(relay);
    pages.push(await openPage(browser, relayPage, "window.nextText = () => ''"));
    jobs.push(() => peer.text("get_current_document"));
    await retry(jobs[2]);
  }

  const rows = [];
  for (const [label, size] of Object.entries(SIZES)) {
    // Our client sends only the part of a text that has changed, so its worst case is timed too.
    for (const [kind, next] of [
      ["typed into", "text + count++"],
      ["all new", "++count + text + count"],
    ]) {
      const text = JSON.stringify(sample(Math.min(size, RELAY_LIMIT)));
      const script = `{ let count = 0; const text = ${text}; window.nextText = () => ${next}; }`;
      await Promise.all(pages.map((each) => each.evaluate(script)));
      const [ours, floor, peer = NaN] = await timeInTurn(10, jobs, Math.ceil(2e6 / (size + 8000)) + 3);
      rows.push([`${label}, ${kind}`, ours, peer, peer / ours, floor]);
    }
  }
  printTable(["Back-to-back reads", "Ours, ms", "Relay, ms", "× ours", "Bare WebSocket, ms"], rows);
}

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkSharing({ browser }) {
  const { agent, command } = await startOurs(browser);
  const attached = await connect(command);
  await agent.call("replace_current_document", { markdown: sample(2000) });
  const calls = [agent, attached].map((each) => () => each.text("get_current_document"));
  const [own, , shared] = await timeInTurn(
    100,
    calls.flatMap((call) => [call, () => sleep(50)]),
  );
  const [bare, terminal] = await timeInTurn(
    40,
    [
      [process.execPath, "-e", "0"],
      [...command, "document", "get"],
    ].map((words) => () => start(words).exited),
  );
  printTable(
    ["Work", "ms", "Beside", "ms", "Ratio"],
    [
      ["Paced read, attached adapter", shared, "the owner", own, shared / own],
      ["Terminal command", terminal, "node -e 0", bare, terminal / bare],
    ],
  );
}
