// The demo page in Chromium, with an agent.
import { BIN, createPrivateBridge, startAgent, startNode } from "./harness.mjs";

export const PREFIX = "underwritten-demo:/";

export const serveDemo = async (t, flags) =>
  (await startNode(t, [BIN, "demo", "--no-open", ...flags]).nextLine()).split(" ").at(-1);

/** The agent starts first, so that it owns the bridge and the demo stands by. */
export async function startDemo(t, context) {
  const bridge = await createPrivateBridge();
  const agent = await startAgent(t, bridge.flags);
  const url = await serveDemo(t, bridge.flags);
  async function openPage() {
    const page = await context.newPage();
    await page.goto(url);
    await waitForConnection(page);
    return page;
  }
  const page = await openPage();
  return { ...bridge, ...agent, url, page, openPage, text: () => readText(page) };
}

export const waitForConnection = (page) => page.locator("#status[data-state=connected]").waitFor();

/** Runs `work` on CodeMirror's own view, since it draws only the lines that are in sight. */
export const withView = (page, work, value) =>
  page.evaluate(`(${work})(document.querySelector(".cm-content").cmTile.view, ${JSON.stringify(value)})`);

export const readText = (page) => withView(page, (view) => view.state.doc.toString());

/** Selects `text`, or with `isCaret` puts the caret after it. */
export function select(page, text, isCaret = false) {
  const choose = (view, [expected, isEmpty]) => {
    const head = view.state.doc.toString().indexOf(expected) + expected.length;
    view.focus();
    view.dispatch({ selection: { anchor: isEmpty ? head : head - expected.length, head }, scrollIntoView: true });
  };
  return withView(page, choose, [text, isCaret]);
}

export const readStored = (page) =>
  page.evaluate(
    (prefix) =>
      Object.fromEntries(Object.entries({ ...localStorage }).map(([key, text]) => [key.slice(prefix.length), text])),
    PREFIX,
  );
