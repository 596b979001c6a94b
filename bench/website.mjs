// The unchanged website, beside the original bridge.
import { setTimeout as sleep } from "node:timers/promises";

import { openWebsite } from "./pages.mjs";
import {
  timeBackToBack,
  BIN,
  connect,
  timePaced,
  getQuantile,
  replace,
  sample,
  printTable,
  time,
  readUsage,
} from "./support.mjs";

const PACED_CALLS = 40;

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkWebsite({ browser, site, original }) {
  if (!site || !original) return console.log("Skipped: this needs --site and --original.");
  const agents = [await openWebsite(browser, site, original), await openWebsite(browser, site)];
  const text = sample(2000);
  const versions = new Map(agents.map((agent) => [agent, 0]));
  /** @typedef {(agent: (typeof agents)[number]) => Promise<unknown>} Job */
  const bump = (/** @type {Parameters<Job>[0]} */ agent) =>
    Number(versions.set(agent, Number(versions.get(agent)) + 1).get(agent));
  /** @type {Record<string, Job>} */
  const jobs = {
    read: (agent) => agent.text("get_current_document"),
    edit: (agent) => agent.text("apply_markdown_edits", replace(`v${versions.get(agent)}.`, `v${bump(agent)}.`)),
    replace: (agent) => agent.text("replace_current_document", { markdown: text.replace("v0.", `v${bump(agent)}.`) }),
  };
  for (const agent of agents) await jobs.replace(agent);

  /** @type {(string | number)[][]} */
  const rows = [];
  /** @type {(name: string, times: number[]) => void} */
  const compare = (name, [peer, ours]) => void rows.push([name, peer, ours, peer / ours]);
  /** @type {(job: Job, callers: typeof agents) => Promise<number[][]>} */
  const inTurn = (job, callers) =>
    timePaced(
      PACED_CALLS,
      500,
      callers.map((agent) => () => job(agent)),
    );
  for (const [name, job] of Object.entries(jobs)) {
    const samples = await inTurn(job, agents);
    for (const share of [0.5, 0.95])
      compare(
        `Paced ${name}, p${share * 100}`,
        samples.map((each) => getQuantile(each, share)),
      );
  }
  for (const name of ["read", "edit"]) {
    const times = [];
    for (const agent of agents) times.push(await timeBackToBack(20_000, () => jobs[name](agent)));
    compare(`Back-to-back ${name}s, each`, times);
  }
  printTable(["Work on 2 KB", "Original, ms", "Ours, ms", "Ratio"], rows);

  const together = [];
  for (const agent of agents) {
    const words = Array.from({ length: 10 }, (_, index) => `old${index}`);
    await agent.text("replace_current_document", { markdown: words.join(" ") });
    await sleep(1500);
    const took = await time(() =>
      Promise.all(words.map((word) => agent.text("apply_markdown_edits", replace(word, "new")))),
    );
    const kept = (await agent.call("get_current_document")).markdown.split("new").length - 1;
    const before = readUsage(agent.pid);
    await sleep(10_000);
    together.push([
      agent === agents[0] ? "Original" : "Ours",
      took,
      kept,
      before.megabytes,
      (readUsage(agent.pid).cpuMs - before.cpuMs) / 100,
    ]);
  }
  printTable(["Bridge", "Ten edits together, ms", "Kept", "MB after all this", "Idle CPU with a tab, %"], together);

  const [own, shared] = (await inTurn(jobs.read, [agents[1], { ...agents[1], ...(await connect(BIN)) }])).map((each) =>
    getQuantile(each),
  );
  printTable(["Paced read by the owner, ms", "By an attached adapter, ms", "Ratio"], [[own, shared, shared / own]]);
}
