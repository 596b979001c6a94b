// What `npm run test:site` runs on the real website about the history, here on the test tab.
import assert from "node:assert/strict";

import { HISTORY_CASES, outOfTime, TAB_HISTORY_CASES } from "./site/history-cases.mjs";
import { runInterruption } from "./site/interruption.mjs";
import { starter } from "./site/test-tab.mjs";
import { describe, notUnderQemu, SIDE_BY_SIDE, test } from "./support/test.mjs";

// Most of the time goes to waiting for a tab that has gone.
describe("every change can be undone", SIDE_BY_SIDE, () => {
  test("a call that runs out of time stops, and a repeat does the rest", notUnderQemu("reading takes it all"), (t) =>
    outOfTime(starter(t, { isShared: true, writeDelayMs: 300, timeouts: { call: 14_000 } }), 60),
  );
  for (const [name, body] of Object.entries({ ...HISTORY_CASES, ...TAB_HISTORY_CASES }))
    test(name, (t) => body(starter(t)));
  for (let seed = 0; seed < Number(process.env.INTERRUPTIONS ?? 12); seed++) {
    test(`random interruption ${seed}`, async (t) => {
      const tally = {};
      await runInterruption(starter(t), seed, tally);
      assert.ok(Object.keys(tally).some((name) => name.includes("ended")));
    });
  }
});
