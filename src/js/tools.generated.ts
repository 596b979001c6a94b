// Generated from src/tools by `npm run generate`. Do not edit.
import type { UnderwrittenStorageMode } from "./contract/index.js";

export interface ToolResult {
  /** Things to know, though the call succeeded. */
  notices?: string[];
  [field: string]: unknown;
}

/**
 * A prefix of a text's hash, so it means the same in every workspace and after a restart.
 */
export type Revision = string;

/**
 * What a write adds to its tool's own result.
 */
export type Changed = { 
/**
 * For `undo`. Absent if nothing changed.
 */
changeId?: string, dryRun?: boolean, };

/**
 * A program gets the text after a write. A model does not, since it knows what it wrote.
 */
export type WrittenDocument = { markdown: string, 
/**
 * Whether it has unsaved changes. The editor's own rewriting is none.
 */
dirty: boolean, filePath: string | null, revision: Revision, storageMode: UnderwrittenStorageMode, title: string, };

export type EditedFile = { path: string, revision: Revision, matches: number, };

export type Moved = { sourcePath: string, destinationPath: string, };

export type Match = { path: string, line: number, 
/**
 * The nearest one at or above the line.
 */
heading?: string, snippet: string, };

export type Skipped = { path: string, reason: string, };

export type LiveTab = { sessionId: string, origin: string, trusted: boolean, 
/**
 * If our extension connects it.
 */
extensionVersion?: string, title?: string, activeFilePath?: string, storageMode: UnderwrittenStorageMode, visibilityState: "visible" | "hidden", ageMs: number, heartbeatAgeMs: number, };

export type ListedFolder = { sessionId: string, path: string, };

export type OtherDocument = { path: string, dirty: boolean, };

export type ListedChange = { id: string, 
/**
 * In UTC, as RFC 3339 writes it.
 */
time: string, agent: string, tool: string, 
/**
 * Those that it changed, or may have. An untitled document is none.
 */
files: Array<string>, 
/**
 * If not all of them are listed.
 */
fileCount?: number, state: "done" | "undone" | "partlyUndone" | "partial" | "unfinished" | "kept", undoes?: string, redoes?: string, undoneBy?: string, finishedBy?: string, };

export type ListedHunk = { path: string, 
/**
 * What happened to the path, such as "changed" or "moved to b.md".
 */
description: string, 
/**
 * The other end of a move.
 */
otherPath?: string, 
/**
 * For `undo`, if it can be undone by itself.
 */
number?: number, isUndone: boolean, 
/**
 * In the text after the change.
 */
line?: number, segments: ["kept" | "deleted" | "inserted", string][], };

export type FoundLink = { path: string, line: number, 
/**
 * Of a broken link, in characters from 1.
 */
column?: number, 
/**
 * As it is written.
 */
link: string, 
/**
 * The file or folder that it leads to. A URL has none.
 */
target?: string, missing?: "file" | "heading" | "definition", 
/**
 * An address that works, and that a broken link probably means.
 */
suggestion?: string, };

/**
 * Of what is no text, only the path may be known.
 */
export type FileDetails = { path: string, 
/**
 * From its front matter, or its first heading.
 */
title?: string, words?: number, bytes?: number, 
/**
 * In RFC 3339, if the store knows it.
 */
modified?: string, 
/**
 * Those of `keys` that it has.
 */
properties?: Record<string, string | string[]>, };

export type ValueCount = { value: string, 
/**
 * How many files have it.
 */
count: number, };

export type OutlineEntry = { 
/**
 * What a link to it has after `#`, on GitHub.
 */
anchor: string, 
/**
 * In its section, with all below it.
 */
words: number, depth: number, 
/**
 * From 1.
 */
line: number, 
/**
 * As it is written, inline markup included.
 */
text: string, };

export type UserSelection = { 
/**
 * Empty if the user only has a caret on that line.
 */
text: string, startLine: number, 
/**
 * Inclusive.
 */
endLine: number, 
/**
 * Present if `text` is truncated.
 */
more?: string, };

export type LinkProblem = { path: string, line: number, link: string, reason: string, };

export type Mention = { path: string, line: number, text: string, };

export type ListedSite = { path: string, dialect: UnderwrittenDialect, };

export type UnderwrittenDialect = "github" | "obsidian" | "jekyll" | "hugo" | "quarto" | "docusaurus" | "vitepress" | "mdbook" | "mkdocs";

export type Status = { 
/**
 * Without one, the tools for the open document fail.
 */
hasEditor: boolean, 
/**
 * The files in the editor's other document tabs.
 */
otherDocuments?: Array<OtherDocument>, 
/**
 * In an editor that cannot edit in place, a write waits while they are.
 */
userIsTyping: boolean, 
/**
 * How saved files are reached.
 */
fileAccess: "tab" | "disk", 
/**
 * The workspace's directory on the disk.
 */
folder?: string, 
/**
 * Whose link rules apply: that of the site at the root, or else of the first in `sites`.
 */
dialect: UnderwrittenDialect, 
/**
 * The sites in the root's folders, if the root has none.
 */
sites?: Array<ListedSite>, 
/**
 * The editor's tab, or else the folder. It is empty if calls must name one of `folders`.
 */
sessionId: string, 
/**
 * If `--folder` names several.
 */
folders?: Array<ListedFolder>, tabs: Array<LiveTab>, activeFilePath: string | null, hasNativeFolderSelected: boolean, hasUnsavedChanges: boolean, storageMode: UnderwrittenStorageMode, };

export type Listing = { 
/**
 * Left out with `details`, `keys` or `countBy`.
 */
paths: string[], files?: Array<FileDetails>, 
/**
 * With `countBy`, the most frequent first.
 */
counts?: Array<ValueCount>, 
/**
 * In all files, on every page.
 */
words?: number, 
/**
 * The first of those that were not entered, unless they are listed with the files.
 */
folders?: string[], 
/**
 * How many hidden and ignored entries were skipped.
 */
ignored?: number, 
/**
 * For a program, only if `pageSize` was given and there is more.
 */
nextCursor?: string, more?: string, };

/**
 * With `paths`, it has only `files` and the cursor.
 */
export type FileText = { path: string, revision: Revision, files?: FileText[], 
/**
 * Why one of the `files` has no text.
 */
error?: string, 
/**
 * Left out with `outlineOnly`, and for a `diff`.
 */
content: string, 
/**
 * With `since`. It is empty if nothing has changed.
 */
diff?: string, outline?: Array<OutlineEntry>, 
/**
 * Unless the text is whole.
 */
startLine?: number, 
/**
 * For a program, only if `pageSize` was given and there is more.
 */
nextCursor?: string, more?: string, };

export type Found = { matches: Array<Match>, 
/**
 * How many lines match, or with `ranked` how many sections.
 */
total: number, moreMatches: number, 
/**
 * With `ranked`, only those of `matches`, best first.
 */
paths: Array<string>, filesSearched: number, 
/**
 * The first files and folders that could not be searched.
 */
skipped?: Array<Skipped>, 
/**
 * How many hidden and ignored entries were skipped.
 */
ignored?: number, 
/**
 * For a program, only if `pageSize` was given and there is more.
 */
nextCursor?: string, more?: string, };

export type FoundLinks = { total: number, links: Array<FoundLink>, 
/**
 * With `orphans`, which `total` then counts.
 */
orphans?: string[], 
/**
 * With `broken`: how many links into the workspace were looked at.
 */
checked?: number, 
/**
 * With `broken`: how many of those only the generator could judge. They are not listed.
 */
undecided?: number, 
/**
 * How many hidden and ignored entries were skipped.
 */
ignored?: number, 
/**
 * For a program, only if `pageSize` was given and there is more.
 */
nextCursor?: string, more?: string, };

export type Opened = { markdown: string, 
/**
 * Whether it has unsaved changes. The editor's own rewriting is none.
 */
dirty: boolean, filePath: string | null, revision: Revision, storageMode: UnderwrittenStorageMode, title: string, 
/**
 * For a program, only if `pageSize` was given and there is more.
 */
nextCursor?: string, more?: string, };

export type Created = { path: string, revision: Revision, } & Partial<WrittenDocument> & { 
/**
 * The links that this call breaks, or writes although they lead nowhere.
 */
brokenLinks?: Array<LinkProblem>, };

export type AtPath = { path: string, };

export type MovedPath = { 
/**
 * With `moves`.
 */
moveCount?: number, sourcePath: string, destinationPath: string, linksUpdated: number, 
/**
 * How many texts were rewritten.
 */
fileCount: number, diff?: string, 
/**
 * The relative links that were broken already, and now start from another folder.
 */
unrepaired?: Array<LinkProblem>, 
/**
 * The lines that still have a moved path, in a form that is not repaired.
 */
mentions?: Array<Mention>, 
/**
 * How many hidden and ignored entries were not searched for links.
 */
ignored?: number, 
/**
 * The links that this call breaks, or writes although they lead nowhere.
 */
brokenLinks?: Array<LinkProblem>, };

export type Deleted = { path: string, 
/**
 * The links that this call breaks, or writes although they lead nowhere.
 */
brokenLinks?: Array<LinkProblem>, };

export type DocumentText = { 
/**
 * Left out with `outlineOnly`, and for a `diff`.
 */
markdown: string, 
/**
 * On the first page, if the editor reports it.
 */
selection?: UserSelection, 
/**
 * Whether it has unsaved changes. The editor's own rewriting is none.
 */
dirty: boolean, filePath: string | null, revision: Revision, storageMode: UnderwrittenStorageMode, title: string, 
/**
 * With `since`. It is empty if nothing has changed.
 */
diff?: string, outline?: Array<OutlineEntry>, 
/**
 * Unless the text is whole.
 */
startLine?: number, 
/**
 * For a program, only if `pageSize` was given and there is more.
 */
nextCursor?: string, more?: string, };

export type Replaced = { diff: string, markdown: string, 
/**
 * Whether it has unsaved changes. The editor's own rewriting is none.
 */
dirty: boolean, filePath: string | null, revision: Revision, storageMode: UnderwrittenStorageMode, title: string, 
/**
 * The links that this call breaks, or writes although they lead nowhere.
 */
brokenLinks?: Array<LinkProblem>, };

/**
 * The document's fields come with an edit of the open document, `path` with one of a file, and `files` with more.
 */
export type Edited = { fileCount?: number, files?: Array<EditedFile>, 
/**
 * With `glob`.
 */
filesWithoutMatch?: number, 
/**
 * With `glob`: how many hidden and ignored entries were skipped.
 */
ignored?: number, matches: number, diff: string, 
/**
 * How many links to changed headings were repaired.
 */
linksUpdated?: number, } & Partial<WrittenDocument> & Partial<EditedFile> & { 
/**
 * The links that this call breaks, or writes although they lead nowhere.
 */
brokenLinks?: Array<LinkProblem>, };

export type MovedSection = { 
/**
 * Where the section now starts. An untitled document has no path.
 */
path: string | null, line: number, words: number, linksUpdated: number, 
/**
 * How many texts were rewritten.
 */
fileCount: number, diff?: string, 
/**
 * The relative links that were broken already, and now start from another folder.
 */
unrepaired?: Array<LinkProblem>, 
/**
 * The lines that still have a moved path, in a form that is not repaired.
 */
mentions?: Array<Mention>, 
/**
 * How many hidden and ignored entries were not searched for links.
 */
ignored?: number, 
/**
 * The links that this call breaks, or writes although they lead nowhere.
 */
brokenLinks?: Array<LinkProblem>, };

export type Saved = { path: string, 
/**
 * Unless it was saved under another path.
 */
diff?: string, 
/**
 * Whether it has unsaved changes. The editor's own rewriting is none.
 */
dirty: boolean, filePath: string | null, revision: Revision, storageMode: UnderwrittenStorageMode, title: string, };

/**
 * Besides `undone`, it has the fields of whatever changed: the document, files, or the last path that was moved.
 */
export type Reverted = { undone: string, diff?: string, fileCount?: number, paths?: Array<string>, } & Partial<WrittenDocument> & Partial<Moved> & { 
/**
 * The links that this call breaks, or writes although they lead nowhere.
 */
brokenLinks?: Array<LinkProblem>, };

export type HistoryPage = { changes: Array<ListedChange>, 
/**
 * With `changeId`.
 */
diff?: string, 
/**
 * With `hunks`, in place of `diff`.
 */
hunks?: Array<ListedHunk>, 
/**
 * With `changeId`: the first of the links that the change broke.
 */
brokenLinks?: Array<LinkProblem>, 
/**
 * For a program, only if `pageSize` was given and there is more.
 */
nextCursor?: string, more?: string, };

export interface ToolResults {
  get_workspace_status: Status & ToolResult;
  list_files: Listing & ToolResult;
  read_file: FileText & ToolResult;
  search_files: Found & ToolResult;
  find_links: FoundLinks & ToolResult;
  open_file: Opened & Changed & ToolResult;
  create_file: Created & Changed & ToolResult;
  create_folder: AtPath & Changed & ToolResult;
  move_path: MovedPath & Changed & ToolResult;
  delete_path: Deleted & Changed & ToolResult;
  get_current_document: DocumentText & ToolResult;
  replace_current_document: Replaced & Changed & ToolResult;
  apply_markdown_edits: Edited & Changed & ToolResult;
  move_section: MovedSection & Changed & ToolResult;
  save_document: Saved & Changed & ToolResult;
  undo: Reverted & Changed & ToolResult;
  history: HistoryPage & ToolResult;
}

export interface ToolArguments {
  /** Show the folder or storage, whether there is an editor, its open file, unsaved changes and typing, and all live tabs. */
  get_workspace_status: {
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** List the files in a folder. Paths start at the workspace root. */
  list_files: {
    /** Default: the root. */
    path?: string;
    /** Go into subfolders. Default: true with glob, where or countBy. */
    recursive?: boolean;
    /** Such as *.md. */
    glob?: string;
    /** Only files with this front matter: {"tags":"sea","status":"draft"}. A list matches by item, and null if absent. */
    where?: Readonly<Record<string, unknown>>;
    /** List folders too. */
    includeDirectories?: boolean;
    /** Also list hidden and gitignored entries. */
    includeIgnored?: boolean;
    /** Give each file's title, words, bytes and modified time. */
    details?: boolean;
    /** Give these front matter keys of each file. */
    keys?: readonly string[];
    /** Instead of files, give each value of this key with its count. */
    countBy?: string;
    /** The nextCursor of the last page. */
    cursor?: string;
    /** Bytes per page (default 7000). Hosts may cut a page over 30000. */
    pageSize?: number;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Read a saved file without opening it. For the open file's unsaved text, use get_current_document. */
  read_file: {
    path?: string;
    /** Several files at once. */
    paths?: readonly string[];
    /** A revision from an earlier result. Returns only a diff of what has changed since. */
    since?: string;
    /** Only this section: a heading, or "Parent > Child". */
    section?: string;
    /** From 1. */
    startLine?: number;
    /** Inclusive. */
    endLine?: number;
    /** Headings with their lines, anchors and word counts, and no text. */
    outlineOnly?: boolean;
    /** Headings as well as the text. */
    includeOutline?: boolean;
    /** The nextCursor of the last page. */
    cursor?: string;
    /** Bytes per page (default 7000). Hosts may cut a page over 30000. */
    pageSize?: number;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Find text in the workspace's files, and in the open file's unsaved text. Returns matching lines, and the paths of all files that match. */
  search_files: {
    query: string;
    /** Find the sections that best match several words, in any order or inflection. */
    ranked?: boolean;
    /** A folder or file. Default: the root. */
    path?: string;
    /** Such as *.md, guides/** or !*.txt. */
    glob?: string;
    /** Only files with this front matter, as in list_files. */
    where?: Readonly<Record<string, unknown>>;
    /** Read query as a regular expression, without lookaround. */
    regex?: boolean;
    /** Default: case is ignored. */
    caseSensitive?: boolean;
    wholeWord?: boolean;
    /** Not in code, URLs, HTML or front matter. */
    proseOnly?: boolean;
    /** Also search hidden and gitignored files. */
    includeIgnored?: boolean;
    /** The most lines to return (default 20, or 10 if ranked). */
    limit?: number;
    /** The nextCursor of the last page. */
    cursor?: string;
    /** Bytes per page (default 7000). Hosts may cut a page over 30000. */
    pageSize?: number;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** List links: those to a file or heading, those from a file, or the broken ones. Or list orphans. */
  find_links: {
    /** A file or folder. */
    to?: string;
    /** A heading in that file. */
    section?: string;
    /** A file or folder. */
    from?: string;
    /** Only links whose file, heading or definition is missing. */
    broken?: boolean;
    /** List the notes and assets that nothing links to, in from or everywhere. */
    orphans?: boolean;
    /** Also look in hidden and gitignored files. */
    includeIgnored?: boolean;
    /** The nextCursor of the last page. */
    cursor?: string;
    /** Bytes per page (default 7000). Hosts may cut a page over 30000. */
    pageSize?: number;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Open a file in the user's editor and return its text. To only read it, use read_file. */
  open_file: {
    path: string;
    /** Drop the editor's unsaved changes. On the open file, this reverts it. */
    discardUnsavedChanges?: boolean;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Create a file with exactly this content, and any folders on its path. A new name without an extension gets .md. */
  create_file: {
    path: string;
    content?: string;
    /** Also open it in the user's editor. */
    openAfterCreate?: boolean;
    /** Replace an existing file. */
    overwrite?: boolean;
    /** Replace it even if undo cannot keep it, or you have read only part of it. */
    force?: boolean;
    /** Refuse unless the file being overwritten has this revision. */
    expectedRevision?: string;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Create a folder, and any folders on its path. */
  create_folder: {
    path: string;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Move or rename files or folders, and repair the links to and from them. It never overwrites. */
  move_path: {
    sourcePath?: string;
    /** The new path, or a folder to move into. */
    destinationPath?: string;
    /** Instead, several that happen at once, so chains and swaps work. */
    moves?: readonly {
      sourcePath: string;
      destinationPath: string;
    }[];
    /** Default: true. */
    updateLinks?: boolean;
    /** Also repair links in hidden and gitignored files. */
    includeIgnored?: boolean;
    dryRun?: boolean;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Delete a file or folder. */
  delete_path: {
    path: string;
    /** Needed for a folder that may not be empty, a file with unsaved or unread changes, or what undo cannot keep. */
    force?: boolean;
    /** Refuse unless the file has this revision. */
    expectedRevision?: string;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Read the document that is open in the editor, with its unsaved changes and the user's selection. */
  get_current_document: {
    /** A revision from an earlier result. Returns only a diff of what has changed since. */
    since?: string;
    /** Only this section: a heading, or "Parent > Child". */
    section?: string;
    /** From 1. */
    startLine?: number;
    /** Inclusive. */
    endLine?: number;
    /** Headings with their lines, anchors and word counts, and no text. */
    outlineOnly?: boolean;
    /** Headings as well as the text. */
    includeOutline?: boolean;
    /** The nextCursor of the last page. */
    cursor?: string;
    /** Bytes per page (default 7000). Hosts may cut a page over 30000. */
    pageSize?: number;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Replace the whole open document, without saving. Refused if it changed since you read it. */
  replace_current_document: {
    markdown: string;
    /** Refuse unless the text still has this revision. */
    expectedRevision?: string;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Edit by text, regex, section or front matter key; append and prepend need no target. Edits apply in order, and all succeed or none does. By default this edits the open document, without saving. With path, paths or glob it edits saved files and keeps every other byte. */
  apply_markdown_edits: {
    edits: readonly {
      type: "replace" | "insert_before" | "insert_after" | "delete" | "append" | "prepend";
      target?: {
        /** Exact text. It must match once, unless occurrence or all is given. */
        text?: string;
        /** Which match, from 1. */
        occurrence?: number;
        /** Edit every match. */
        all?: boolean;
        /** A heading, or "Parent > Child". Narrows text; alone, the whole section with its heading. */
        section?: string;
        /** text is a regular expression, and newText may use $1. */
        regex?: boolean;
        /** Not inside a longer word. */
        wholeWord?: boolean;
        /** Not in code, URLs, HTML or front matter. */
        proseOnly?: boolean;
        /** A key. Narrows text; alone, newText is its YAML value. */
        frontMatter?: string;
        /** With frontMatter: one whole item of that list. append on a key adds one. */
        item?: string;
        /** Match text in any case, and keep each match's case. */
        preserveCase?: boolean;
      };
      /** Needed by all types but delete. */
      newText?: string;
    }[];
    /** Edit this saved file instead of the open document. */
    path?: string;
    /** The same edits in each of these files. */
    paths?: readonly string[];
    /** Every file that matches, such as **\/*.md. Those without the target are skipped. */
    glob?: string;
    /** Only files with this front matter, as in list_files. */
    where?: Readonly<Record<string, unknown>>;
    /** Default: true, so links to a changed heading follow, in other files too. */
    updateLinks?: boolean;
    /** Let glob match hidden and gitignored files. */
    includeIgnored?: boolean;
    /** Show the diff and change nothing. */
    dryRun?: boolean;
    /** Refuse unless the text still has this revision. */
    expectedRevision?: string;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Move, promote or rename a section with its subsections, without retyping it. Or move some lines. With neither, merge the file path into toPath and delete it. Links and footnotes follow. */
  move_section: {
    /** A heading, or "Parent > Child". */
    section?: string;
    startLine?: number;
    /** Inclusive. */
    endLine?: number;
    /** Default: the open document. */
    path?: string;
    /** Another file, created if missing. By default it goes to the end. */
    toPath?: string;
    /** A section. */
    before?: string;
    /** A section. */
    after?: string;
    /** 1 to 6. Subheadings shift with it. */
    level?: number;
    title?: string;
    /** Also repair links in hidden and gitignored files. */
    includeIgnored?: boolean;
    dryRun?: boolean;
    /** Refuse unless the source has this revision. */
    expectedRevision?: string;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Save the open document. Only real changes are written, never the editor's reformatting. */
  save_document: {
    /** Save under this path instead. */
    path?: string;
    /** Replace an existing file. */
    overwrite?: boolean;
    /** Replace it even if undo cannot keep it, or you have read only part of it. */
    force?: boolean;
    /** Save the text just as the editor shows it, which may damage fences and tables. */
    acceptReformatting?: boolean;
    /** Refuse unless the text still has this revision. */
    expectedRevision?: string;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** Revert your latest change, or the one named. Later changes by others are kept; if they conflict, nothing changes. */
  undo: {
    /** From a write's result, or from history. That of an undo redoes. */
    changeId?: string;
    /** Only these files or folders of it. "!a.md" leaves one out. */
    paths?: readonly string[];
    /** Only these #numbers of one file, from history. */
    hunks?: readonly number[];
    /** Apply them again. */
    redo?: boolean;
    /** The user confirms that the change was made in this workspace. */
    sameWorkspace?: boolean;
    /** Another tab or folder. */
    sessionId?: string;
  };
  /** List this workspace's changes by all agents, newest first, or show the complete diff of one. */
  history: {
    /** Show this change's diff, with #numbers for undo. */
    changeId?: string;
    /** Give that as data. */
    hunks?: boolean;
    /** Only changes to this file or folder. */
    path?: string;
    /** How many to list (default 10). */
    limit?: number;
    /** The nextCursor of the last page. */
    cursor?: string;
    /** Bytes per page (default 7000). Hosts may cut a page over 30000. */
    pageSize?: number;
    /** Another tab or folder. */
    sessionId?: string;
  };
}
