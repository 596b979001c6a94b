// Other writers at full speed, and with strace holding each rename open.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";

import { runContention } from "../support/contention.mjs";
import { readDirectory } from "../support/disk-files.mjs";
import { createTempDirectory, waitUntil } from "../support/harness.mjs";
import { startServer } from "./support.mjs";

const trace = (...injections) => [
  ..."strace -f --seccomp-bpf -o /dev/null -e trace=renameat,renameat2,linkat".split(" "),
  ...injections.flatMap((injection) => ["-e", `inject=${injection}`]),
];
const LAUNCHERS = {
  "slow renames": trace("renameat2:delay_enter=10000"),
  "no rename flags": trace("renameat2:error=EINVAL"),
  "no rename flags or hard links": trace("renameat2:error=EINVAL", "linkat:error=EPERM"),
};

export async function checkContention(t, durationMs) {
  const root = createTempDirectory();
  const servers = await Promise.all([1, 2, 3, 4].map(() => startServer(t, root, createTempDirectory())));
  const calls = servers.map(({ call }) => call);
  t.diagnostic(JSON.stringify(await runContention(root, calls, durationMs)));
}

export async function checkWideRaces(t) {
  for (const [name, launcher] of Object.entries(LAUNCHERS)) {
    const root = createTempDirectory();
    const { call } = await startServer(t, root, createTempDirectory(), launcher);
    t.diagnostic(`${name}: ${JSON.stringify(await runContention(root, [call], 10_000, { outsideIntervalMs: 25 }))}`);
  }

  const root = createTempDirectory();
  const runtimeDir = createTempDirectory();
  const { call } = await startServer(t, root, runtimeDir, trace("renameat2:delay_enter=300000"));
  fs.writeFileSync(join(root, "a.md"), "a");
  const calls = {
    "b.md": ["create_file", { path: "b.md", content: "ours" }],
    "c.md": ["move_path", { sourcePath: "a.md", destinationPath: "c.md" }],
  };
  for (const [path, [tool, values]] of Object.entries(calls)) {
    const refusal = assert.rejects(call(tool, values), { code: /ALREADY_EXISTS|FILE_CHANGED/ });
    const openCalls = join(runtimeDir, "history/open");
    await waitUntil(() => fs.existsSync(openCalls) && fs.readdirSync(openCalls).length > 0);
    await new Promise((resolve) => setTimeout(resolve, 100));
    fs.writeFileSync(join(root, path), "theirs", { flag: "wx" });
    await refusal;
  }
  assert.deepEqual(readDirectory(root), { "a.md": "a", "b.md": "theirs", "c.md": "theirs" });
}
