// Events from the other tabs that show the same workspace.

export interface Move {
  sourcePath: string;
  destinationPath: string;
}

/** A message may arrive before or after the `storage` events of its change. */
type TabEvent = ({ type: "move" } & Move) | { type: "reset" } | { type: "storage" };

const channel = new BroadcastChannel("underwritten-demo");

export function postToOtherTabs(event: TabEvent): void {
  // oxlint-disable-next-line unicorn/require-post-message-target-origin -- A BroadcastChannel takes none.
  channel.postMessage(event);
}

export function listenToOtherTabs(listener: (event: TabEvent) => void): void {
  channel.addEventListener("message", ({ data }: MessageEvent<TabEvent>) => listener(data));
  window.addEventListener("storage", () => listener({ type: "storage" }));
}
