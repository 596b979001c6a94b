// The page's requests to the `review` command, which admits only the key that it printed.
import type { ToolArguments, ToolResults } from "../tools.generated.js";

const TOKEN_KEY = "token";

// The key leaves the address bar, and lasts as long as this tab.
if (location.hash) sessionStorage.setItem(TOKEN_KEY, location.hash.slice(1));
history.replaceState(null, "", "/");
addEventListener("hashchange", () => location.reload());

export class RequestError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

async function post<Result>(path: string, body: object): Promise<Result> {
  const headers = { authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}` };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new RequestError("DISCONNECTED", "The review command has stopped. Run it again, and open its new address.");
  });
  const result = await response.json();
  if (!response.ok) throw new RequestError(result.error.code, result.error.message);
  return result;
}

export function callTool<Name extends "get_workspace_status" | "history" | "undo">(
  tool: Name,
  values: ToolArguments[Name],
): Promise<ToolResults[Name]> {
  return post("/call", { tool, arguments: values });
}

/** Returns the time of the previous visit, in Unix milliseconds. */
export async function recordVisit(workspace: string): Promise<number> {
  return (await post<{ previousMs: number | null }>("/visit", { workspace })).previousMs ?? 0;
}
