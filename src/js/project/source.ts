// Where an element was written, from what frameworks leave on it in development.
/* oxlint-disable no-underscore-dangle -- These are the frameworks' own names. */

interface Fiber {
  /** React 18 and earlier. */
  _debugSource?: { fileName: string; lineNumber: number };
  /** React 19. */
  _debugStack?: Error;
  return?: Fiber | null;
}

interface Marked {
  __svelte_meta?: { loc: { file: string; line: number } };
  /** Its `ctx` is the component whose template has the element, also in a slot. */
  __vnode?: { ctx?: { type: { __file?: string } } };
}

/** A file with perhaps a line. From React 19 it is a URL, with a place in the code as it was served. */
export function getSource(element: Element): string | undefined {
  const { __svelte_meta: svelte, __vnode: vue } = element as Marked;
  const fiber = Object.entries(element).find(([name]) => name.startsWith("__reactFiber$"))?.[1] as Fiber | undefined;
  return (svelte && `${svelte.loc.file}:${svelte.loc.line}`) ?? vue?.ctx?.type.__file ?? fromReact(fiber);
}

/** An element that a library made is traced to where the app uses that. */
function fromReact(fiber: Fiber | null | undefined): string | undefined {
  if (!fiber) return undefined;
  const { _debugSource: source, _debugStack: error } = fiber;
  // The first frame is React's own function, and the second is what called it.
  const [, caller] = error?.stack?.match(/https?:\S+:\d+:\d+/g) ?? [];
  const place = source ? `${source.fileName}:${source.lineNumber}` : caller;
  return place && !place.includes("/node_modules/") ? place : fromReact(fiber.return);
}
