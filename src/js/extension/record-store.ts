// Keeps the true text of each open document across a reload. The site's own draft has only the rewritten form.
import { getResult, runTransaction } from "../browser/database.js";

export interface StoredRecord {
  /** The site's own record of the last save. This one applies only while that is unchanged. */
  fingerprint: string | null;
  sourceText: string;
  savedText: string | null;
  needsRepair: boolean;
  hasByteOrderMark: boolean;
}

const DATABASE = "underwritten-mcp-documents";
const STORE = "records-1";
/** A browser tab that is closed leaves its records behind. */
const LIFETIME_MS = 30 * 24 * 60 * 60 * 1000;

export class RecordStore {
  /** Every record as of the page's load, and each one written since. */
  readonly #records = new Map<string, StoredRecord>();
  #ownRecords = new Map<string, StoredRecord>();
  /** Settles once the last `replace` is stored. After a failure, a reload keeps only the normalized form. */
  stored: Promise<unknown> = Promise.resolve();

  async load(): Promise<void> {
    await runTransaction(DATABASE, STORE, async (store) => {
      for (const entry of await getResult<(StoredRecord & { key: string; storedAt: number })[]>(store.getAll())) {
        this.#records.set(entry.key, entry);
        if (entry.storedAt < Date.now() - LIFETIME_MS) store.delete(entry.key);
      }
    }).catch(reportError);
  }

  get(key: string): StoredRecord | undefined {
    return this.#records.get(key);
  }

  /** Stores `records` in place of this page's earlier ones. */
  replace(records: Map<string, StoredRecord>): void {
    const changed = [...records].filter(([key, record]) => !isEqual(record, this.#ownRecords.get(key)));
    const removedKeys = [...this.#ownRecords.keys()].filter((key) => !records.has(key));
    this.#ownRecords = records;
    if (changed.length + removedKeys.length === 0) return;
    for (const key of removedKeys) this.#records.delete(key);
    for (const [key, record] of changed) this.#records.set(key, record);
    this.stored = runTransaction(DATABASE, STORE, (store) => {
      for (const key of removedKeys) store.delete(key);
      for (const [key, record] of changed) store.put({ ...record, key, storedAt: Date.now() }, key);
    }).catch(reportError);
  }
}

function isEqual(record: StoredRecord, other: StoredRecord | undefined): boolean {
  return Object.entries(record).every(([name, value]) => other?.[name as keyof StoredRecord] === value);
}
