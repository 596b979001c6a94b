// What the page shows: the changes of one workspace, and the hunks of those that are open.
import type { ListedChange, ListedHunk, ToolArguments, ToolResults } from "../tools.generated.js";
import { callTool, recordVisit, RequestError } from "./api.js";

const CHANGES_PER_PAGE = 30;
const HUNK_PAGE_BYTES = 30_000;
/** The name under which the history lists this page's own reverts. */
const OWN_AGENT = "review";

export interface Detail {
  hunks: ListedHunk[];
  brokenLinks: NonNullable<ToolResults["history"]["brokenLinks"]>;
  hasMore: boolean;
}

/** A whole change, one of its files, or one hunk of that. */
export interface Target {
  change: ListedChange;
  path?: string;
  number?: number;
}

export class Feed {
  changes: ListedChange[] = [];
  hasOlder = false;
  /** By change id: how many pages of hunks each open change shows, and those hunks. */
  readonly pageCounts = new Map<string, number>();
  details = new Map<string, Detail>();
  /** The last revert that failed, to show beside its button. */
  failure?: { target: Target; error: RequestError };
  path = "";
  #limit = CHANGES_PER_PAGE;
  #previousVisitMs?: number;
  #signature = "";

  /** `sessionId` names one of several folders. */
  constructor(
    readonly workspace: string,
    readonly sessionId?: string,
  ) {}

  /** Reads the history again, and returns whether anything on the page has changed. */
  async refresh(): Promise<boolean> {
    const { sessionId, path } = this;
    const changes: ListedChange[] = [];
    const listed = () => changes.filter(({ agent }) => path || agent !== OWN_AGENT);
    let cursor: string | undefined;
    do {
      const page = await callTool("history", { sessionId, path, cursor, limit: 200, pageSize: 1_000_000 });
      changes.push(...page.changes);
      cursor = page.nextCursor;
    } while (cursor && listed().length <= this.#limit);

    const shown = listed().slice(0, this.#limit);
    if (shown[0] && this.changes.length === 0) this.pageCounts.set(shown[0].id, 1);
    const signature = JSON.stringify([path, changes[0], shown, [...this.pageCounts], document.hidden]);
    if (signature === this.#signature) return false;
    const open = shown.filter(({ id }) => this.pageCounts.has(id));
    this.details = new Map(await Promise.all(open.map(async ({ id }) => [id, await this.#loadDetail(id)] as const)));
    const previousVisitMs = document.hidden ? undefined : await recordVisit(this.workspace);
    this.#previousVisitMs ??= previousVisitMs;
    this.changes = shown;
    this.hasOlder = listed().length > shown.length;
    this.#signature = signature;
    return true;
  }

  /** A change's time has whole seconds, so one from the second of the last visit counts as new. */
  isNew(change: ListedChange): boolean {
    return change.agent !== OWN_AGENT && Date.parse(change.time) + 1000 > (this.#previousVisitMs ?? Infinity);
  }

  showOlder(): void {
    this.#limit += CHANGES_PER_PAGE;
  }

  filterByPath(path: string): void {
    this.path = path;
    this.changes = [];
    this.#limit = CHANGES_PER_PAGE;
  }

  /** Reverts `target`, or with `isRestore` brings it back. It returns the result unless that failed. */
  async setReverted(target: Target, isRestore: boolean): Promise<ToolResults["undo"] | undefined> {
    const { change, path, number } = target;
    const values: ToolArguments["undo"] =
      isRestore && change.tool === "undo"
        ? { changeId: change.undoneBy }
        : {
            changeId: change.id,
            paths: path ? [path] : undefined,
            hunks: number ? [number] : undefined,
            redo: isRestore,
          };
    this.failure = undefined;
    try {
      return await callTool("undo", { ...values, sessionId: this.sessionId });
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.failure = { target, error };
      return undefined;
    }
  }

  async #loadDetail(changeId: string): Promise<Detail> {
    const { sessionId, path } = this;
    const detail: Detail = { hunks: [], brokenLinks: [], hasMore: true };
    let cursor: string | undefined;
    for (let count = this.pageCounts.get(changeId) ?? 0; count > 0 && detail.hasMore; count--) {
      const page = await callTool("history", {
        sessionId,
        changeId,
        path,
        cursor,
        hunks: true,
        pageSize: HUNK_PAGE_BYTES,
      });
      detail.hunks.push(...(page.hunks ?? []));
      detail.brokenLinks.push(...(page.brokenLinks ?? []));
      cursor = page.nextCursor;
      detail.hasMore = cursor !== undefined;
    }
    return detail;
  }
}
