// Measures this package beside its peers and its floors, in one run. docs/performance.md has the method.
import { cpus } from "node:os";
import { parseArgs } from "node:util";

import { launchChromium } from "../__test__/support/chromium.mjs";
import { benchmarkRestructuring } from "./book.mjs";
import { benchmarkDisk } from "./disk.mjs";
import { benchmarkExtension } from "./extension.mjs";
import { benchmarkFootprint } from "./footprint.mjs";
import { benchmarkHistory } from "./history.mjs";
import { benchmarkLargeDirectory, benchmarkRelevance } from "./large.mjs";
import { benchmarkProject } from "./project.mjs";
import { benchmarkPush, benchmarkSharing } from "./push.mjs";
import { benchmarkSoak } from "./soak.mjs";
import { benchmarkStalls } from "./stalls.mjs";
import { cleanUp } from "./support.mjs";
import { benchmarkTools } from "./tools.mjs";
import { benchmarkWebsite } from "./website.mjs";
import { benchmarkPorts, benchmarkTab } from "./workspaces.mjs";
import { benchmarkFixes, benchmarkRename } from "./writing.mjs";

const text = /** @type {const} */ ({ type: "string" });
const { values } = parseArgs({
  options: {
    only: text,
    original: text,
    previous: text,
    files: text,
    docs: text,
    site: text,
    "current-site": text,
    relay: text,
    "relay-page": text,
    corpus: text,
    minutes: text,
    chapters: text,
    copies: text,
    vault: text,
    ripgrep: text,
    lychee: text,
    iwe: text,
  },
});
const parts = {
  footprint: benchmarkFootprint,
  push: benchmarkPush,
  sharing: benchmarkSharing,
  tools: benchmarkTools,
  history: benchmarkHistory,
  project: benchmarkProject,
  website: benchmarkWebsite,
  extension: benchmarkExtension,
  rename: benchmarkRename,
  fixes: benchmarkFixes,
  ports: benchmarkPorts,
  tab: benchmarkTab,
  disk: benchmarkDisk,
  large: benchmarkLargeDirectory,
  relevance: benchmarkRelevance,
  stalls: benchmarkStalls,
  book: benchmarkRestructuring,
  soak: benchmarkSoak,
};
const chosen = values.only?.split(",") ?? Object.keys(parts).filter((name) => name !== "soak");
const unknown = chosen.find((name) => !(name in parts));
if (unknown) throw new Error(`--only takes ${Object.keys(parts).join(", ")}, not ${unknown}.`);

const browser = await launchChromium();
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, Chromium ${browser.version()}`);
try {
  for (const [name, part] of Object.entries(parts).filter(([each]) => chosen.includes(each))) {
    console.log(`\n## ${name}\n`);
    await part({ ...values, relayPage: values["relay-page"], currentSite: values["current-site"], browser });
    await cleanUp();
  }
} finally {
  await cleanUp();
  await browser.close();
}
