// Node's `test`, with a timeout on each one, and the reasons for which a test may be skipped.
import { Socket } from "node:net";
import { test as nodeTest } from "node:test";

export { describe } from "node:test";

export const IS_WINDOWS = process.platform === "win32";
const IS_EMULATED = Boolean(process.env.UNDER_WINE ?? process.env.UNDER_QEMU);

// Wine 8 fails a connection on which `fetch` asks for TCP keep-alive.
if (process.env.UNDER_WINE) {
  Socket.prototype.setKeepAlive = function () {
    return this;
  };
  const { connect } = Socket.prototype;
  Socket.prototype.connect = function (...words) {
    for (const symbol of Object.getOwnPropertySymbols(this))
      if (symbol.description === "kSetKeepAlive") this[symbol] = false;
    return connect.apply(this, words);
  };
}

/** Only a test that hangs should meet it, however slow the machine. */
const TIMEOUT_MS = IS_EMULATED ? 300_000 : 180_000;

/** For cases that mostly wait. */
export const SIDE_BY_SIDE = { concurrency: IS_EMULATED ? 3 : 8 };

export function test(name, ...rest) {
  const [body, options] = rest.toReversed();
  return nodeTest(name, { timeout: TIMEOUT_MS, ...options }, body);
}

export const onUnix = (what) => ({ skip: IS_WINDOWS && `Windows has no ${what}` });
export const onLinux = (what) => ({ skip: process.platform !== "linux" && `only Linux has ${what}` });
export const notUnderWine = (why) => ({ skip: Boolean(process.env.UNDER_WINE) && `under Wine, ${why}` });
export const notUnderQemu = (why) => ({ skip: Boolean(process.env.UNDER_QEMU) && `under qemu, ${why}` });
