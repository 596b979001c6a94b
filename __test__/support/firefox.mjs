// One page in a stock Firefox, through WebDriver BiDi. Playwright needs commands that Firefox 153 lacks.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { WebSocket } from "ws";

import { createTempDirectory, waitUntil } from "./harness.mjs";

/** Every request that is not for loopback goes to a closed port. */
const PREFERENCES = { "network.proxy.type": 1, "network.proxy.ssl": "127.0.0.1", "network.proxy.ssl_port": 9 };

export async function launchFirefox(t, executablePath) {
  const profile = createTempDirectory();
  const lines = Object.entries(PREFERENCES).map((entry) => `user_pref(${JSON.stringify(entry).slice(1, -1)});\n`);
  writeFileSync(join(profile, "user.js"), lines.join(""));
  const child = spawn(executablePath, ["--headless", "--remote-debugging-port=0", "--profile", profile]);
  t.after(() => child.kill() && once(child, "exit"));
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const socket = new WebSocket(`${await waitUntil(() => /ws:\/\/\S+/.exec(log), 6000)}/session`);
  await once(socket, "open");

  const pending = new Map();
  socket.on("message", (data) => {
    const message = JSON.parse(data);
    pending.get(message.id)?.(message);
  });
  async function send(method, params) {
    const id = pending.size + 1;
    socket.send(JSON.stringify({ id, method, params }));
    const { result, error, message } = await new Promise((resolve) => pending.set(id, resolve));
    if (error || result.exceptionDetails) throw new Error(`${method}: ${message ?? result.exceptionDetails.text}`);
    return result;
  }
  await send("session.new", { capabilities: {} });
  const { context } = await send("browsingContext.create", { type: "tab" });
  const performKeyActions = (actions) =>
    send("input.performActions", { context, actions: [{ type: "key", id: "keys", actions }] });
  const press = (value) => [
    { type: "keyDown", value },
    { type: "keyUp", value },
  ];

  /** `work` is a function, or else an expression. */
  async function evaluate(work, argument) {
    const value = typeof work === "string" ? work : `(${work})(${JSON.stringify(argument)})`;
    const expression = `(async () => JSON.stringify((await ${value}) ?? null))()`;
    const { result } = await send("script.evaluate", { expression, target: { context }, awaitPromise: true });
    return JSON.parse(result.value);
  }

  /** `hostSelector` names the element whose shadow root has `selector`. */
  async function click(selector, hostSelector) {
    const getCenter = ([target, host]) => {
      const root = host ? document.querySelector(host).shadowRoot : document;
      const { x, y, width, height } = root.querySelector(target).getBoundingClientRect();
      return { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
    };
    const actions = [
      { type: "pointerMove", ...(await evaluate(getCenter, [selector, hostSelector])) },
      { type: "pointerDown", button: 0 },
      { type: "pointerUp", button: 0 },
    ];
    await send("input.performActions", { context, actions: [{ type: "pointer", id: "mouse", actions }] });
  }

  return {
    send,
    evaluate,
    click,
    goto: (url) => send("browsingContext.navigate", { context, url, wait: "complete" }),
    type: (keys, pauseMs) =>
      performKeyActions([...keys].flatMap((key) => [...press(key), { type: "pause", duration: pauseMs }])),
    pressWithControl: (key) =>
      performKeyActions([{ type: "keyDown", value: "\uE009" }, ...press(key), { type: "keyUp", value: "\uE009" }]),
  };
}
