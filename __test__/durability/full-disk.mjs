// The history's disk, and then the workspace's, has no room.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";

import { listEntries, readDirectory, writeDirectory } from "../support/disk-files.mjs";
import { replace, createTempDirectory } from "../support/harness.mjs";
import { mountTmpfs, startServer } from "./support.mjs";

const FILES = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`${index}.md`, `old ${index}\n`]));

function fillDisk(directory, spareBytes) {
  const file = join(directory, "filler");
  assert.throws(() => fs.writeFileSync(file, Buffer.alloc(16 * 1024 * 1024)), { code: "ENOSPC" });
  fs.truncateSync(file, fs.statSync(file).size - spareBytes);
  return () => fs.rmSync(file);
}

export async function checkFullDisks(t) {
  const [historyDisk, workspaceDisk] = [mountTmpfs(t, "4m"), mountTmpfs(t, "4m")];
  const root = join(workspaceDisk, "book");
  writeDirectory(root, FILES);
  const { call } = await startServer(t, root, historyDisk);
  const grow = { ...replace("old", "new ".repeat(2000)), glob: "**" };

  const freeHistoryDisk = fillDisk(historyDisk, 0);
  await assert.rejects(call("delete_path", { path: "0.md" }), { code: "FORCE_REQUIRED", message: /No space/ });
  await assert.rejects(call("apply_markdown_edits", grow), { code: "ACTION_FAILED", message: /No space/ });
  assert.deepEqual(readDirectory(root), FILES);
  await call("delete_path", { path: "0.md", force: true });
  await call("undo", {});
  freeHistoryDisk();

  fs.linkSync(join(root, "0.md"), join(workspaceDisk, "link.md"));
  for (const spareBytes of [0, 8192, 400_000]) {
    const freeWorkspaceDisk = fillDisk(workspaceDisk, spareBytes);
    const { code, message, changeId } = await (
      await startServer(t, root, createTempDirectory())
    )
      .call("apply_markdown_edits", grow)
      .catch((error) => error);
    assert.match(message, /No space/);
    assert.deepEqual([code, changeId], ["ACTION_FAILED", undefined], message);
    freeWorkspaceDisk();
    assert.deepEqual([readDirectory(root), listEntries(root).length], [FILES, 200]);
  }
}
