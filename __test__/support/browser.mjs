import { after } from "node:test";

import { chromiumPath, launchChromium } from "./chromium.mjs";
import { test } from "./test.mjs";

let sharedBrowser;
after(async () => (await sharedBrowser)?.close());

/** A test that gets a fresh browser context. Without Chromium it is skipped, except in CI. */
export function browserTest(name, body) {
  test(name, { skip: !chromiumPath && !process.env.CI && "Chromium was not found" }, async (t) => {
    if (!chromiumPath) throw new Error("Chromium was not found, and CI must run the browser tests.");
    const browser = await (sharedBrowser ??= launchChromium());
    t.after(() => Promise.all(browser.contexts().map((context) => context.close())));
    await body(t, await browser.newContext());
  });
}
