// When this tab was last focused, and which other tab of the same origin was focused later.
// Tabs find a new bridge one by one, and without this the first would get the calls.
/* oxlint-disable unicorn/require-post-message-target-origin -- A channel takes none. */

type Note = [sessionId: string, lastFocusAt: number | null];

export class Focus {
  lastAt: number | null = document.hasFocus() ? Date.now() : null;
  #others = new Map<string, number>();
  #channel: BroadcastChannel;

  /** Only tabs that look on the same `ports` hear each other. `onNote` is called when one has spoken. */
  constructor(
    readonly sessionId: string,
    ports: readonly number[],
    closing: AbortSignal,
    onNote: () => void,
  ) {
    this.#channel = new BroadcastChannel(`underwritten-mcp ${ports}`);
    this.#channel.addEventListener("message", ({ data: [other, at] }: MessageEvent<Note>) => {
      const isNew = !this.#others.has(other);
      if (at === null) this.#others.delete(other);
      else this.#others.set(other, at);
      if (isNew && at !== null) this.broadcast();
      onNote();
    });
    const leave = (): void => this.#channel.postMessage([sessionId, null] satisfies Note);
    window.addEventListener("pagehide", leave, { signal: closing });
    closing.addEventListener("abort", () => (leave(), this.#channel.close()));
    this.broadcast();
  }

  get laterTab(): string | undefined {
    const [[latest, at] = [undefined, 0]] = [...this.#others].toSorted(([, a], [, b]) => b - a);
    return at > (this.lastAt ?? 0) ? latest : undefined;
  }

  broadcast(): void {
    this.#channel.postMessage([this.sessionId, this.lastAt ?? 0] satisfies Note);
  }
}
