// One list for all tabs of an origin, which outlives reloads. IndexedDB runs their changes one at a time.
/* oxlint-disable unicorn/require-post-message-target-origin -- A channel takes none. */

import { getResult, runTransaction } from "../browser/database.js";

const DATABASE = "underwritten-mcp-prompts";
const STORE = "projects";

export class SharedList<T> {
  readonly #channel: BroadcastChannel;
  #isClosed = false;

  /** `onForeignChange` is called after another tab has changed the list. */
  constructor(
    readonly key: string,
    onForeignChange: () => void,
  ) {
    this.#channel = new BroadcastChannel(`${DATABASE} ${key}`);
    this.#channel.addEventListener("message", onForeignChange);
  }

  /** `change` returns a new list, or the same one to leave it. Resolves to that once it is stored. */
  async update(change: (items: readonly T[]) => readonly T[]): Promise<readonly T[]> {
    const [before, after] = await runTransaction(DATABASE, STORE, async (store) => {
      const stored = (await getResult<readonly T[] | undefined>(store.get(this.key))) ?? [];
      const changed = change(stored);
      if (changed !== stored) store.put(changed, this.key);
      return [stored, changed] as const;
    });
    if (after !== before && !this.#isClosed) this.#channel.postMessage(null);
    return after;
  }

  close(): void {
    this.#isClosed = true;
    this.#channel.close();
  }
}
