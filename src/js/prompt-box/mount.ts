// Puts the box on the page, in a shadow root outside the body, and keeps the two out of each other's way.
import css from "./box.css?inline";
import markup from "./box.html?raw";

declare const trustedTypes: { createPolicy<T>(name: string, rules: T): T } | undefined;

/** Keys and clicks in the box are none of the app's business. */
const OWN_EVENTS = ["keydown", "keyup", "keypress", "input", "paste", "click", "pointerdown", "mousedown", "focusin"];

export function mount(): ShadowRoot {
  const host = document.createElement("underwritten-prompt-box");
  const [root, sheet] = [host.attachShadow({ mode: "open" }), new CSSStyleSheet()];
  const rules = { createHTML: (): string => markup };
  const policy = typeof trustedTypes === "undefined" ? rules : trustedTypes.createPolicy("prompt-box", rules);
  root.innerHTML = (policy.createHTML as (text: string) => string)(markup);
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [sheet];

  for (const type of OWN_EVENTS) host.addEventListener(type, (event) => event.stopPropagation());
  // A dialog's focus trap would take the focus back.
  window.addEventListener("focusout", (event) => event.relatedTarget === host && event.stopPropagation(), true);
  // While a modal dialog is open, all that is outside it is inert. A click outside an open popover would close it.
  let layers: Element[] = [];
  function updateParent(): void {
    // In the order in which they were opened, which need not be that of the document.
    const open = [
      ...document.querySelectorAll("dialog:modal, [popover]:popover-open:not([popover=manual], [popover=hint])"),
    ];
    layers = [...new Set([...layers.filter((layer) => open.includes(layer)), ...open])];
    const parent = layers.at(-1) ?? document.documentElement;
    if (host.parentNode === parent) return;
    const focused = root.activeElement as HTMLElement | null;
    parent.append(host);
    root.querySelector<HTMLElement>("[popover]")?.showPopover();
    focused?.focus();
  }
  new MutationObserver(updateParent).observe(document, { subtree: true, childList: true, attributeFilter: ["open"] });
  document.addEventListener("toggle", updateParent, true);
  updateParent();
  return root;
}
