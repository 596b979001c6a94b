// Builds the addon for another platform, and lays out a copy of the project that uses it.
import { cpSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

import { folder, installFromConda, sh } from "../support/toolchain-cache.mjs";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const RUST = "1.95.0";

/** One Rust for all targets, with a C compiler that links against glibc 2.28. */
export function toolchain() {
  const parts = ["rust", "rust-src", "rust-std-x86_64-pc-windows-msvc"];
  return installFromConda("toolchain", [...parts.map((part) => `${part}=${RUST}`), "sysroot_linux-64=2.28"]);
}

/** Gives the folder that holds the library. */
export function compile(target, rustFlags, cargoFlags = [], env = {}) {
  const [bin, built] = [join(toolchain(), "bin"), folder("target", target)];
  sh([join(bin, "cargo"), "build", "--release", "--locked", "--target", target, ...cargoFlags], {
    cwd: ROOT,
    env: {
      PATH: bin + delimiter + process.env.PATH,
      CARGO_TARGET_DIR: built,
      CARGO_ENCODED_RUSTFLAGS: rustFlags.join("\x1f"),
      ...env,
    },
  });
  return join(built, target, "release");
}

/** For a target whose standard library conda-forge lacks, which is then built too. */
export function compileWithStd(target, rustFlags) {
  return compile(target, rustFlags, ["-Zbuild-std"], { RUSTC_BOOTSTRAP: "1" });
}

/** `platform` is npm's name for it, such as linux-arm64-gnu. The tools that tests use are that platform's too. */
export function stage(platform, library) {
  const project = folder(platform, "project");
  const files = sh(["git", "ls-files", "--cached", "--others", "--exclude-standard"], { cwd: ROOT, stdio: "pipe" });
  const names = new Set([...files.split("\n").map((path) => path.split("/")[0]), "dist"]);
  for (const name of names) {
    rmSync(join(project, name), { recursive: true, force: true });
    cpSync(join(ROOT, name), join(project, name), { recursive: true });
  }
  cpSync(library, join(project, `underwritten-mcp.${platform}.node`));
  const [os, cpu, libc] = platform.split("-");
  const flags = [`--os=${os}`, `--cpu=${cpu}`, ...(libc === "musl" ? ["--libc=musl"] : [])];
  sh(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", ...flags], { cwd: project });
  return project;
}

/**
 * A `node` script that starts Node through `launcher`, an emulator or a loader. Node would take the bare binary
 * for its own path, so it is told this script's.
 */
export function wrapNode(platform, launcher) {
  const [script, preload] = ["node", "own-path.cjs"].map((name) => join(folder(platform, "bin"), name));
  writeFileSync(preload, `process.execPath = ${JSON.stringify(script)};\n`);
  const words = [...launcher, "--require", preload].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  writeFileSync(script, `#!/bin/sh\nexec ${words.join(" ")} "$@"\n`, { mode: 0o755 });
  return script;
}

/** Runs the JavaScript tests with this Node first on the path. */
export function runSuite(node, project, files, env = {}) {
  const PATH = join(node, "..") + delimiter + process.env.PATH;
  sh([node, "scripts/test.mjs", ...files], { cwd: project, env: { PATH, ...env } });
}

export function requireFile(path, debianPackage) {
  if (!existsSync(path)) throw new Error(`${path} is missing. Debian has it in ${debianPackage}.`);
  return path;
}
