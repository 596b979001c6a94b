// Whether an input method is composing text in the page.

export class CompositionTracker {
  #composingText = "";

  constructor() {
    addEventListener("compositionupdate", ({ data }) => (this.#composingText = data), true);
    addEventListener("input", (event) => (event as InputEvent).isComposing || this.#end(), true);
    for (const type of ["compositionend", "focusout", "pointerdown"]) addEventListener(type, () => this.#end(), true);
  }

  /** A page that removes the composing text from its DOM ends the composition without any event. */
  get isActive(): boolean {
    const { activeElement } = document;
    if (this.#composingText === "" || !activeElement) return false;
    const text = activeElement instanceof HTMLTextAreaElement ? activeElement.value : activeElement.textContent;
    return text.includes(this.#composingText);
  }

  #end(): void {
    this.#composingText = "";
  }
}
