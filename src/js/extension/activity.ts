// Describes an action for the indicator.
import type { WorkspaceEditor } from "../browser/index.js";
import { splitPath } from "../browser/workspace/entries.js";
import type { UnderwrittenFileOperation, UnderwrittenWorkspaceAction } from "../contract/index.js";

export interface Activity {
  description: string;
  isWrite: boolean;
}

/** Undefined for an action that the user would not care about. */
export function describeActivity(action: UnderwrittenWorkspaceAction, editor: WorkspaceEditor): Activity | undefined {
  function nameActiveDocument(): string {
    const { documents, activeIndex } = editor.getDocuments();
    return namePaths([documents[activeIndex]?.path ?? "the draft"]);
  }

  switch (action.type) {
    case "read_directories":
      return { description: "Listed files", isWrite: false };
    case "read_files":
      return { description: `Read ${namePaths(action.paths)}`, isWrite: false };
    case "get_documents":
      return { description: `Read ${nameActiveDocument()}`, isWrite: false };
    case "change_files":
      return { description: describeOperations(action.operations), isWrite: true };
    case "edit_document":
      return { description: `Edited ${action.isActive ? nameActiveDocument() : "another tab"}`, isWrite: true };
    case "open_document":
      return { description: `Opened ${namePaths([action.path])}`, isWrite: true };
    default:
      return undefined;
  }
}

function describeOperations(operations: UnderwrittenFileOperation[]): string {
  const onFiles = operations.filter(({ type }) => type === "write" || type === "move");
  const described = onFiles.length > 0 ? onFiles : operations;
  const [verb, otherVerb] = new Set(described.map(getVerb));
  const paths = described.map((operation) => (operation.type === "move" ? operation.from : operation.path));
  return `${otherVerb ? "Changed" : verb} ${namePaths(paths)}`;
}

function getVerb(operation: UnderwrittenFileOperation): string {
  if (operation.type === "move") return "Moved";
  if (operation.type !== "write") return operation.type === "create_directory" ? "Created" : "Deleted";
  if (operation.text === null) return "Deleted";
  return operation.expected === "missing" ? "Created" : "Saved";
}

function namePaths(paths: string[]): string {
  return paths.length === 1 ? splitPath(paths[0] ?? "")[1] : `${paths.length} files`;
}
