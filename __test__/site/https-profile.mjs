// Headed Chromium, in which the site's real origin leads to the local build. So the browser asks for permission to
// reach loopback, and xdotool answers. It needs a display with a window manager, and openssl.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createHttpServer, request } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { createTempDirectory } from "../support/harness.mjs";
import { ExtensionProfile } from "./extension-profile.mjs";

export const HTTPS_URL = "https://underwritten.app/";
/** In a window at the screen's corner, as of Chromium 156. */
const ALLOW_BUTTON = ["388", "217"];

export async function createHttpsProfile(siteUrl) {
  const port = await startProxy(siteUrl);
  const args = [
    `--host-resolver-rules=MAP underwritten.app 127.0.0.1:${port}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
    `--ip-address-space-overrides=127.0.0.1:${port}=public`,
    "--ignore-certificate-errors",
    "--window-position=0,0",
  ];
  return class extends ExtensionProfile {
    async launch(options) {
      const context = await super.launch({ ...options, args, headless: false });
      await answerPrompt(context, this.port);
      return context;
    }
  };
}

async function startProxy(siteUrl) {
  const file = join(createTempDirectory(), "site.pem");
  const options = ["-newkey", "rsa:2048", "-nodes", "-keyout", file, "-out", file, "-subj", "/CN=underwritten.app"];
  execFileSync("openssl", ["req", "-x509", ...options], { stdio: "ignore" });
  const server = createServer({ key: readFileSync(file), cert: readFileSync(file) }, ({ url }, response) => {
    request(new URL(url, siteUrl), (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))).end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return server.address().port;
}

/** Fails unless the extension's requests are held until Allow is pressed. */
async function answerPrompt(context, port) {
  let requestCount = 0;
  const server = createHttpServer((_, response) => response.end(String(++requestCount))).listen(port, "127.0.0.1");
  const page = await context.newPage();
  await page.goto(HTTPS_URL);
  await sleep(6000);
  assert.equal(requestCount, 0, "The browser did not ask for permission.");
  for (let attempt = 0; attempt < 10; attempt++) {
    // A prompt ignores a click that comes right after the pointer.
    execFileSync("xdotool", ["mousemove", "0", "0", "mousemove", ...ALLOW_BUTTON, "sleep", "1", "click", "1"]);
    await sleep(2000);
    if (requestCount > 0) break;
  }
  assert.ok(requestCount > 0, "The prompt was not answered.");
  await page.close();
  server.close().closeAllConnections();
}
