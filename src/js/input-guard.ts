// Sees a page's input before the app does. The Vite plugin runs it first, and the prompt box takes it over once loaded.

export interface InputGuard {
  /** While it is set, it gets each input event before any listener of the app. */
  intercept?: (event: Event) => void;
  /** What was typed for the box before that had loaded. */
  bufferedText: string;
  /** Sets whether the next page in this tab holds its input back until its box has loaded. */
  setHoldsNextPage(holds: boolean): void;
}

/** Returns the page's only guard. Its source text is sent to the page, so it may use nothing outside itself. */
export function installInputGuard(): InputGuard {
  const STORAGE_KEY = "underwritten-mcp-holds-input";
  /** The box may never load, for example after the plugin has been removed. */
  const HOLD_TIMEOUT_MS = 5000;
  const EVENT_TYPES =
    "keydown keyup keypress click dblclick auxclick contextmenu dragstart pointerdown pointermove pointerup " +
    "pointercancel mousedown mouseup touchstart touchmove touchend";
  const page = window as { underwrittenInputGuard?: InputGuard };
  if (page.underwrittenInputGuard) return page.underwrittenInputGuard;

  const guard: InputGuard = {
    bufferedText: "",
    setHoldsNextPage: (holds) =>
      holds ? sessionStorage.setItem(STORAGE_KEY, "true") : sessionStorage.removeItem(STORAGE_KEY),
  };
  function hold(event: Event): void {
    event.stopImmediatePropagation();
    const { key = "", ctrlKey, metaKey } = event as KeyboardEvent;
    if (key && (ctrlKey || metaKey)) return;
    event.preventDefault();
    if (event.type !== "keydown") return;
    if (key === "Backspace") guard.bufferedText = [...guard.bufferedText].slice(0, -1).join("");
    else if ([...key].length === 1) guard.bufferedText += key;
  }
  if (sessionStorage.getItem(STORAGE_KEY)) {
    guard.intercept = hold;
    guard.setHoldsNextPage(false);
    setTimeout(() => guard.intercept === hold && delete guard.intercept, HOLD_TIMEOUT_MS);
  }
  for (const type of EVENT_TYPES.split(" ")) {
    addEventListener(type, (event) => guard.intercept?.(event), {
      capture: true,
      passive: type === "touchmove" || type === "touchstart",
    });
  }
  return (page.underwrittenInputGuard = guard);
}
