// npm run test:hosts [-- <host>]. Real agent hosts, set up from `config`'s own output, against a scripted model.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, join } from "node:path";

import {
  BIN,
  NUDGE_BIN,
  openTab,
  createPrivateBridge,
  replace,
  ROOT,
  run,
  createTempDirectory,
  waitUntil,
} from "../support/harness.mjs";
import { createDirectory } from "../support/directory.mjs";
import { readDirectory, writeDirectory } from "../support/disk-files.mjs";
import { Page, startBridge } from "../support/project.mjs";
import { test } from "../support/test.mjs";
import { installFromNpm } from "../support/toolchain-cache.mjs";
import { HOSTS } from "./hosts.mjs";
import { startModel } from "./model.mjs";

const modules = installFromNpm("hosts", [...Object.values(HOSTS).map((host) => host.package), "gpt-tokenizer"]);
const { countTokens } = createRequire(join(modules, "/"))("gpt-tokenizer");

const FILES = {
  "5k.md": readFileSync(join(ROOT, "docs/guide.md"), "utf8").slice(0, 5000),
  "long.md": Array.from({ length: 5000 }, (_, line) => `Line ${line} of a long file.\n`).join(""),
};
const MAX_TOKEN_RATIO = 1.2;
const EDITOR_TOOLS = ["list_files", "read_file", "apply_markdown_edits", "create_file"];
const NUDGE_TOOLS = ["nudge_listen", "nudge_report_status"];

/** Yields each call of the model, and checks its result. `workspace` has either an `editor` or a `root` directory. */
async function* runConversation(t, host, workspace, page) {
  const getToolName = (tool) => host.toolName(NUDGE_TOOLS.includes(tool) ? "nudge-ui" : "underwritten", tool);
  const call = (tool, values = {}) => ({ name: getToolName(tool), values });
  // Codex shows the result's JSON inside JSON.
  const getField = (text, name) => new RegExp(`"${name}\\\\?":\\\\?"([^"\\\\]+)`).exec(text)?.[1];
  if (host.firstCall) yield host.firstCall([...EDITOR_TOOLS, ...NUDGE_TOOLS].map(getToolName));

  assert.match(yield call("list_files"), /5k\.md.*long\.md/);
  const read = yield call("read_file", { path: "5k.md" });
  const cost = countTokens(read) / countTokens(FILES["5k.md"]);
  t.diagnostic(`A 5 KB read costs ${countTokens(read)} tokens, ${cost.toFixed(2)}× the text's own.`);
  assert.ok(cost >= 1 && cost <= MAX_TOKEN_RATIO, read);
  const { editor, root } = workspace;
  if (root) assert.match(yield call("apply_markdown_edits", replace("old", "new")), /NO_LIVE_SESSION.*path/);
  const edit = { path: root && "short.md", ...replace("old", "new") };
  assert.match(yield call("apply_markdown_edits", edit), /changeId/);
  assert.equal(editor?.text ?? readDirectory(root)["short.md"], "new");
  assert.match(yield call("read_file", { path: "lomg.md" }), /FILE_NOT_FOUND.*long\.md/);

  yield call("read_file", { path: "long.md", pageSize: 200_000 });
  const overwrite = call("create_file", { path: "long.md", content: "short", overwrite: true });
  assert.match(yield overwrite, /PARTIAL_READ/);
  let [shown, cursor] = [""];
  do {
    const part = yield call("read_file", { path: "long.md", pageSize: 30_000, cursor });
    [shown, cursor] = [shown + part, getField(part, "nextCursor")];
  } while (cursor);
  assert.equal(shown.match(/Line \d+ of a long file/g).length, 5000);
  assert.match(yield overwrite, /changeId/);

  const sending = page.prompt("Make it blue");
  const request = yield call("nudge_listen");
  await sending;
  assert.equal(getField(request, "prompt"), "Make it blue");
  assert.match(yield call("nudge_listen", { timeoutMs: 100 }), /request_in_flight/);
  yield call("nudge_report_status", { requestId: getField(request, "requestId"), status: "completed" });
  assert.equal((await page.status()).request.status, "completed");
}

/** The entries of several servers as one file. */
function joinEntries(entries, file) {
  if (file.endsWith(".toml")) return entries.join("\n");
  const parsed = entries.map((entry) => Object.entries(JSON.parse(entry))[0]);
  return JSON.stringify({ [parsed[0][0]]: Object.assign({}, ...parsed.map(([, servers]) => servers)) });
}

async function checkHost(t, name, { usesCommands = false, usesDirectory = false }) {
  const [host, home, project, registryRoot] = [
    HOSTS[name],
    createTempDirectory(),
    createTempDirectory(),
    createTempDirectory(),
  ];
  const { port, flags, runtimeDir } = await createPrivateBridge();
  const root = usesDirectory ? createDirectory({ ...FILES, "short.md": "old" }) : undefined;
  const workspace = root ? { root } : { editor: openTab(t, port, { files: FILES, text: "old" }).editor };
  const page = new Page((await startBridge(t, { appRoot: project, registryRoot })).browser);
  await page.pair();
  const model = await startModel(t, host.format, runConversation(t, host, workspace, page));
  writeDirectory(home, host.homeFiles(model.url, project));

  // Nothing of this account's reaches the host, and whatever else it asks of the network ends at a closed port.
  const proxy = `http://127.0.0.1:${(await createPrivateBridge()).port}`;
  const PATH = [join(modules, ".bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter);
  const env = { HOME: home, PATH, HTTPS_PROXY: proxy, NO_PROXY: "127.0.0.1", ...host.env(model.url) };
  async function execute(command, ...words) {
    const child = spawn(command, words, { cwd: project, env, stdio: ["ignore", "pipe", "pipe"], signal: t.signal });
    const [[code], ...output] = await Promise.all([
      once(child, "exit"),
      child.stdout.toArray(),
      child.stderr.toArray(),
    ]);
    assert.equal(code, 0, output.flat().join(""));
    return output.flat().join("");
  }

  const entries = [];
  for (const [bin, ...options] of [
    [BIN, ...flags, ...(root ? ["--folder", root] : [])],
    [NUDGE_BIN, "--workspace-root", project, "--runtime-dir", registryRoot],
  ]) {
    const { stdout, stderr } = await run([bin, "config", name, ...options]);
    const line = usesCommands && /^ {2}(.*)$/m.exec(stderr)?.[1];
    if (line) await execute("sh", "-c", line);
    else entries.push(stdout);
  }
  if (entries.length > 0) writeDirectory(project, { [host.projectFile]: joinEntries(entries, host.projectFile) });

  const exiting = execute(...host.command);
  await Promise.race([model.finished, exiting.then((output) => assert.fail(`The host ended early: ${output}`))]);
  await exiting;
  await waitUntil(() => readdirSync(runtimeDir).join() === "history");
}

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(HOSTS)) {
  const { version } = JSON.parse(readFileSync(join(modules, HOSTS[name].package, "package.json"), "utf8"));
  test(`${name} ${version}, set up with its own command`, (t) => checkHost(t, name, { usesCommands: true }));
  test(`${name} ${version}, set up with the entry`, (t) => checkHost(t, name, {}));
  test(`${name} ${version}, with --folder and no tab`, (t) =>
    checkHost(t, name, { usesCommands: true, usesDirectory: true }));
}
