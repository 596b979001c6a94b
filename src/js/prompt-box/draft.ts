// Takes a half-typed prompt through a reload, which the agent's edits cause at any moment.
import type { PageContext } from "underwritten-mcp/project/browser";

import type { InputGuard } from "../input-guard.js";

interface Stored {
  text: string;
  selection: [number, number];
  hasFocus: boolean;
  isOpen: boolean;
  isPicking: boolean;
  context?: PageContext;
}

export class Draft {
  context?: PageContext;
  isPicking = false;
  readonly #key: string;

  constructor(
    projectId: string,
    readonly field: HTMLTextAreaElement,
    readonly box: HTMLDetailsElement,
    guard: InputGuard,
  ) {
    this.#key = `underwritten-mcp-draft:${projectId}`;
    const stored = JSON.parse(sessionStorage.getItem(this.#key) ?? "null") as Stored | null;
    if (stored) {
      field.value = stored.text;
      box.open = stored.isOpen;
      this.context = stored.context;
      this.isPicking = stored.isPicking;
      field.setSelectionRange(...stored.selection);
      if (stored.hasFocus && guard.bufferedText) field.setRangeText(guard.bufferedText, ...stored.selection, "end");
      if (stored.hasFocus) field.focus();
    }
    delete guard.intercept;
    field.addEventListener("input", () => this.save());
    window.addEventListener("pagehide", () => {
      this.save();
      guard.setHoldsNextPage(this.isPicking || this.#hasFocus());
    });
  }

  #hasFocus(): boolean {
    return (this.field.getRootNode() as ShadowRoot).activeElement === this.field;
  }

  save(): void {
    const { field, box, context, isPicking } = this;
    const selection: Stored["selection"] = [field.selectionStart, field.selectionEnd];
    const stored: Stored = {
      text: field.value,
      selection,
      hasFocus: this.#hasFocus(),
      isOpen: box.open,
      isPicking,
      context,
    };
    sessionStorage.setItem(this.#key, JSON.stringify(stored));
  }
}
