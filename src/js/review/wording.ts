// The page's words for what the history lists.
import type { ListedChange } from "../tools.generated.js";
import type { RequestError } from "./api.js";

const VERBS: Partial<Record<string, string>> = {
  apply_markdown_edits: "Edited",
  create_file: "Wrote",
  create_folder: "Created the folder",
  delete_path: "Deleted",
  move_path: "Moved",
  move_section: "Restructured",
  open_file: "Discarded unsaved text in",
  replace_current_document: "Rewrote",
  save_document: "Saved",
};

export const STATE_LABELS: Record<ListedChange["state"], string> = {
  done: "",
  undone: "Reverted",
  partlyUndone: "Partly reverted",
  partial: "Interrupted",
  unfinished: "Unfinished",
  kept: "Backup",
};

export function describeChange({ tool, files, fileCount = files.length, undoes, redoes }: ListedChange): string {
  const verb = redoes ? "Restored a change to" : undoes ? "Reverted a change to" : (VERBS[tool] ?? "Changed");
  if (tool === "move_path" && files.length >= 2) {
    return `Moved ${files[0]} to ${files[1]}${fileCount > 2 ? ", and more" : ""}`;
  }
  if (fileCount > 2) return `${verb} ${fileCount.toLocaleString()} files`;
  return `${verb} ${files.join(" and ") || "the untitled document"}`;
}

/** A tool's error goes on to advise an agent, so a conflict keeps only its cause. */
export function describeFailure({ code, message }: RequestError): string {
  const cause = /not undone: (.*?)\. To see it/s.exec(message)?.[1];
  return code === "UNDO_CONFLICT" && cause ? `Nothing was changed: ${cause}.` : message;
}

export function formatDay(time: string): string {
  const toDay = (milliseconds: number) => new Date(milliseconds).toLocaleDateString(undefined, { dateStyle: "full" });
  const day = toDay(Date.parse(time));
  return day === toDay(Date.now()) ? "Today" : day === toDay(Date.now() - 86_400_000) ? "Yesterday" : day;
}

export function formatTime(time: string): string {
  return new Date(time).toLocaleTimeString(undefined, { timeStyle: "short" });
}
