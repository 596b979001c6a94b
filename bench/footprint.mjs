// Start-up, memory, idle processor time and installed size.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

import { BIN, connect, getQuantile, ROOT, start, printTable, time, readUsage } from "./support.mjs";

const IDLE_MS = 5000;

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkFootprint({ original, relay }) {
  async function bareNode() {
    const { child, stop } = start([process.execPath, "-e", "fs.writeSync(1, '.'); setInterval(() => {}, 1e6)"]);
    await once(child.stdout, "data");
    return { pid: Number(child.pid), stop };
  }
  const server = (/** @type {string | string[]} */ command) => async () => {
    const agent = await connect(command);
    await agent.request("tools/list");
    return agent;
  };
  const entrants = Object.entries({
    "Bare Node": bareNode,
    Ours: server(BIN),
    Original: original && server(original),
    Relay: relay && server(relay),
  }).flatMap(([name, begin]) =>
    begin ? [{ name, begin, times: /** @type {number[]} */ ([]), megabytes: 0, cpu: 0 }] : [],
  );

  for (let round = 0; round <= 30; round++) {
    for (const entrant of entrants) {
      const beginning = entrant.begin;
      /** @type {ReturnType<typeof beginning> | undefined} */
      let started;
      entrant.times.push(await time(() => (started = beginning())));
      const { pid, stop } = await /** @type {ReturnType<typeof beginning>} */ (started);
      if (round === 30) {
        await sleep(1000);
        const before = readUsage(pid);
        await sleep(IDLE_MS);
        Object.assign(entrant, {
          megabytes: before.megabytes,
          cpu: ((readUsage(pid).cpuMs - before.cpuMs) / IDLE_MS) * 100,
        });
      }
      await stop();
    }
  }
  const [floor, ours] = entrants;
  printTable(
    ["Process", "Spawn to tools/list, ms", "× ours", "MB above bare Node", "× ours", "Idle CPU, %"],
    entrants.map(({ name, times, megabytes, cpu }) => {
      const above = megabytes - floor.megabytes;
      return [
        name,
        getQuantile(times),
        getQuantile(times) / getQuantile(ours.times),
        above,
        above / (ours.megabytes - floor.megabytes),
        cpu,
      ];
    }),
  );
  const [{ unpackedSize }] = JSON.parse(
    execFileSync("npm", ["pack", "--dry-run", "--json", "--ignore-scripts"], {
      cwd: ROOT,
      encoding: "utf8",
      stdio: "pipe",
    }),
  );
  console.log(`Installed size: ${(unpackedSize / 1e6).toFixed(1)} MB`);
}
