// Every tool through every interface, on a page that costs next to nothing.
import { startUnderwrittenBridge } from "underwritten-mcp";

import { connectEditor, openPage, servePages } from "./pages.mjs";
import {
  BIN,
  connect,
  formatFigure,
  registerCleanup,
  getQuantile,
  replace,
  sample,
  SIZES,
  start,
  printTable,
  time,
} from "./support.mjs";

/**
 * A round of calls that leaves the workspace as it found it: tool, arguments, command words and stdin.
 * @type {(text: string) => [string, object, string, string?][]}
 */
const cycle = (text) => [
  ["get_workspace_status", {}, "workspace status"],
  ["create_folder", { path: "d" }, "files mkdir d"],
  ["create_file", { path: "a.md", content: text }, "files create a.md -", text],
  ["move_path", { sourcePath: "a.md", destinationPath: "d" }, "files move a.md d"],
  ["list_files", { recursive: true }, "files list --recursive"],
  ["read_file", { path: "d/a.md", pageSize: 2e6 }, "files read d/a.md"],
  ["search_files", { query: "Part 1" }, "files search Part"],
  ["find_links", { broken: true }, "files links --broken"],
  ["open_file", { path: "d/a.md", discardUnsavedChanges: true }, "files open d/a.md --discard-unsaved-changes"],
  ["get_current_document", { pageSize: 2e6 }, "document get"],
  ["replace_current_document", { markdown: `x${text}` }, "document replace -", `x${text}`],
  ["apply_markdown_edits", replace("v0.", "v1."), "document edit -", JSON.stringify(replace("v0.", "v1.").edits)],
  ["move_section", { section: "Part 1", title: "One" }, "document move-section - --title One", "Part 1"],
  ["undo", {}, "undo"],
  ["history", {}, "history"],
  ["save_document", {}, "document save"],
  ["delete_path", { path: "d", force: true }, "files delete d --force"],
];

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkTools({ browser }) {
  const { port, service, close } = await startUnderwrittenBridge({ connectStdio: false, port: 0 });
  registerCleanup(close);
  await connectEditor(await openPage(browser, (await servePages()).url), port);
  const command = [...BIN, "--port", `${port}`];
  const agent = await connect(command);
  /** @type {((step: ReturnType<typeof cycle>[number]) => Promise<unknown>)[]} */
  const interfaces = [
    ([name, values]) => agent.text(name, values),
    ([name, values]) => service.callTool(/** @type {any} */ (name), values),
    async ([, , words, input]) => {
      const { child, exited } = start([...command, ...words.split(" ")]);
      child.stdin.end(input);
      child.stdout.resume();
      if ((await exited)[0] !== 0) throw new Error(`"${words}" failed.`);
    },
  ];

  const rows = cycle("").map(([name]) => [name]);
  for (const through of interfaces) {
    const medians = rows.map(() => /** @type {string[]} */ ([]));
    for (const size of Object.values(SIZES)) {
      const [steps, samples] = [cycle(sample(size)), rows.map(() => /** @type {number[]} */ ([]))];
      for (let round = 0; round < 9; round++) {
        for (const [index, step] of steps.entries()) samples[index].push(await time(() => through(step)));
      }
      samples.forEach((each, index) => medians[index].push(formatFigure(getQuantile(each))));
    }
    rows.forEach((row, index) => row.push(medians[index].join(" / ")));
  }
  printTable([`ms at ${Object.keys(SIZES).join(" / ")}`, "MCP, attached", "Node", "Terminal"], rows);
}
