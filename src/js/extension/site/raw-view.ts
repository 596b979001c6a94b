// The Raw view is one text area, as tall as its text.
import { findPartitionPoint } from "../binary-search.js";
import { HIGHLIGHT_MS, highlightRange, MAX_HIGHLIGHTS } from "../highlight.js";
import { TextAreaMirror } from "../text-area-mirror.js";
import { findRawTextArea } from "./internals.js";
import { getTextAreaSelection, setTextAreaSelection } from "./text-area.js";
import type { Selection, View, ViewUpdate } from "./view.js";

/** The highlights of the last edit. They would be out of place once the text changes. */
let highlightMirror: TextAreaMirror | undefined;

export class RawView implements View {
  constructor(readonly textArea: HTMLTextAreaElement) {}

  static find(): RawView | undefined {
    const textArea = findRawTextArea();
    return textArea ? new RawView(textArea) : undefined;
  }

  static clearHighlights(): void {
    highlightMirror?.remove();
    highlightMirror = undefined;
  }

  hasFocus(): boolean {
    return document.activeElement === this.textArea;
  }

  getSelection(): Selection {
    return getTextAreaSelection(this.textArea);
  }

  keepsFocusedElement(): boolean {
    return false;
  }

  prepareUpdate({ changes, selection, isByAgent }: ViewUpdate): () => void {
    RawView.clearHighlights();
    const scrollTop = scrollY;
    const anchor = this.#findScrollAnchor();
    return () => {
      if (selection) setTextAreaSelection(this.textArea, selection);
      scrollTo({ top: scrollTop, behavior: "instant" });
      const mirror = (highlightMirror = new TextAreaMirror(this.textArea));
      setTimeout(() => mirror.remove(), HIGHLIGHT_MS);
      if (anchor) scrollBy({ top: mirror.getTop(changes.mapPos(anchor.offset, 1)) - anchor.top, behavior: "instant" });

      let count = 0;
      changes.iterChangedRanges((_from, _to, from, to) => {
        if (isByAgent && from < to && count++ < MAX_HIGHLIGHTS) highlightRange(mirror.createRange(from, to));
      });
      const caretTop = selection && !isByAgent ? mirror.getTop(selection.head) : 0;
      if (caretTop < 0 || caretTop > innerHeight) scrollBy({ top: caretTop - innerHeight / 2, behavior: "instant" });
    };
  }

  /** The first visible character, if any is scrolled out of view. */
  #findScrollAnchor(): { offset: number; top: number } | undefined {
    if (this.textArea.getBoundingClientRect().top >= 0) return undefined;
    const mirror = new TextAreaMirror(this.textArea);
    const offset = findPartitionPoint(this.textArea.value.length, (index) => mirror.getTop(index) >= 0);
    const top = mirror.getTop(offset);
    mirror.remove();
    return { offset, top };
  }
}
