// Today's website has no bridge client. It shows a native folder, and follows what `--folder` writes there.
import assert from "node:assert/strict";

import { replace, waitUntil } from "../support/harness.mjs";

const EDIT = { ...replace("teh", "the"), path: "a.md" };

async function openFile(start, text) {
  const world = await start({ onDisk: true, files: { "a.md": text, "b.md": "[a](a.md)\n" } });
  await world.user.open("a.md");
  const { page } = world.user;
  const waitForText = (expected) => page.getByTestId("editor-surface").getByText(expected).waitFor();
  return { ...world, page, waitForText, banner: page.getByTestId("disk-conflict-banner") };
}

export const CURRENT_SITE_CASES = {
  async "the site displays an edit, a move and their undo"(start) {
    const { call, user, waitForText, tabs, stored } = await openFile(start, "It is teh end.\n");
    await call("apply_markdown_edits", {
      ...replace("teh", "the"),
      paths: (await call("search_files", { query: "teh" })).paths,
    });
    await waitForText("It is the end.");
    await call("move_path", { sourcePath: "b.md", destinationPath: "c.md" });
    await waitUntil(() => user.seesInTree("c.md"));
    await call("undo");
    await call("undo");
    await waitForText("It is teh end.");
    assert.deepEqual([await tabs(), await stored()], [[], { "a.md": "It is teh end.\n", "b.md": "[a](a.md)\n" }]);
  },

  async "the site keeps unsaved typing, and shows its conflict banner"(start) {
    const { call, user, banner, waitForText, stored } = await openFile(start, "It is teh end.\n");
    await user.type("end.", " Typed.");
    await call("apply_markdown_edits", EDIT);
    await banner.waitFor();
    await waitForText("It is teh end. Typed.");
    assert.equal((await stored())["a.md"], "It is the end.\n");
  },

  async "a file that the site rewrites gets the banner without typing, and its button loads the change"(start) {
    const { call, page, banner, waitForText } = await openFile(start, "It is teh end.\n\n```js\nx\n```\n");
    await call("apply_markdown_edits", EDIT);
    await banner.waitFor();
    await page.getByTestId("disk-conflict-open-disk").dispatchEvent("click");
    await waitForText("It is the end.");
  },
};
