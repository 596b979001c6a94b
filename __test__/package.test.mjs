// The packed package, installed outside the checkout. The code samples in the docs are checked against it.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { build } from "vite";

import { openTab, createPrivateBridge, replace, ROOT, run, createTempDirectory } from "./support/harness.mjs";
import { install, succeed } from "./support/installed.mjs";
import { notUnderQemu, notUnderWine, test } from "./support/test.mjs";

const { app, packed, tarball } = install("@nudge-ui/mcp");

const EXPORTS = {
  "": "UnderwrittenBridgeService",
  "/contract": "applyMarkdownTextEdits",
  "/browser": "connectUnderwrittenBridge",
  "/project": "startProjectBridge",
  "/project/browser": "connectProjectBridge",
  "/vite": "promptBridge",
};
const importsOf = (paths) =>
  paths.map((path) => `export { ${EXPORTS[path]} } from "underwritten-mcp${path}";\n`).join("");

function check(packageName, ...words) {
  const folder = join(ROOT, "node_modules", packageName);
  const [script] = Object.values(JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).bin);
  succeed(process.execPath, [join(folder, script), ...words], app);
}

test("it is small", { skip: process.platform !== "linux" && "the goal is set for Linux" }, () => {
  assert.ok(packed.unpackedSize <= 14e6, `${packed.unpackedSize} bytes`);
});

test("it has no dependencies, and passes publint and are-the-types-wrong", () => {
  const { dependencies, optionalDependencies } = JSON.parse(
    readFileSync(join(app, "node_modules/underwritten-mcp/package.json"), "utf8"),
  );
  assert.deepEqual([dependencies, optionalDependencies], [undefined, undefined]);
  check("publint", "run", tarball, "--strict");
  check("@arethetypeswrong/cli", tarball, "--profile", "node16");
});

test("npx serves MCP and drives a tab", notUnderWine("cmd cannot run npm's batch files"), async (t) => {
  const { port, flags } = await createPrivateBridge();
  const { editor } = openTab(t, port, { text: "old" });
  const client = new Client({ name: "test", version: "1" });
  t.after(() => client.close());
  const args = ["-y", "--offline", "--cache", createTempDirectory(), `file:${tarball}`, ...flags];
  await client.connect(new StdioClientTransport({ command: "npx", args, cwd: createTempDirectory() }));
  await client.callTool({ name: "apply_markdown_edits", arguments: replace("old", "new") });
  assert.equal(editor.text, "new");
});

const printEntry = async (name) =>
  (await run([join(app, "node_modules", name, "dist/bin/underwritten-mcp.js"), "config", "cursor"])).stdout;

test("config runs the tarball's own copy, and not the registry's package of that name", async () => {
  assert.match(await printEntry("underwritten-mcp"), /node_modules.*underwritten-mcp\.js/);
});

test("every export loads through import and require", async () => {
  const script = `(async () => { for (const [path, name] of ${JSON.stringify(Object.entries(EXPORTS))}) {
    console.log(typeof require("underwritten-mcp" + path)[name], typeof (await import("underwritten-mcp" + path))[name]);
  } })()`;
  assert.equal((await run(["-e", script], { cwd: app })).stdout, "function function\n".repeat(6));
});

test("the browser exports bundle to a few kilobytes, with nothing of Node", async () => {
  for (const path of ["/contract", "/browser", "/project/browser"]) {
    const entry = join(app, "entry.js");
    writeFileSync(entry, importsOf([path]));
    const [{ output }] = await build({
      root: app,
      logLevel: "silent",
      build: { write: false, lib: { entry, formats: ["iife"], name: "bundle" } },
    });
    assert.ok(
      output[0].code.length < (path === "/browser" ? 18_000 : 8000) && !/node:|require\(/.test(output[0].code),
      `${path}: ${output[0].code.length} bytes`,
    );
  }
});

test("every export and every sample in the docs passes strict TypeScript", notUnderQemu("tsc cannot start"), () => {
  const pages = [
    "README.md",
    ...readdirSync(join(ROOT, "docs"))
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ];
  const blocks = pages.flatMap((page) => [
    ...readFileSync(join(ROOT, page), "utf8").matchAll(/^```(\w+)\n([^]*?)^```/gm),
  ]);
  blocks.filter(([, language]) => language === "json").forEach(([, , code]) => JSON.parse(code));
  const samples = blocks
    .filter(([, language]) => language === "ts")
    .map(([, , code], index) => [`sample${index}.mts`, code]);
  assert.ok(samples.length >= 5);
  const files = [
    ...samples,
    ["all.mts", importsOf(Object.keys(EXPORTS))],
    ["all.cts", importsOf(Object.keys(EXPORTS))],
  ];
  for (const [name, code] of files) writeFileSync(join(app, name), code);
  for (const name of ["@types/react", "@types/react-dom", "csstype", "@codemirror", "@lezer", "style-mod"])
    cpSync(join(ROOT, "node_modules", name), join(app, "node_modules", name), { recursive: true });
  check(
    "typescript",
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    ...files.map(([name]) => name),
  );
});

test("Nudge's hosts find it under their alias, with the addon in its platform package", async () => {
  const installed = join(app, "node_modules/@nudge-ui/mcp");
  const addon = readdirSync(installed).find((name) => name.endsWith(".node"));
  const platform = addon.split(".")[1];
  const platformPackage = join(app, "node_modules", `underwritten-mcp-${platform}`);
  mkdirSync(platformPackage);
  cpSync(join(ROOT, "npm", platform), platformPackage, { recursive: true });
  renameSync(join(installed, addon), join(platformPackage, addon));
  assert.match(await printEntry("@nudge-ui/mcp"), /"npx"/);

  const script = `import(url.pathToFileURL(require.resolve("@nudge-ui/mcp/project"))).then(async ({ startProjectBridge }) => {
    const bridge = await startProjectBridge({ appRoot: ".", projectId: "app", origin: "http://localhost:5173" });
    const doctor = child_process.spawn(process.execPath, ["node_modules/@nudge-ui/mcp/dist/cli.mjs", "doctor"], { stdio: "inherit" });
    doctor.on("exit", bridge.close);
  })`;
  assert.match(
    (await run(["-e", script], { cwd: app, env: { UNDERWRITTEN_RUNTIME_DIR: createTempDirectory() } })).stdout,
    /available: app/,
  );
});
