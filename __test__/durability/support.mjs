// Mounts, and servers that run behind another program.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { BIN, createTempDirectory, wrapClient } from "../support/harness.mjs";
import { sh } from "../support/toolchain-cache.mjs";

export function mountTmpfs(t, size) {
  const directory = createTempDirectory();
  sh(["mount", "-t", "tmpfs", "-o", `size=${size},mode=700`, "tmpfs", directory]);
  t.after(() => sh(["umount", "--lazy", directory]));
  return directory;
}

/** `launcher` is a command such as `strace …` that runs its last arguments. */
export async function startServer(t, root, runtimeDir, launcher = []) {
  const flags = ["--port", "0", "--runtime-dir", runtimeDir, "--folder", root];
  const [command, ...args] = [...launcher, process.execPath, BIN, ...flags];
  const client = new Client({ name: "test", version: "1" });
  const transport = new StdioClientTransport({ command, args, stderr: "ignore" });
  t.after(() => client.close());
  await client.connect(transport);
  return { client, call: wrapClient(client), pid: transport.pid };
}
