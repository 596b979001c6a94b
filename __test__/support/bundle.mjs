import { build } from "vite";

/** The code of `entry` with all its imports, as one ES module. */
export async function bundleModule(entry) {
  const [{ output }] = await build({
    logLevel: "silent",
    define: { "process.env.NODE_ENV": '"production"' },
    build: { write: false, minify: false, lib: { entry, formats: ["es"] } },
  });
  return output[0].code;
}
