// The list of prompts, each with its state. All text enters the page as text, never as HTML.
import type { QueuedPrompt } from "underwritten-mcp/project/browser";

const LABELS: Record<QueuedPrompt["status"], string> = {
  waiting: "Waiting",
  sending: "Sending",
  working: "Working",
  completed: "Completed",
  failed: "Failed",
  interrupted: "Interrupted",
};

/**
 * Rows are updated where they stand, so that a click or the focus in one is not lost. With `isWorkUnknown`, the bridge
 * knows nothing of the prompt that was being worked on.
 */
export function showPrompts(
  list: HTMLElement,
  prompts: readonly QueuedPrompt[],
  isWorkUnknown: boolean,
  remove: (prompt: QueuedPrompt) => void,
): void {
  const rows = new Map([...list.children].map((row) => [row.id, row as HTMLElement]));
  const template = list.previousElementSibling as HTMLTemplateElement;
  let changedRow: HTMLElement | undefined;
  for (const prompt of prompts) {
    const row = rows.get(prompt.requestId) ?? (template.content.firstElementChild?.cloneNode(true) as HTMLElement);
    const isUnknown = prompt.status === "working" && isWorkUnknown;
    const texts = {
      words: prompt.prompt,
      element: prompt.context.element?.selector,
      state: isUnknown ? "Unknown" : LABELS[prompt.status],
      summary: prompt.summary,
      error: prompt.error,
      action: prompt.status === "waiting" ? "Withdraw" : "Dismiss",
    };
    for (const [name, text = ""] of Object.entries(texts)) {
      const cell = row.querySelector(`.${name}`) as HTMLElement;
      if (cell.textContent === text) continue;
      cell.textContent = text;
      changedRow = row;
    }
    Object.assign(row.querySelector("button") ?? {}, {
      // The second click of a double click lands on the row that has moved up.
      onclick: ({ detail }: MouseEvent) => detail < 2 && remove(prompt),
      // A prompt that is dismissed before it ends could not show its outcome.
      hidden: prompt.status === "sending" || (prompt.status === "working" && !isUnknown),
    });
    row.id = prompt.requestId;
    row.dataset.status = prompt.status;
    if (!rows.delete(prompt.requestId)) list.append(row);
  }
  for (const gone of rows.values()) gone.remove();
  if (changedRow) list.scrollTop = changedRow.offsetTop + changedRow.offsetHeight - list.clientHeight;
}
