// What every part of the benchmark needs: processes, a lean MCP client, statistics and sample text.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/**
 * @typedef {object} Setup
 * @property {import("playwright-core").Browser} browser
 * @property {string} [original] The command that starts the TypeScript bridge.
 * @property {string} [previous] The command that starts an earlier build of this package.
 * @property {string} [files] The sizes of workspaces, such as "60,600".
 * @property {string} [docs] Folders of linked markdown, with commas between.
 * @property {string} [site] The URL of a build of the polling website.
 * @property {string} [currentSite] The URL of a build of today's website.
 * @property {string} [relay] The command that starts the relay.
 * @property {string} [relayPage] A page whose tool `get_current_document` returns `window.nextText()` through the relay.
 * @property {string} [corpus] A folder with real markdown files somewhere below it.
 * @property {string} [chapters] The markdown files of which the large directory has copies.
 * @property {string} [copies] How many copies, such as "5,50".
 * @property {string} [vault] The English vault of obsidian-help.
 * @property {string} [ripgrep] Its command.
 * @property {string} [lychee] Its command.
 * @property {string} [iwe] Its command.
 * @property {string} [minutes] How long to soak.
 */

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const BIN = [process.execPath, join(ROOT, "dist/bin/underwritten-mcp.js")];
export const SIZES = { "2 KB": 2000, "100 KB": 100_000, "1 MB": 1_000_000 };

// Keeps the benchmark's bridges apart from the user's own.
const runtimeDir = mkdtempSync(join(tmpdir(), "underwritten-bench-"));
process.env.UNDERWRITTEN_RUNTIME_DIR = runtimeDir;
process.on("exit", () => rmSync(runtimeDir, { recursive: true }));

/** @type {Set<() => unknown>} */
const cleanUps = new Set();

/**
 * Returns a function that runs `action` early.
 * @param {() => unknown} action
 */
export function registerCleanup(action) {
  cleanUps.add(action);
  return () => cleanUps.delete(action) && action();
}

export async function cleanUp() {
  for (const action of [...cleanUps].toReversed()) await action();
  cleanUps.clear();
}

/** @param {string[] | string} command */
export function start(command) {
  const [program, ...args] = Array.isArray(command) ? command : command.split(" ");
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"] });
  const exited = once(child, "exit");
  return { child, exited, stop: registerCleanup(() => (child.kill(), exited)) };
}

/**
 * The official clients would add their own cost to every figure, so this does only what a client must.
 * @param {string[] | string} command
 */
export async function connect(command) {
  const { child, stop } = start(command);
  /** @type {Map<number, (reply: any) => void>} */
  const waiting = new Map();
  /** @type {Buffer[]} */
  let parts = [];
  let [ids, characters] = [0, 0];
  child.stdout.on("data", (/** @type {Buffer} */ chunk) => {
    for (let end; (end = chunk.indexOf(10)) >= 0; chunk = chunk.subarray(end + 1)) {
      const reply = JSON.parse(Buffer.concat([...parts, chunk.subarray(0, end)]).toString());
      parts = [];
      waiting.get(reply.id)?.(reply);
      waiting.delete(reply.id);
    }
    parts.push(chunk);
  });
  /** @type {(method: string, params?: object) => Promise<any>} */
  const request = (method, params) =>
    new Promise((resolve) => {
      waiting.set(++ids, resolve);
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ids, method, params })}\n`);
    });
  /** @type {(name: string, values?: object) => Promise<string>} */
  async function text(name, values = {}) {
    const { result, error } = await request("tools/call", { name, arguments: values });
    if (error || result.isError) throw new Error(`${name}: ${error?.message ?? result.content[0].text}`);
    characters += result.content[0].text.length;
    return result.content[0].text;
  }
  await request("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  });
  child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  /** @type {(name: string, values?: object) => Promise<any>} */
  const call = async (name, values) => JSON.parse(await text(name, values));
  return { pid: Number(child.pid), request, text, call, stop, characters: () => characters };
}

/** @typedef {Awaited<ReturnType<typeof connect>>} Agent */

/** @param {() => Promise<unknown>} attempt */
export async function retry(attempt) {
  for (let left = 150; left > 0; left--) {
    if (
      await attempt().then(
        () => true,
        () => false,
      )
    )
      return;
    await sleep(100);
  }
  await attempt();
}

/** @param {() => unknown} work */
export async function time(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/**
 * The time of each run of `job`, when they follow each other for `duration`.
 * @type {(duration: number, job: () => unknown) => Promise<number>}
 */
export async function timeBackToBack(duration, job) {
  const started = performance.now();
  let runs = 0;
  for (; performance.now() < started + duration; runs++) await job();
  return (performance.now() - started) / runs;
}

/**
 * The times of each job, with at least `pause` before every run. They take turns.
 * @type {(runs: number, pause: number, jobs: ((run: number) => unknown)[]) => Promise<number[][]>}
 */
export async function timePaced(runs, pause, jobs) {
  const samples = jobs.map(() => /** @type {number[]} */ ([]));
  for (let run = 0; run < runs; run++) {
    for (const [index, job] of jobs.entries()) {
      // The golden ratio spreads the runs evenly over the tab's one-second tick.
      await sleep(pause + ((run * 618.034) % 1000));
      samples[index].push(await time(() => job(run)));
    }
  }
  return samples;
}

/** @type {(samples: number[], share?: number) => number} */
export const getQuantile = (samples, share = 0.5) =>
  samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * share) - 1];

/**
 * The median time of each job. They take turns, so that all meet the same noise.
 * @param {number} rounds
 * @param {(() => unknown)[]} jobs
 * @param {number} [burst] How many times in a row a job runs in its turn.
 */
export async function timeInTurn(rounds, jobs, burst = 1) {
  const samples = jobs.map(() => /** @type {number[]} */ ([]));
  for (let round = 0; round < rounds; round++) {
    for (const [index, job] of jobs.entries()) {
      for (let count = 0; count < burst; count++) samples[index].push(await time(job));
    }
  }
  return samples.map((each) => getQuantile(each));
}

/** @type {(value: number) => string} */
export const formatFigure = (value) =>
  Number.isFinite(value) ? Number(value.toPrecision(3)).toLocaleString("en") : "–";

/** @type {(columns: string[], rows: (string | number)[][]) => void} */
export function printTable(columns, rows) {
  const cell = (/** @type {string | number} */ value) => (typeof value === "number" ? formatFigure(value) : value);
  for (const row of [columns, columns.map(() => "---"), ...rows]) console.log(`| ${row.map(cell).join(" | ")} |`);
  console.log();
}

/**
 * Reads /proc, so the figures are missing outside Linux.
 * @param {number} pid
 */
export function readUsage(pid) {
  if (process.platform !== "linux")
    return { megabytes: NaN, peakMegabytes: NaN, cpuMs: NaN, descriptors: NaN, threads: NaN };
  const threads = readdirSync(`/proc/${pid}/task`);
  const nanoseconds = threads.map((thread) => {
    try {
      return parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"));
    } catch {
      // The thread has exited since it was listed.
      return 0;
    }
  });
  const megabytes = (/** @type {string} */ field) =>
    parseInt(readFileSync(`/proc/${pid}/status`, "utf8").split(`${field}:`)[1]) / 1024;
  return {
    megabytes: megabytes("VmRSS"),
    peakMegabytes: megabytes("VmHWM"),
    cpuMs: nanoseconds.reduce((sum, each) => sum + each) / 1e6,
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
    threads: threads.length,
  };
}

/**
 * Prose in which no two paragraphs are alike, ending in the anchor "v0.".
 * @param {number} size
 */
export function sample(size) {
  const words = 'the keeper wrote "nothing" in a café log every night while *storms* passed over his light'.split(" ");
  let text = "";
  for (let number = 0; text.length < size; number++) {
    const paragraph = Array.from({ length: 60 }, (_, index) => words[(number * index + (index >> 2)) % words.length]);
    text += `## Part ${number}\n\n${number}: ${paragraph.join(" ")}\n\n`;
  }
  return `${text.slice(0, size - 4)} v0.`;
}

/** @type {(text: string, newText: string, more?: object) => { edits: object[] }} */
export const replace = (text, newText, more) => ({ edits: [{ type: "replace", target: { text, ...more }, newText }] });
