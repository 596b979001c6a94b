// An invisible copy of a text area's text, laid over it. The DOM gives no position for a text area's own characters.

const COPIED_STYLES = [
  "font",
  "font-feature-settings",
  "letter-spacing",
  "tab-size",
  "padding",
  "border-width",
  "white-space",
  "overflow-wrap",
  "word-break",
  "direction",
];

export class TextAreaMirror {
  readonly #element = document.createElement("div");
  readonly #text: Text;

  constructor(textArea: HTMLTextAreaElement) {
    const { left, top, width } = textArea.getBoundingClientRect();
    const computed = getComputedStyle(textArea);
    this.#element.style.cssText = `position: absolute; left: ${left + scrollX}px; top: ${top + scrollY}px;
      width: ${width}px; box-sizing: border-box; border: solid transparent; color: transparent; pointer-events: none`;
    for (const name of COPIED_STYLES) this.#element.style.setProperty(name, computed.getPropertyValue(name));
    this.#element.inert = true;
    this.#text = this.#element.appendChild(new Text(`${textArea.value} `));
    document.documentElement.append(this.#element);
  }

  createRange(from: number, to: number): Range {
    const range = new Range();
    range.setStart(this.#text, Math.min(from, this.#text.length - 1));
    range.setEnd(this.#text, Math.min(to, this.#text.length));
    return range;
  }

  /** Relative to the viewport. */
  getTop(offset: number): number {
    return this.createRange(offset, offset + 1).getBoundingClientRect().top;
  }

  remove(): void {
    this.#element.remove();
  }
}
