// Briefly highlights what an agent has written, without changing the editor's DOM.

const NAME = "underwritten-mcp";
const COLOR = "rgb(250 204 21 / 0.4)";
export const HIGHLIGHT_MS = 2000;
/** For one edit. */
export const MAX_HIGHLIGHTS = 500;

let highlight: Highlight | undefined;

export function highlightRange(range: Range): void {
  // Firefox has the CSS Custom Highlight API from version 140.
  if (!CSS.highlights) return;
  if (!highlight) {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(`::highlight(${NAME}) { background-color: ${COLOR} }`);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
    CSS.highlights.set(NAME, (highlight = new Highlight()));
  }
  highlight.add(range);
  setTimeout(() => highlight?.delete(range), HIGHLIGHT_MS);
}

export function highlightElement(element: Element): void {
  element.animate({ backgroundColor: [COLOR, "transparent"] }, { duration: HIGHLIGHT_MS, easing: "ease-in" });
}
