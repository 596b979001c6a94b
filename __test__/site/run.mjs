// `npm run test:site -- --site <url>`: the named cases, random interruptions and random sessions, on a copy of the real website.
import { resolve } from "node:path";
import { parseArgs } from "node:util";

import { launchChromium } from "../support/chromium.mjs";
import { BOOK_CASES } from "./book-cases.mjs";
import { CASES } from "./cases.mjs";
import { CURRENT_SITE_CASES } from "./current-site-cases.mjs";
import { DISK_CASES } from "./disk-cases.mjs";
import { EXTENSION_CASES, POLLING_ONLY } from "./extension-cases.mjs";
import { ExtensionProfile } from "./extension-profile.mjs";
import { FILE_CASES } from "./file-cases.mjs";
import { runFirefoxJob } from "./firefox.mjs";
import { compare, record } from "./forms.mjs";
import { HISTORY_CASES, largeFolder, outOfTime, TAB_HISTORY_CASES } from "./history-cases.mjs";
import { createHttpsProfile, HTTPS_URL } from "./https-profile.mjs";
import { runInterruption } from "./interruption.mjs";
import { runSession } from "./session.mjs";
import { TAB_CASES } from "./tab-cases.mjs";
import { TYPING_CASES } from "./typing-cases.mjs";
import { openWebsite } from "./website.mjs";
import { startFixture } from "./fixture.mjs";

// Each takes minutes, and all of a small machine, so it runs only when it is named.
const SLOW_CASES = {
  "out of time": (start) => outOfTime(start, 600),
  "large folder": (start) => largeFolder(start, 450),
};

/** With `--folder`, files do not go through the page. */
const NOT_ON_DISK = /400 files|native folder's move|pauses all access|main job/;

const text = (fallback) => ({ type: "string", default: fallback });
const { values } = parseArgs({
  options: {
    site: text(),
    only: text(""),
    sessions: text("20"),
    interruptions: text("10"),
    seed: text("0"),
    parallel: text("6"),
    package: text("."),
    corpus: text(),
    disk: { type: "boolean" },
    current: { type: "boolean" },
    extension: { type: "boolean" },
    https: { type: "boolean" },
    firefox: text(),
    record: { type: "boolean" },
  },
});
if (!values.site) throw new Error("Give --site, the URL of a build of the website on this machine.");

const browser = await launchChromium();
const url = values.https ? HTTPS_URL : values.site;
const extension = values.extension
  ? { url, Profile: values.https ? await createHttpsProfile(values.site) : ExtensionProfile }
  : undefined;
const openEditor = (options) => openWebsite({ browser, url, ...options });
try {
  if (values.record) await record(openEditor);
  else process.exitCode = (await (values.corpus ? compare(openEditor, values.corpus) : runAll())) ? 0 : 1;
} finally {
  await Promise.all([browser.close(), ExtensionProfile.closeAll()]);
}

async function runAll() {
  const tally = {};
  const seeded = (name, count, run) =>
    Array.from({ length: Number(count) }, (_, index) => Number(values.seed) + index).map((seed) => [
      `${name} ${seed}`,
      (start) => run(start, seed, tally),
    ]);
  const jobs = [
    ...listNamedCases(),
    ...seeded("interruption", values.current || values.firefox ? 0 : values.interruptions, runInterruption),
    ...seeded("session", values.current || values.firefox ? 0 : values.sessions, runSession),
  ].filter(([name]) => new RegExp(values.only).test(name));
  if (Object.hasOwn(SLOW_CASES, values.only)) jobs.push([values.only, SLOW_CASES[values.only]]);
  // The site needs a core of its own to keep up with a typist.
  const isExclusive = ([name]) => name.startsWith("a typist");
  const shared = jobs.filter((job) => !isExclusive(job)).values();
  let failures = 0;
  const work = async (waiting) => {
    for (const [name, job] of waiting) if (!(await passes(name, job))) failures++;
  };
  await Promise.all(Array.from({ length: Number(values.parallel) }, () => work(shared)));
  await work(jobs.filter(isExclusive));
  console.log(Object.fromEntries(Object.entries(tally).toSorted(([a], [b]) => a.localeCompare(b))));
  console.log(`${jobs.length - failures} of ${jobs.length} passed.`);
  return failures === 0;
}

function listNamedCases() {
  if (values.firefox) return [["the main job in Firefox", (_start, t) => runFirefoxJob(t, values.firefox, url)]];
  if (values.current) return Object.entries(CURRENT_SITE_CASES);
  const shared = Object.entries({
    ...CASES,
    ...HISTORY_CASES,
    ...FILE_CASES,
    ...BOOK_CASES,
    ...(values.disk && DISK_CASES),
  });
  if (!values.extension)
    return [...shared, ...Object.entries(values.disk ? {} : { ...TAB_CASES, ...TAB_HISTORY_CASES })];
  const own = Object.entries({ ...EXTENSION_CASES, ...TYPING_CASES });
  return [
    ...shared.filter(([name]) => !POLLING_ONLY.test(name)),
    ...own.filter(([name]) => !(values.disk && NOT_ON_DISK.test(name))),
  ];
}

async function passes(name, job) {
  const cleanUps = [];
  const t = { after: (cleanUp) => cleanUps.unshift(cleanUp) };
  try {
    await job(
      (options) =>
        startFixture(t, {
          openEditor,
          root: resolve(values.package),
          onDisk: values.disk,
          hasTab: !values.current,
          extension,
          ...options,
        }),
      t,
    );
    console.log(`ok   ${name}`);
    return true;
  } catch (error) {
    console.log(`FAIL ${name}: ${error.code ?? ""} ${error.message}`);
    return false;
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
