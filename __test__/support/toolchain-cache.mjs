// A folder outside the project for what the slow checks install, and the commands that fill it.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const TOOLCHAIN_CACHE = process.env.CHECKS_DIR ?? join(homedir(), ".cache", "underwritten-mcp-checks");

export function folder(...names) {
  const path = join(TOOLCHAIN_CACHE, ...names);
  mkdirSync(path, { recursive: true });
  return path;
}

/** Runs a command to its end, and throws unless it succeeds. `env` adds to the environment. */
export function sh([command, ...words], { env, ...options } = {}) {
  const { status, error, stdout } = spawnSync(command, words, {
    stdio: "inherit",
    encoding: "utf8",
    env: { ...process.env, ...env },
    ...options,
  });
  if (error?.code === "ENOENT") throw new Error(`${command} is missing. docs/testing.md lists what to install.`);
  if (status !== 0) throw new Error(`${[command, ...words].join(" ")} failed.`);
  return stdout?.trim();
}

/** Installs npm packages once, and gives their `node_modules`. */
export function installFromNpm(name, packages, flags = []) {
  const modules = join(folder(name), "node_modules");
  if (!existsSync(join(modules, ".package-lock.json")))
    sh(["npm", "install", "--no-audit", "--no-fund", "--prefix", folder(name), ...flags, ...packages]);
  return modules;
}

/** Installs conda-forge packages once, and gives their prefix. */
export function installFromConda(name, packages) {
  const prefix = join(TOOLCHAIN_CACHE, name);
  if (!existsSync(join(prefix, "conda-meta")))
    sh(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", ...packages]);
  return prefix;
}
