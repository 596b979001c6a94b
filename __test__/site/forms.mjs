// What the real editor makes of a text: recorded for CI, or compared with the bridge's model on outside files.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { startUnderwrittenBridge } from "underwritten-mcp";

import { ROOT, createTempDirectory, createRandom } from "../support/harness.mjs";
import { BLOCKS, writer } from "./documents.mjs";

const LANGUAGES =
  "sh shell zsh clj cljs cljc c++ cc cxx cs c# golang hs xml js javascript mjs cjs jl kt kts tex markdown mmd " +
  "objective-c pl pm plant-uml puml uml py rb rs ts typescript yml plain plaintext text txt JSON Toml objc a.b_c";

const ODD = [
  "",
  "```",
  "```js\nunclosed",
  "```js\r\nx\r\n```\r\n\r\n| a |\r\n|---|\r\n|b|\r\n",
  "```\n\n\n```\n```\nx\n``` \u00a0",
  "\t```SH\t\n\u00a0```\n\uFEFF```py",
  "```js\n```ts\n| a |\n|---|\n```\n```",
  "|\n|---|\n|\n||\nafter",
  "| a |\n|--|\n| b |",
  "| a | b |\n| :---: |\n| c |\n|---|\n | d | e | f | ",
  "|\u00a0a\u3000|\n|---|\n| lone\rreturn |",
  "one\rtwo\r```js\rx\r```\r",
  "```js\nx\n```\n [CODEBLOCK:code-block-import-1] \n[TABLE:table-import-1]\n|a|\n|---|\n",
  "[codeblock:code-block-import-1]\n```\nx\n```\n[CODEBLOCK:CODE-BLOCK-IMPORT-1]",
  "[TABLE:table-x]",
  LANGUAGES.replaceAll(/(\S+) ?/g, "```$1\nx\n```\n"),
];

export async function record(openEditor) {
  const write = writer(createRandom(1));
  const texts = [...BLOCKS, ...ODD, ...Array.from({ length: 12 }, write.document)];
  writeFileSync(join(ROOT, "__test__/cases/forms.json"), asJson(await observe(openEditor, texts)));
}

/** Says whether the model agrees with the editor on every markdown file below `folder`. */
export async function compare(openEditor, folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".md"));
  const texts = names.map((name) => readFileSync(join(folder, name), "utf8"));
  const file = join(createTempDirectory(), "forms.json");
  writeFileSync(file, asJson(await observe(openEditor, texts)));
  const options = { cwd: ROOT, env: { ...process.env, RECORDED_FORMS: file }, stdio: "inherit" };
  return spawnSync("cargo", ["test", "the_real_editor", "--", "--nocapture"], options).status === 0;
}

const asJson = (rows) => `[\n${rows.map((row) => JSON.stringify(row)).join(",\n")}\n]\n`;

/** Uses the tab's own actions, so nothing of the bridge's model comes into it. */
async function observe(openEditor, texts) {
  const rows = texts.map((text) => ({ text }));
  const watch = async (name, path, view) => {
    const { port, service, close } = await startUnderwrittenBridge({
      connectStdio: false,
      port: 0,
      runtimeDir: createTempDirectory(),
    });
    const editor = await openEditor({ ports: [port], files: { [path]: "" }, tickMs: 20 });
    await editor.user.open(path);
    await editor.user.view(view);
    const ask = (action) => service.dispatch(action, { waitMs: 20_000 });
    for (const row of rows) {
      // The bridge doubts a write that the editor does not show as predicted, which is what this is to find out.
      await ask({ type: "replace_current_document", markdown: row.text }).catch(() => {});
      for (let same = 0; same < 2;) {
        const { markdown } = await ask({ type: "get_current_document" });
        [same, row[name]] = [markdown === row[name] ? same + 1 : 0, markdown];
      }
    }
    await Promise.all([editor.close(), close()]);
  };
  await watch("raw", "a.md", "raw");
  await watch("write", "a.md", "write");
  await watch("plain", "a.txt", "raw");
  return rows;
}
