// Installs what is missing, then builds the addon and the JavaScript. It is cheap when nothing has changed.
// Options are passed on to `napi build`. All output goes to stderr, which keeps `npm pack --json` readable.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/**
 * @param {string} command
 * @param {string[]} args
 */
function run(command, args) {
  // npm is a batch file on Windows.
  const shell = command === "npm" && process.platform === "win32";
  const { status } = spawnSync(command, args, { stdio: ["ignore", 2, 2], shell });
  if (status !== 0) {
    console.error(`"${[command, ...args].join(" ")}" failed. Building needs Node 20.19+ and Rust (https://rustup.rs).`);
    process.exit(status ?? 1);
  }
}

const napi = "node_modules/@napi-rs/cli/dist/cli.js";
const tsc = "node_modules/typescript/bin/tsc";
if (!existsSync(napi) || !existsSync(tsc)) run("npm", ["ci", "--include=dev", "--ignore-scripts"]);

run("cargo", ["--version"]);
run(process.execPath, [
  napi,
  "build",
  "--platform",
  "--release",
  "--no-js",
  "--dts",
  "target/addon.d.ts",
  ...process.argv.slice(2),
]);
run(process.execPath, [tsc, "--project", "src/js/tsconfig.json"]);
run(process.execPath, [tsc, "--project", "src/js/tsconfig.browser.json"]);
writeFileSync("dist/esm/package.json", '{ "type": "module", "sideEffects": false }\n');

// The pages are built on the package's own exports, and Vite is only now sure to be installed.
const { build } = await import("vite");
/** @type {Record<string, import("vite").BuildEnvironmentOptions>} */
const PAGES = {
  demo: {
    modulePreload: false,
    license: { fileName: "licenses.md" },
    rolldownOptions: { output: { entryFileNames: "main.js", assetFileNames: "style.css" } },
  },
  // It runs in a site that is not ours, so it stays readable.
  extension: {
    minify: false,
    license: { fileName: "licenses.md" },
    rolldownOptions: {
      input: "src/js/extension/main.ts",
      output: { format: "iife", strict: true, entryFileNames: "content.js" },
    },
  },
  review: {
    modulePreload: false,
    rolldownOptions: { output: { entryFileNames: "main.js", assetFileNames: "style.css" } },
  },
  "prompt-box": { rolldownOptions: { input: "src/js/prompt-box/main.ts", output: { entryFileNames: "box.js" } } },
};
for (const [name, options] of Object.entries(PAGES)) {
  run(process.execPath, [tsc, "--project", `src/js/${name}/tsconfig.json`]);
  const common = { outDir: `../../../dist/${name}`, emptyOutDir: true, cssTarget: "chrome123" };
  await build({ root: `src/js/${name}`, logLevel: "warn", build: { ...common, ...options } });
}
// CodeMirror would take the package past its goal for size.
writeFileSync("dist/demo/main.js.gz", gzipSync(readFileSync("dist/demo/main.js")));
rmSync("dist/demo/main.js");
