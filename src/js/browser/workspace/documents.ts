// Reports an editor's documents as numbered versions, and runs the commands that refer to those.
import type {
  UnderwrittenDocumentReport,
  UnderwrittenDocumentsReport,
  UnderwrittenWorkspaceAction,
} from "../../contract/index.js";
import { ActionError } from "../action-error.js";
import { difference } from "../difference.js";
import { applyTextChanges, fit } from "../in-place.js";
import type { OpenDocument, WorkspaceEditor } from "./editor.js";

type ActionOf<Type> = Extract<UnderwrittenWorkspaceAction, { type: Type }>;

interface Version {
  number: number;
  id: number;
  text: string;
  sourceText?: string;
  savedText: string | null;
}

/** An edit that refers to an older version is planned again. */
const MAX_VERSIONS_PER_DOCUMENT = 8;
const TYPING_PAUSE_MS = 700;

export class DocumentVersions {
  /** By document id, newest first. */
  #versions = new Map<number, Version[]>();
  #lastNumber = 0;
  #typedAt = -Infinity;

  constructor(readonly editor: WorkspaceEditor) {}

  recordTyping(): void {
    this.#typedAt = performance.now();
  }

  report(knownVersions: number[]): UnderwrittenDocumentsReport {
    const { documents, activeIndex } = this.editor.getDocuments();
    const versions = new Map<number, Version[]>();
    const reports = documents.map((document) => {
      const earlier = this.#versions.get(document.id) ?? [];
      const current = this.#getVersion(document, earlier[0]);
      versions.set(document.id, [...new Set([current, ...earlier])].slice(0, MAX_VERSIONS_PER_DOCUMENT));
      const base = earlier.find(({ number }) => knownVersions.includes(number));
      return createReport(document, current, base);
    });
    this.#versions = versions;
    return { documents: reports, activeIndex, isUserTyping: performance.now() - this.#typedAt < TYPING_PAUSE_MS };
  }

  /** Nothing is awaited before `applyChanges`, so no key can come between the look at the text and the change. */
  async edit(action: ActionOf<"edit_document">): Promise<void> {
    const { version, isActive, canRebase, changes, sourceText, changeId } = action;
    const [base, document, isStillActive] = this.#find(version);
    const isValidBase = canRebase ? document.normalization?.sourceText === base.sourceText : hasTexts(document, base);
    const fitted = isValidBase && isActive === isStillActive && fit(changes, base.text, document.text);
    if (!fitted) throw createOutdatedError();
    const { id, path, savedText, text } = document;
    await this.editor.applyChanges(id, fitted, { changeId, sourceText });

    // A normalizing editor cannot tell that the edit has restored the saved text.
    if (path !== null && savedText !== null && sourceText === savedText && text === base.text) {
      const displayedText = applyTextChanges(text, fitted);
      await this.editor.markSaved(id, { path, savedText, displayedText });
    }
  }

  async markSaved({ version, path, savedText, isVersionSaved }: ActionOf<"mark_saved">): Promise<void> {
    const [{ id, text }] = this.#find(version);
    await this.editor.markSaved(id, { path, savedText, displayedText: isVersionSaved ? text : null });
  }

  #find(number: number): [Version, OpenDocument, isActive: boolean] {
    const version = [...this.#versions.values()].flat().find((each) => each.number === number);
    const { documents, activeIndex } = this.editor.getDocuments();
    const document = documents.find(({ id }) => id === version?.id);
    if (!version || !document) throw createOutdatedError();
    return [version, document, document === documents[activeIndex]];
  }

  #getVersion(document: OpenDocument, last?: Version): Version {
    if (last && hasTexts(document, last)) return last;
    const { id, text, normalization, savedText } = document;
    return { number: ++this.#lastNumber, id, text, sourceText: normalization?.sourceText, savedText };
  }
}

function hasTexts({ text, normalization, savedText }: OpenDocument, version: Version): boolean {
  return version.text === text && version.sourceText === normalization?.sourceText && version.savedText === savedText;
}

function createReport(document: OpenDocument, current: Version, base?: Version): UnderwrittenDocumentReport {
  const { path, title, text, savedText, selection, hasConflict = false, normalization } = document;
  return {
    version: current.number,
    baseVersion: base?.number,
    path: path ?? undefined,
    title,
    text: difference(base?.text ?? "", text),
    sourceText: normalization && difference(base?.sourceText ?? "", normalization.sourceText),
    savedText: savedText === null ? undefined : difference(base?.savedText ?? "", savedText),
    isMarkedUnsaved: isMarkedUnsaved(document),
    hasConflict,
    normalization: normalization?.mode,
    selection,
  };
}

export function isMarkedUnsaved(document: OpenDocument): boolean {
  return document.isMarkedUnsaved ?? document.text !== (document.savedText ?? "");
}

function createOutdatedError(): ActionError {
  return new ActionError("OUTDATED", "The document has changed since that version.");
}
