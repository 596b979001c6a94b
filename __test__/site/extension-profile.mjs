// A browser profile with the extension. Starting one is slow, so one case after another uses it.
import { cpSync } from "node:fs";
import { join } from "node:path";

import { launchProfile, writeExtension } from "../support/extension.mjs";
import { createTempDirectory } from "../support/harness.mjs";

const VIEWPORT = { width: 1024, height: 400 };
const idleProfiles = [];

/** Headless Chromium. A subclass launches another browser. */
export class ExtensionProfile {
  directory = createTempDirectory();
  runtimeDirectory = createTempDirectory();
  extensionDirectory = join(this.runtimeDirectory, "extension");

  /** An idle profile keeps its port. A new one gets that of `findPort`. */
  static async acquire({ root, url, findPort }) {
    if (idleProfiles.length > 0) return idleProfiles.pop();
    const profile = Object.assign(new this(), { origin: new URL(url).origin, port: await findPort() });
    const flags = ["--port", profile.port, "--runtime-dir", profile.runtimeDirectory, "--allow-origin", profile.origin];
    writeExtension([process.execPath, join(root, "dist/bin/underwritten-mcp.js")], flags.map(String));
    await profile.restart(true);
    return profile;
  }

  static closeAll() {
    return Promise.all(idleProfiles.splice(0).map((profile) => profile.context.close()));
  }

  async restart(allowsFolder) {
    await this.context?.close();
    this.context = await this.launch({ folderOrigin: allowsFolder ? this.origin : undefined, viewport: VIEWPORT });
  }

  launch(options) {
    return launchProfile(this.directory, { extensionDirectory: this.extensionDirectory, ...options });
  }

  /** Makes the bridges that use `runtimeDirectory` the user's own. */
  shareSecret(runtimeDirectory) {
    cpSync(join(this.runtimeDirectory, "secrets"), join(runtimeDirectory, "secrets"), { recursive: true });
  }

  async release() {
    await Promise.all(
      this.context
        .pages()
        .slice(1)
        .map((page) => page.close()),
    );
    idleProfiles.push(this);
  }
}
