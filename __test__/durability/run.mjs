// `npm run test:durability`: power cuts, contention, a full disk and the limits. It needs Linux, root and strace.
import { parseArgs } from "node:util";

import { test } from "../support/test.mjs";
import { checkContention, checkWideRaces } from "./contention.mjs";
import { checkFullDisks } from "./full-disk.mjs";
import { checkLimits } from "./limits.mjs";
import { checkPowerCuts } from "./power-cuts.mjs";

const { values } = parseArgs({
  options: {
    only: { type: "string", default: "" },
    cuts: { type: "string", default: "300" },
    seconds: { type: "string", default: "60" },
    seed: { type: "string", default: "1" },
  },
});
const checks = {
  "power cuts": (t) => checkPowerCuts(t, Number(values.cuts), Number(values.seed)),
  contention: (t) => checkContention(t, 1000 * values.seconds),
  "wide races": checkWideRaces,
  "full disks": checkFullDisks,
  limits: checkLimits,
};
for (const [name, check] of Object.entries(checks))
  if (new RegExp(values.only).test(name)) test(name, { timeout: Infinity }, check);
