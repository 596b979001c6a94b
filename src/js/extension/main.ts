// The content script. It runs in the page's own world, and connects the website's editor to the user's bridges.
import { ActionError } from "../browser/action-error.js";
import type { BridgeConnection } from "../browser/index.js";
import { connectWorkspace } from "../browser/workspace/index.js";
import { describeActivity } from "./activity.js";
import { Indicator } from "./indicator.js";
import { SiteEditor } from "./site/editor.js";
import { findIndicatorParent } from "./site/internals.js";

/** `underwritten-mcp extension` wraps this script in a function that has this parameter. */
declare const extensionConfig: { version: string; secret: string; origins: string[]; ports: number[] };

const PAUSED = "The user has paused the agent's access. Ask them to press Resume beside the editor's document tabs.";

async function start(): Promise<void> {
  let connection: BridgeConnection | undefined;
  let reported: { state: string; directory?: FileSystemDirectoryHandle } | undefined;
  let hasStarted = false;
  let hasJustEdited = false;
  const indicator = new Indicator(handleChange);
  const editor = new SiteEditor({
    onChange: handleChange,
    async getTrueText(sourceText, displayedText) {
      if (indicator.isPaused) return undefined;
      return (await connection?.request({ type: "get_true_text", sourceText, displayedText }))?.text;
    },
  });
  const getEditorProblem = (): string | undefined => (indicator.isPaused ? PAUSED : editor.problem);

  /** This runs after every render of the site, so the bridge is told only of a real change. */
  function handleChange(): void {
    if (hasStarted) indicator.mount(findIndicatorParent());
    indicator.setEditorProblem(editor.problem);
    const state = JSON.stringify([getEditorProblem(), editor.describeState()]);
    if (state !== reported?.state || editor.directory !== reported.directory) connection?.update();
    reported = { state, directory: editor.directory };
  }

  await editor.start();
  hasStarted = true;
  handleChange();
  connection = await connectWorkspace({
    ports: extensionConfig.ports,
    getDirectory: () => editor.directory,
    editor,
    onStatus({ state }) {
      indicator.setConnected(state === "connected");
      if (state === "connected") void editor.waitUntilIdle();
    },
    extension: {
      version: extensionConfig.version,
      secret: extensionConfig.secret,
      getEditorProblem,
      async beforeAction({ type }) {
        if (indicator.isPaused) throw new ActionError("UNAVAILABLE", PAUSED);
        // An edit has read the site's state back, so its report need not wait for the site's follow-up render.
        if (type !== "get_documents" || !hasJustEdited) await editor.waitUntilIdle();
        hasJustEdited = false;
      },
      checkOperation: (operation) => editor.checkOperation(operation),
      afterAction(action) {
        hasJustEdited = action.type === "edit_document";
        const activity = describeActivity(action, editor);
        if (activity) indicator.showActivity(activity);
      },
    },
  });
  // The directory may have changed while its id was being looked up.
  connection.update();
}

// A user may have both the extension and the userscript.
const STARTED = Symbol.for("underwritten-mcp");
if (extensionConfig.origins.includes(location.origin) && document.contentType === "text/html" && !(STARTED in window)) {
  Object.defineProperty(window, STARTED, { value: true });
  void start();
}
