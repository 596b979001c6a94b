// An MCP server with a range of ports of its own, so that many can run at once.
import { createRequire } from "node:module";

const [root, start, runtimeDir, timeouts, ...folders] = process.argv.slice(2);
const portRange = { start: Number(start), end: Number(start) + 10 };
const options = { portRange, sparePorts: true, runtimeDir, timeouts: JSON.parse(timeouts), folders };
await createRequire(import.meta.url)(root).startUnderwrittenBridge(options);
