// Lets the user move the box by its header: by dragging, or with the arrow keys.

const STORAGE_KEY = "underwritten-mcp-box-position";
const KEY_STEPS: Partial<Record<string, [number, number]>> = {
  ArrowLeft: [32, 0],
  ArrowRight: [-32, 0],
  ArrowUp: [0, 32],
  ArrowDown: [0, -32],
};
/** A pointer that moves less is a click. */
const DRAG_THRESHOLD_PIXELS = 5;

export function makeMovable(box: HTMLElement, handle: HTMLElement): void {
  /** From the right and from the bottom. The style sheet keeps the box on the screen. */
  function setOffsets(right: number, bottom: number): void {
    box.style.setProperty("--right", `${right}px`);
    box.style.setProperty("--bottom", `${bottom}px`);
    localStorage.setItem(STORAGE_KEY, JSON.stringify([right, bottom]));
  }
  function getOffsets(): [number, number] {
    const { right, bottom } = box.getBoundingClientRect();
    const { clientWidth } = document.documentElement;
    return [clientWidth - right, innerHeight - bottom];
  }

  const stored = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "null") as [number, number] | null;
  if (stored) setOffsets(...stored);
  new ResizeObserver(() => {
    box.style.setProperty("--width", `${box.offsetWidth}px`);
    box.style.setProperty("--height", `${box.offsetHeight}px`);
  }).observe(box);

  let drag: { x: number; y: number; offsets: [number, number]; hasMoved: boolean } | undefined;
  handle.addEventListener("pointerdown", ({ clientX, clientY, pointerId }) => {
    drag = { x: clientX, y: clientY, offsets: getOffsets(), hasMoved: false };
    handle.setPointerCapture(pointerId);
  });
  handle.addEventListener("pointermove", ({ clientX, clientY, pointerId }) => {
    if (!drag || !handle.hasPointerCapture(pointerId)) return;
    const [left, up] = [drag.x - clientX, drag.y - clientY];
    drag.hasMoved ||= Math.hypot(left, up) > DRAG_THRESHOLD_PIXELS;
    if (drag.hasMoved) setOffsets(drag.offsets[0] + left, drag.offsets[1] + up);
  });
  // The click that ends a drag must not collapse the box.
  handle.addEventListener("click", (event) => drag?.hasMoved && event.detail > 0 && event.preventDefault());
  handle.addEventListener("keydown", (event) => {
    const step = KEY_STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    const [right, bottom] = getOffsets();
    setOffsets(right + step[0], bottom + step[1]);
  });
}
