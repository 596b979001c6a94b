// Reads a React 19 tree, and makes it commit at once.

export type Props = Record<string, unknown>;

export interface Fiber {
  child: Fiber | null;
  sibling: Fiber | null;
  type: unknown;
  memoizedProps: unknown;
  memoizedState: unknown;
  stateNode: unknown;
}

export interface FiberRoot {
  current: Fiber;
  /** Not zero while an update awaits its render. */
  pendingLanes: number;
}

export interface StateHook {
  value: unknown;
  /** As the setter that `useState` returns. */
  set(valueOrUpdater: unknown): void;
}

export interface Component {
  props: Props;
  ancestors: Fiber[];
}

interface Hook {
  memoizedState: unknown;
  queue?: { dispatch?: unknown } | null;
  next: Hook | null;
}

export function findRoot(container: Element | null): FiberRoot | undefined {
  const [, fiber] = Object.entries(container ?? {}).find(([key]) => key.startsWith("__reactContainer")) ?? [];
  const root = (fiber as Fiber | undefined)?.stateNode as FiberRoot | undefined;
  return root?.current && typeof root.pendingLanes === "number" ? root : undefined;
}

/** For each signature, the first component that has all of its props. The search does not enter a match. */
export function findComponents(root: FiberRoot, signatures: readonly string[][]): (Component | undefined)[] {
  const components: (Component | undefined)[] = signatures.map(() => undefined);
  const ancestors: Fiber[] = [];
  function visit(parent: Fiber): void {
    ancestors.push(parent);
    for (let fiber = parent.child; fiber; fiber = fiber.sibling) {
      const props = (typeof fiber.type === "function" && fiber.memoizedProps) as Props | false;
      const index = props ? signatures.findIndex((names) => names.every((name) => name in props)) : -1;
      if (props && index >= 0) components[index] ??= { props, ancestors: [...ancestors] };
      else visit(fiber);
    }
    ancestors.pop();
  }
  visit(root.current);
  return components;
}

/** The `useState` hooks of a function component, in order. */
export function listStateHooks(fiber: Fiber): StateHook[] {
  const hooks: StateHook[] = [];
  for (
    let hook = typeof fiber.type === "function" ? (fiber.memoizedState as Hook | null) : null;
    hook;
    hook = hook.next
  ) {
    const set = hook.queue?.dispatch;
    if (typeof set === "function") hooks.push({ value: hook.memoizedState, set: set as StateHook["set"] });
  }
  return hooks;
}

/**
 * Runs `update`, and resolves once React has committed it. No event can come between. React renders an update that is
 * made during a click in the next microtask, and any other in a later task.
 */
export async function commit(update: () => void): Promise<void> {
  const target = new EventTarget();
  await new Promise<void>((resolve) => {
    // An async listener starts synchronously, and turns an exception into a rejection.
    target.addEventListener("click", () => resolve((async (): Promise<void> => update())()));
    target.dispatchEvent(new Event("click"));
  });
}

/** Unlike a timer, this is not throttled in a hidden tab. */
export function waitForNextTask(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.addEventListener("message", resolve);
    port1.start();
    port2.postMessage(null);
  }).finally(() => port1.close());
}
