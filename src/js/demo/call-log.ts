// The list "What the agent did", with one line for each tool call.
import type { UnderwrittenFinishedCall } from "underwritten-mcp/contract";

import { createElement, getElement } from "../dom.js";

const MAX_LINES = 50;

/** Each tool's verb, and its object if the result names no single path. */
const DESCRIPTIONS: Record<string, [verb: string, defaultObject: string]> = {
  apply_markdown_edits: ["Edited", "the text"],
  create_file: ["Wrote", "files"],
  create_folder: ["Created", "a folder"],
  delete_path: ["Deleted", "files"],
  find_links: ["Checked", "links"],
  get_current_document: ["Read", "the open document"],
  get_workspace_status: ["Checked", "the workspace"],
  history: ["Read", "the history"],
  list_files: ["Listed", "files"],
  move_path: ["Moved to", "new paths"],
  move_section: ["Moved a section to", "a new position"],
  open_file: ["Opened", "a file"],
  read_file: ["Read", "files"],
  replace_current_document: ["Rewrote", "the open document"],
  save_document: ["Saved", "the open document"],
  search_files: ["Searched", "files"],
};

export function logCall(call: UnderwrittenFinishedCall): void {
  const log = getElement("log");
  log.prepend(createElement("li", {}, createElement("time", {}, timeFormat.format()), describeCall(call)));
  log.children[MAX_LINES]?.remove();
}

const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

function describeCall({ tool, outcome, path }: UnderwrittenFinishedCall): string {
  if (outcome === "failed") return `Called ${tool}, which failed`;
  if (outcome === "dry-run") return `Previewed ${tool}`;
  if (tool === "undo") return "Undid a change";
  const [verb, defaultObject] = DESCRIPTIONS[tool] ?? ["Called", tool];
  return `${verb} ${path || defaultObject}`;
}
