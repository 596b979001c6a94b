// The prompt box beside an app that has controls of its own.
import assert from "node:assert/strict";

import { browserTest } from "./support/browser.mjs";
import { finish, row, waitForStatus, send, waitForRow, startApp } from "./support/vite-app.mjs";

/** `sessionStorage.seen` lists the input that has reached the app, in any page of the tab. */
const APP = {
  "index.html": `<!doctype html><meta name="viewport" content="width=device-width">
    <script>
      for (const type of ["keydown", "keyup", "click", "pointerdown", "touchstart", "touchend"])
        addEventListener(type, ({ target }) => target.localName === "underwritten-prompt-box" || (sessionStorage.seen = type), true);
    </script>
    <main style="margin-top: 80px"><h1>Orders</h1><button id="delete" autofocus>Delete order</button>
    <iframe srcdoc="<body onclick='top.sessionStorage.seen = 1' style='height: 100vh'>"></iframe></main>
    <nav style="position: fixed; inset: auto 0 0; height: 64px; display: flex"><button id="tab" style="flex: 1">Tab</button></nav>`,
};
const getSeen = (page) => page.evaluate(() => sessionStorage.seen);
const waitForPicked = (page, selector) => page.locator("#selector").getByText(selector, { exact: true }).waitFor();

async function getCenter(page, selector) {
  const { x, y, width, height } = await page.locator(selector).boundingBox();
  return [x + width / 2, y + height / 2];
}

browserTest("it collapses to an icon above a bottom bar, can be moved, and hides while picking", async (t, context) => {
  const { page } = await startApp(t, context, APP);
  await page.setViewportSize({ width: 390, height: 700 });
  await page.click("#pick");
  await page.click("#tab");
  await waitForPicked(page, "#tab");
  await page.click("#header");
  const icon = await page.locator("#box").boundingBox();
  assert.ok(icon.width <= 44 && icon.y + icon.height <= 700 - 64);

  await page.mouse.move(...(await getCenter(page, "#header")));
  await page.mouse.down();
  await page.mouse.move(30, 300, { steps: 3 });
  await page.mouse.up();
  await page.keyboard.press("ArrowUp");
  await page.reload();
  assert.deepEqual((await getCenter(page, "#header")).map(Math.round), [30, 268]);
  await page.click("#header");
  await page.click("#prompt");
  await page.waitForFunction(
    () => document.querySelector("underwritten-prompt-box").shadowRoot.getElementById("box").offsetLeft === 0,
  );
});

browserTest("picking by keyboard, by touch and over a frame reaches nothing of the app", async (t, context) => {
  const touchContext = await context.browser().newContext({ hasTouch: true });
  const { page } = await startApp(t, touchContext, APP);
  await page.locator("#pick").press("Enter");
  await page.getByText("use the arrow keys").waitFor();
  for (const key of ["ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await waitForPicked(page, "h1");
  await page.click("#pick");
  for (const key of ["Space", "ArrowDown", "ArrowDown", "ArrowDown", "Space"]) await page.keyboard.press(key);
  await waitForPicked(page, "#delete");
  await page.click("#pick");
  await page.mouse.click(...(await getCenter(page, "iframe")));
  await waitForPicked(page, "iframe");
  await page.tap("#pick");
  await page.touchscreen.tap(...(await getCenter(page, "#delete")));
  await waitForPicked(page, "#delete");
  assert.deepEqual([await getSeen(page), await page.inputValue("#prompt")], [undefined, ""]);
  await page.click("#delete");
  assert.equal(await getSeen(page), "click");
});

browserTest("input during a reload goes to the box, and not to the app", async (t, context) => {
  const { page } = await startApp(t, context, APP);
  async function reloadSlowly(act) {
    const released = createDeferred();
    await page.route("**/box.js", (route) => released.promise.then(() => route.continue()), { times: 1 });
    await page.reload({ waitUntil: "domcontentloaded" });
    await act();
    released.resolve();
  }
  await page.fill("#prompt", "make it");
  await reloadSlowly(() => page.keyboard.type(" blue"));
  assert.equal(await page.inputValue("#prompt"), "make it blue");
  await page.click("#pick");
  await reloadSlowly(async () => page.mouse.click(...(await getCenter(page, "#delete"))));
  await page.locator("#hint").waitFor();
  await page.click("h1");
  await waitForPicked(page, "h1");
  assert.equal(await getSeen(page), undefined);
});

function createDeferred() {
  const deferred = {};
  deferred.promise = new Promise((resolve) => (deferred.resolve = resolve));
  return deferred;
}

browserTest("a withdrawn prompt can be had back, with the element and the URL of its own page", async (t, context) => {
  const { page, call, url } = await startApp(t, context, { ...APP, "other.html": "<p>Other</p>" });
  await send(page, "first");
  await page.click("#pick");
  await page.click("h1");
  await waitForPicked(page, "h1");
  await page.goto(`${url}other.html`);
  await send(page, "second");
  await waitForRow(page, "second", "h1");
  await row(page, "second").getByRole("button", { name: "Withdraw" }).dblclick({ delay: 80 });
  await page.click("#edit-withdrawn");
  assert.deepEqual(
    [await page.locator("#prompts .words").allTextContents(), await page.inputValue("#prompt")],
    [["first"], "second"],
  );
  await page.click("#send");
  await finish(call, await call("nudge_listen"));
  const { pageContext } = await call("nudge_listen");
  assert.deepEqual([pageContext.url, pageContext.element.selector], [url, "h1"]);
});

browserTest("progress and outcomes are visible, in a long list and while collapsed", async (t, context) => {
  const { page, call } = await startApp(t, context);
  for (const prompt of ["one", "two", "three"]) {
    await send(page, prompt);
    await finish(call, await call("nudge_listen"), { summary: "Done.\nAll of it." });
  }
  await send(page, "four");
  const request = await call("nudge_listen");
  await waitForRow(page, "four", "Working");
  assert.equal(await row(page, "four").getByRole("button").count(), 0);
  await finish(call, request, { status: "working", summary: "Reading\nthe files" });
  const [summary, list] = [
    await page.getByText("the files").boundingBox(),
    await page.locator("#prompts").boundingBox(),
  ];
  assert.ok(summary.y + summary.height <= list.y + list.height);

  await page.click("#header");
  await finish(call, request, { status: "failed", error: "No such colour" });
  await page.reload();
  await page.getByText("1 failed").click();
  await page.getByText("1 failed").waitFor({ state: "detached" });
});

browserTest(
  "it works in a nested modal, beside an open popover, and after localStorage is cleared",
  async (t, context) => {
    const { page } = await startApp(t, context, {
      "index.html":
        '<dialog id="inner"><p>Inner</p></dialog><dialog id="outer"></dialog><div popover id="menu"><p id="item">Item</p></div>',
    });
    for (const id of ["outer", "inner"]) await page.evaluate((name) => window[name].showModal(), id);
    await send(page, "in a modal");
    await page.evaluate(() => (window.inner.close(), window.outer.close(), window.menu.showPopover()));
    await page.locator("#menu underwritten-prompt-box").waitFor({ state: "attached" });
    await page.click("#pick");
    await page.click("#item");
    await waitForPicked(page, "#item");
    assert.ok(await page.isVisible("#item"));

    await page.evaluate(() => localStorage.clear());
    await page.reload();
    await page.locator("#status").filter({ hasNotText: "Connecting" }).waitFor();
    assert.match(await page.textContent("#status"), /No agent is listening/);
  },
);

browserTest("it is there with Vite's bundled development mode", async (t, context) => {
  const { page, call } = await startApp(t, context, APP, { experimental: { bundledDev: true } });
  await send(page, "bundled");
  assert.equal((await call("nudge_listen")).prompt, "bundled");
  await waitForStatus(page, "The agent is working");
});
