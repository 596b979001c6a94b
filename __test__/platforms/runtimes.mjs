// Other versions of Node, and other runtimes, with the addon that this machine built.
import { join } from "node:path";

import { installFromNpm } from "../support/toolchain-cache.mjs";
import { ROOT, runSuite } from "./cross.mjs";

export const node = (version) => (files) => {
  const name = `node-${process.platform}-${process.arch}`;
  runSuite(join(installFromNpm(`node-${version}`, [`${name}@${version}`]), name, "bin/node"), ROOT, files);
};

/** Node runs the tests, and the runtime runs every bin that they start. */
export const runtime =
  (name, ...flags) =>
  (files) => {
    const command = [join(installFromNpm(name, [name]), ".bin", name), ...flags];
    const chosen = files.length > 0 ? files : ["smoke", "process"];
    runSuite(process.execPath, ROOT, chosen, { BIN_RUNTIME: JSON.stringify(command) });
  };
