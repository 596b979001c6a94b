// A temporary directory that the library serves without a tab.
import { writeDirectory } from "./disk-files.mjs";
import { createTempDirectory, startLibrary } from "./harness.mjs";

export function createDirectory(files) {
  const root = createTempDirectory();
  writeDirectory(root, files);
  return root;
}

/** `options` are those of `startUnderwrittenBridge`, and `root`. */
export async function serveDirectory(
  t,
  files,
  { root = createTempDirectory(), runtimeDir = createTempDirectory(), ...options } = {},
) {
  writeDirectory(root, files);
  const { service } = await startLibrary(t, { folders: [root], runtimeDir, ...options });
  return { root, runtimeDir, call: (name, values) => service.callTool(name, values) };
}
