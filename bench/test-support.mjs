// The tests' helpers have no types, so they are loaded out of the type checker's sight, and described here.

/** @type {(path: string) => Promise<any>} */
const load = (path) => import(`../__test__/${path}.mjs`);
const [harness, website] = await Promise.all([load("support/harness"), load("site/website")]);

/** @type {() => string} */
export const createTempDirectory = harness.createTempDirectory;
/** @type {() => Promise<{ port: number, flags: string[] }>} */
export const createPrivateBridge = harness.createPrivateBridge;
/** @type {(seed: number) => <T>(choices: T[]) => T} */
export const createRandom = harness.createRandom;
/**
 * @type {(options: object) => Promise<{
 *   user: { page: import("playwright-core").Page, reload: () => Promise<void> },
 *   stored: () => Promise<Record<string, unknown>>,
 *   close: () => Promise<void>,
 * }>}
 */
export const openWorkspace = website.openWebsite;
