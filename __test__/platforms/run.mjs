// npm run test:platform -- <platform> [test files]. docs/testing.md says what each needs.
import { arm64, glibc, musl } from "./linux.mjs";
import { node, runtime } from "./runtimes.mjs";
import { windows } from "./wine.mjs";

const PLATFORMS = {
  windows,
  arm64,
  musl,
  glibc,
  ...Object.fromEntries([20, 22, 24, 26].map((version) => [`node${version}`, node(version)])),
  firefox: () => import("./firefox.mjs"),
  installers: () => import("./installers.mjs"),
  bun: runtime("bun"),
  deno: runtime("deno", "run", "--allow-all"),
};

const [name, ...files] = process.argv.slice(2);
try {
  if (!Object.hasOwn(PLATFORMS, name)) throw new Error(`Name one of: ${Object.keys(PLATFORMS).join(", ")}.`);
  await PLATFORMS[name](files);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
