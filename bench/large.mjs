// Searches, link checks and moves in a large directory, beside ripgrep, lychee and IWE.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { createTempDirectory } from "./test-support.mjs";
import { BIN, connect, getQuantile, printTable, time, readUsage } from "./support.mjs";

const QUESTION = "sharing state between threads safely";
const CHANGED_FILE_COUNT = 3;

/**
 * @typedef {object} Job
 * @property {string} name
 * @property {[string, object]} call
 * @property {"ripgrep" | "lychee" | "iwe"} peer
 * @property {string[]} peerArguments
 * @typedef {{ milliseconds: number, megabytes: number }} Sample
 */

/** @type {(query: string) => Job} */
const createSearchJob = (query) => ({
  name: `Search "${query}"`,
  call: ["search_files", { query }],
  peer: "ripgrep",
  peerArguments: ["--ignore-case", "--line-number", "--fixed-strings", query, "."],
});
const LYCHEE_ARGUMENTS = ["--offline", "--include-fragments", "--no-progress", "."];

/** @type {(firstPath: string) => Job[]} */
const listJobs = (firstPath) => [
  createSearchJob("deadlock"),
  createSearchJob("standard library"),
  { name: "Check links", call: ["find_links", { broken: true }], peer: "lychee", peerArguments: LYCHEE_ARGUMENTS },
  {
    name: "Plan a move",
    call: ["move_path", { sourcePath: firstPath, destinationPath: "moved.md", dryRun: true }],
    peer: "lychee",
    peerArguments: LYCHEE_ARGUMENTS,
  },
  {
    name: "Ranked search",
    call: ["search_files", { query: QUESTION, ranked: true }],
    peer: "iwe",
    peerArguments: ["find", "--lexical", QUESTION, "--limit", "10"],
  },
];

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkLargeDirectory(setup) {
  if (!setup.chapters) return console.log("This part needs --chapters, a directory of markdown files.");
  const names = readdirSync(setup.chapters).filter((name) => name.endsWith(".md"));
  for (const copyCount of (setup.copies ?? "5,50,500").split(",").map(Number)) {
    const root = createTempDirectory();
    const paths = Array.from({ length: copyCount }, (_, copy) => names.map((name) => `copy-${copy}/${name}`)).flat();
    for (const [index, path] of paths.entries())
      cpSync(join(setup.chapters, names[index % names.length]), join(root, path));
    spawnSync("sync");
    await sleep(1000);
    const rows = [];
    for (const job of listJobs(paths[names.length >> 1])) {
      rows.push(await measureJob(job, root, paths, setup[job.peer], paths.length > 10_000 ? 1 : 5));
    }
    const label = `${paths.length.toLocaleString("en")} files`;
    printTable([label, "Peer, ms", "MiB", "First call, ms", "× peer", "Repeated, ms", "× peer", "MiB"], rows);
    rmSync(root, { recursive: true });
  }
}

/**
 * Each round runs the peer, then a new server's first call, then that call again after some files have changed.
 * @type {(job: Job, root: string, paths: string[], peer: string | undefined, rounds: number) => Promise<(string | number)[]>}
 */
async function measureJob({ name, call, peerArguments }, root, paths, peer, rounds) {
  /** @type {Sample[][]} */
  const [peerSamples, firstSamples, repeatedSamples] = [[], [], []];
  for (let round = 0; round < rounds; round++) {
    peerSamples.push(
      peer ? runPeer([...peer.split(" "), ...peerArguments], root) : { milliseconds: NaN, megabytes: NaN },
    );
    const agent = await connect([...BIN, "--port", "0", "--folder", root]);
    await agent.request("tools/list");
    for (const samples of [firstSamples, repeatedSamples, repeatedSamples]) {
      const milliseconds = await time(() => agent.call(...call));
      samples.push({ milliseconds, megabytes: readUsage(agent.pid).peakMegabytes });
      for (const path of paths.slice(0, CHANGED_FILE_COUNT)) writeFileSync(join(root, path), "\n", { flag: "a" });
    }
    await agent.stop();
  }
  const getMedian = (/** @type {Sample[]} */ samples, /** @type {keyof Sample} */ key) =>
    getQuantile(samples.map((sample) => sample[key]));
  const [theirs, first, repeated] = [peerSamples, firstSamples, repeatedSamples].map((samples) =>
    getMedian(samples, "milliseconds"),
  );
  const memory = [peerSamples, repeatedSamples].map((samples) => getMedian(samples, "megabytes"));
  return [name, theirs, memory[0], first, first / theirs, repeated, repeated / theirs, memory[1]];
}

/**
 * GNU time gives the peak memory. A peer that finds broken links exits with 2.
 * @type {(command: string[], directory: string) => Sample}
 */
function runPeer(command, directory) {
  const report = join(createTempDirectory(), "time");
  const startedAt = performance.now();
  const { status } = spawnSync("/usr/bin/time", ["-f", "%M", "-o", report, ...command], {
    cwd: directory,
    maxBuffer: 2 ** 30,
  });
  const milliseconds = performance.now() - startedAt;
  if (status !== 0 && status !== 2) return { milliseconds: NaN, megabytes: NaN };
  return { milliseconds, megabytes: Number(readFileSync(report, "utf8").trim().split("\n").at(-1)) / 1024 };
}

/**
 * How often the right page is among the first three.
 * @param {import("./support.mjs").Setup} setup
 */
export async function benchmarkRelevance({ vault, iwe }) {
  if (!vault) return console.log("This part needs --vault, the English vault of obsidian-help.");
  /** @type {[string, string][]} */
  const questions = Object.entries(
    JSON.parse(readFileSync(new URL("questions.json", import.meta.url), "utf8")).questions,
  );
  const root = join(createTempDirectory(), "vault");
  mkdirSync(root);
  cpSync(vault, root, { recursive: true });
  const agent = await connect([...BIN, "--port", "0", "--folder", root]);
  /** @type {Record<string, (query: string) => Promise<string[]> | string[]>} */
  const engines = { Ours: async (query) => (await agent.call("search_files", { query, ranked: true })).paths };
  if (iwe) {
    engines.IWE = (query) => {
      const [program, ...flags] = [...iwe.split(" "), "find", "--lexical", query, "--limit", "10", "--format", "keys"];
      const { status, stdout } = spawnSync(program, flags, { cwd: root, encoding: "utf8" });
      assert.equal(status, 0);
      return stdout.split("\n").map((key) => `${key}.md`);
    };
  }
  const rows = [];
  for (const [name, search] of Object.entries(engines)) {
    /** @type {number[]} */
    const ranks = [];
    for (const [query, page] of questions)
      ranks.push((await search(query)).findIndex((path) => `/${path}`.endsWith(`/${page}`)));
    rows.push([name, ...[1, 3].map((count) => ranks.filter((rank) => rank >= 0 && rank < count).length)]);
  }
  printTable([`${questions.length} questions`, "Right page first", "In the first three"], rows);
}
