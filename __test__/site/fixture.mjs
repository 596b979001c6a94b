// An agent, a bridge and a user's editor, which is either the real website or the test tab.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

import { resolveBridgePort } from "underwritten-mcp";

import { ROOT, createTempDirectory, startAgent, toTimeoutFlags, waitUntil } from "../support/harness.mjs";

const BRIDGE = fileURLToPath(new URL("bridge.mjs", import.meta.url));
const RANGE = 11;
let ranges = 0;

/**
 * `openEditor` is `openWebsite` or `openTestTab`, and gets the other options. `root` is the package under test.
 * With `isShared`, the agent is attached to another's bridge, which has one port.
 * With `onDisk`, the workspace is a native folder that `--folder` names.
 * Without `hasTab`, the editor is one that never pairs.
 * With `extension`, a browser of the class `Profile` has the extension for the website at `url`.
 */
export async function startFixture(
  t,
  { openEditor, root = ROOT, files = {}, isShared, onDisk, hasTab = true, extension, timeouts = {}, ...options },
) {
  const profile = await extension?.Profile.acquire({ root, url: extension.url, findPort: freeRange });
  if (profile) t.after(() => profile.release());
  const [start, runtimeDir] = [profile?.port ?? (await freeRange()), createTempDirectory()];
  profile?.shareSecret(runtimeDir);
  await waitUntil(() => isFree(start));
  const roots = { first: createTempDirectory(), other: createTempDirectory() };
  const folders = onDisk ? Object.values(roots).slice(0, hasTab ? 2 : 1) : [];
  const flags = [
    "--port",
    String(start),
    "--runtime-dir",
    runtimeDir,
    ...folders.flatMap((path) => ["--folder", path]),
    ...toTimeoutFlags(timeouts),
  ];
  const startOne = isShared
    ? () => startAgent(t, flags, join(root, "dist/bin/underwritten-mcp.js"))
    : () => startAgent(t, [root, String(start), runtimeDir, JSON.stringify(timeouts), ...folders], BRIDGE);
  let owner = await startOne();
  if (isShared) await owner.call("history");
  let agent = isShared ? await startOne() : owner;
  const ports = Array.from({ length: RANGE }, (_, offset) => start + offset);
  const editor = await openEditor({
    ports,
    files,
    roots,
    profile,
    ...options,
    ...(onDisk && { native: true, onDisk }),
  });
  t.after(() => editor.close());

  const call = (...parts) => agent.call(...parts);

  async function tabs() {
    const status = await call("get_workspace_status").catch(() => ({ tabs: [] }));

    return status.tabs;
  }
  const liveIds = async () => (await tabs()).map(({ sessionId }) => sessionId);
  /** Runs `change`, and waits until the one live tab is a new one. */
  async function replacingTab(change) {
    const [old] = await liveIds();
    await change();
    await waitUntil(async () => (await liveIds()).every((id) => id !== old) && (await tabs()).length === 1, 6000);
  }
  if (hasTab) await waitUntil(async () => (await tabs()).length === 1, 6000);
  return {
    ...editor,
    call,
    tabs,
    roots,
    hasExtension: Boolean(profile),
    /** The names of the changes on disk. */
    journal: () => readdirSync(runtimeDir, { recursive: true }).filter((name) => /^history.*\.json$/.test(name)),
    /** A call that races the change is refused. */
    async changeFolder(name) {
      await editor.changeFolder(name);
      if (!profile) return;
      await editor.user.page.getByText(basename(roots[name])).first().waitFor({ state: "attached" });
      await waitUntil(async () => (await tabs()).length > 0);
    },
    reload: () => replacingTab(() => editor.user.reload()),
    restartBrowser: (how) => replacingTab(() => editor.restartBrowser(how)),
    /** Kills the bridge. The attached agent takes over, or else a new agent owns the next one. */
    async restartBridge() {
      process.kill(owner.pid, "SIGKILL");
      if (isShared) return;
      await waitUntil(() => isFree(start));
      agent = owner = await startOne();
      await waitUntil(async () => (await tabs()).length === 1, 6000);
    },
  };
}

async function freeRange() {
  for (;;) {
    const start = 10_000 + (((process.pid % 10) * 90 + ranges++) % 900) * RANGE;
    if (await isFree(start)) return start;
  }
}

function isFree(port) {
  return resolveBridgePort({ start: port, end: port }).then(
    () => true,
    () => false,
  );
}
