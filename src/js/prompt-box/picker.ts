// Lets the user point at an element of the page, without the page noticing.
import type { InputGuard } from "../input-guard.js";

/** A frame would take the pointer's events for its own document. */
const FRAMES = "iframe, embed, object";
/** Cancelling one of these would prevent scrolling, which the user may need to reach an element. */
const SCROLL_EVENTS = ["touchstart", "touchmove", "pointermove", "pointercancel"];
const DOUBLE_CLICK_MS = 500;

export interface PickerParts {
  host: Element;
  outline: HTMLElement;
  hint: HTMLElement;
}

/** A click, a tap, Enter or Space picks the outlined element. Escape, or a click on the hint, picks nothing. */
export function pickElement(guard: InputGuard, { host, outline, hint }: PickerParts): Promise<Element | undefined> {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`${FRAMES} { pointer-events: none !important }`);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  // A double click on the button that starts the picker must pick nothing.
  const startedAt = performance.now();
  let hasMoved = false;
  let current: Element | undefined;

  function select(element: Element | undefined): void {
    current = element;
    outline.hidden = !element;
    if (!element) return;
    const { left, top, width, height, bottom } = element.getBoundingClientRect();
    Object.assign(outline.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    hint.classList.toggle("below", top < hint.offsetHeight + 16 && bottom < innerHeight / 2);
  }

  return new Promise((resolve) => {
    function finish(element: Element | undefined): void {
      document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet);
      outline.hidden = hint.hidden = true;
      // The rest of this gesture, such as its click or a repeat of its key, is not the app's either.
      guard.intercept = (event) => {
        const isNewGesture =
          event.type === "pointerdown" || (event.type === "keydown" && !(event as KeyboardEvent).repeat);
        if (isNewGesture) delete guard.intercept;
        else if (event.type !== "pointermove") blockEvent(event);
      };
      resolve(element);
    }

    guard.intercept = (event) => {
      blockEvent(event);
      if (event instanceof PointerEvent && /^pointer(move|up)$/.test(event.type)) {
        const target = event.target === host ? undefined : findElementAt(event);
        const isSecondClick =
          !hasMoved && event.pointerType === "mouse" && performance.now() - startedAt < DOUBLE_CLICK_MS;
        hasMoved ||= event.type === "pointermove";
        if (event.type === "pointerup" && !isSecondClick) finish(target);
        else if (target) select(target);
      } else if (event instanceof KeyboardEvent && event.type === "keydown") {
        if (event.key === "Escape") return finish(undefined);
        if (current && !event.repeat && (event.key === "Enter" || event.key === " ")) return finish(current);
        const next = findNeighbour(current, event, host);
        next?.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
        select(next);
      }
    };
  });
}

function blockEvent(event: Event): void {
  event.stopImmediatePropagation();
  const isBrowserShortcut = event instanceof KeyboardEvent && (event.ctrlKey || event.metaKey);
  if (!isBrowserShortcut && !SCROLL_EVENTS.includes(event.type)) event.preventDefault();
}

function findElementAt(event: PointerEvent): Element | undefined {
  const target = event.composedPath().find((node) => node instanceof Element);
  const isUnderPointer = (frame: Element): boolean => {
    const { left, right, top, bottom } = frame.getBoundingClientRect();
    return left <= event.clientX && event.clientX < right && top <= event.clientY && event.clientY < bottom;
  };
  return [...(target?.querySelectorAll(FRAMES) ?? [])].findLast(isUnderPointer) ?? target;
}

/** Down and up follow the order of the document, left goes to the parent, and right to the first child. */
function findNeighbour(
  current: Element | undefined,
  { key, shiftKey }: KeyboardEvent,
  host: Element,
): Element | undefined {
  const scope = host.closest("dialog:modal") ?? document.body;
  const elements = [...scope.querySelectorAll("*")].filter((element) => element !== host && element.checkVisibility());
  if (!key.startsWith("Arrow") && key !== "Tab") return current;
  if (!current) return elements.find((element) => element.getBoundingClientRect().top >= 0) ?? elements[0];
  const index = elements.indexOf(current);
  if (key === "ArrowLeft") return elements.findLast((other) => other !== current && other.contains(current)) ?? current;
  if (key === "ArrowRight") return elements.find((other) => other !== current && current.contains(other)) ?? current;
  return elements[index + (key === "ArrowUp" || (key === "Tab" && shiftKey) ? -1 : 1)] ?? current;
}
