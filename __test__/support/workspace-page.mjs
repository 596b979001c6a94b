// A page in Chromium that serves its private storage through `connectWorkspace`.
import { join } from "node:path";

import { ROOT, startLibrary, waitUntil } from "./harness.mjs";
import { writePrivateStorage } from "./private-storage.mjs";

/** `window.actions` lists the type of each action that arrives. With `text`, there is an editor with a.md open. */
export async function startPage(t, context, files, text) {
  const bridge = await startLibrary(t);
  const page = await context.newPage();
  // The page's origin is the bridge's own port, which is on loopback.

  await page.route("**/esm/**", (route) =>
    route.fulfill({ path: join(ROOT, "dist", new URL(route.request().url()).pathname) }),
  );
  await page.goto(`http://127.0.0.1:${bridge.port}/discover`);
  await writePrivateStorage(page, files);
  await page.evaluate(
    async ([port, initialText]) => {
      const { applyTextChanges, connectWorkspace } = await import("/esm/browser/index.js");
      window.actions = [];
      window.WebSocket = class extends WebSocket {
        constructor(...parameters) {
          super(...parameters);
          this.addEventListener("message", ({ data }) =>
            window.actions.push(...JSON.parse(data).pendingActions.map(({ type }) => type)),
          );
        }
      };
      const open = { id: 1, path: "a.md", title: "A", text: initialText, savedText: initialText };
      window.openDocument = open;
      const editor = {
        getDocuments: () => ({ documents: [open], activeIndex: 0 }),
        applyChanges: (_id, changes) => (open.text = applyTextChanges(open.text, changes)),
        open: (path, savedText) => Object.assign(open, { path, savedText, text: savedText }),
        markSaved: (_id, { path, savedText }) => Object.assign(open, { path, savedText }),
        move: (_from, to) => (open.path = to),
      };
      const root = await navigator.storage.getDirectory();
      await connectWorkspace({ ports: [port], getDirectory: () => root, editor: initialText ? editor : undefined });
    },
    [bridge.port, text],
  );
  const call = (name, values) => bridge.service.callTool(name, values);
  await waitUntil(() => call("get_workspace_status").catch(() => false));
  return { call, page, service: bridge.service };
}
