// A page's client for the project bridge, for apps that have no Nudge inspector.
import { Connection } from "./connection.js";
import { ProjectBridgeError } from "./error.js";
import type {
  Attachment,
  CanvasCommand,
  CanvasResult,
  PickedElement,
  ProjectStatus,
  PromptRequest,
} from "./generated.js";
import { isUndelivered, type Prompts, type QueuedPrompt, withAdded } from "./prompts.js";
import { Queue } from "./queue.js";

export { describeElement } from "./element.js";
export { ProjectBridgeError };
export type * from "./generated.js";
export type { QueuedPrompt };

export interface ProjectClientOptions {
  bridgeUrl: string;
  projectId: string;
  /** Called on every change, in order. While the page is not connected it gets null, and the reason if there is one. */
  onStatus?(status: ProjectStatus | null, problem?: ProjectBridgeError): void;
  /** This browser's prompts, oldest first: those that wait, the one in hand, and the last few that have ended. */
  onPrompts?(prompts: readonly QueuedPrompt[]): void;
  /** Carries out a canvas command. If it throws, or is absent, the agent gets a failed result. */
  onCanvasCommand?(command: CanvasCommand): CanvasAnswer | Promise<CanvasAnswer>;
}

export type CanvasAnswer = Omit<CanvasResult, "commandId">;

export interface PromptOptions {
  /** What "this" means in the prompt. `describeElement` makes one. */
  element?: PickedElement;
  /** The page that has the element. Default: this one. */
  url?: string;
  changeRevision?: number;
  clientDispatchId?: string;
  attachments?: Attachment[];
}

export interface ProjectClient {
  readonly status: ProjectStatus | null;
  /** Resolves to its `requestId` once the prompt is stored. It goes to the agent in its turn. */
  queuePrompt(prompt: string, options?: PromptOptions): Promise<string>;
  /** The same, but it resolves once the agent has the prompt, and rejects if that never happens. */
  sendPrompt(prompt: string, options?: PromptOptions): Promise<PromptRequest>;
  /** Takes a prompt out of the queue. False if it has already left. */
  withdraw(requestId: string): Promise<boolean>;
  /** Takes a prompt that has been delivered off the list. */
  dismiss(requestId: string): Promise<boolean>;
  /** Takes the pairing from another browser. Call it only when the user asks. */
  takeOver(): Promise<void>;
  /** Stops this page's client. The browser's other tabs stay connected, and the queue stays stored. */
  close(): void;
}

const PROMPT_LENGTH = 32_000;
const MAX_WAITING_PROMPTS = 100;
/** The first answer wins, so a client without a canvas, such as the prompt box, lets one that has a canvas go first. */
const CANVAS_REFUSAL_DELAY_MS = 1000;

/** Pairs with the bridge, follows it, and pairs again whenever the connection is lost. */
export function connectProjectBridge(options: ProjectClientOptions): ProjectClient {
  const { bridgeUrl, projectId } = options;
  /** Each is told of every list until it returns true. */
  const watchers = new Set<(prompts: Prompts) => boolean>();
  let status: ProjectStatus | null = null;

  const connection = new Connection(bridgeUrl, projectId, {
    onMessage(message) {
      if (message.event.type === "canvas-command") void answer(message.event.command);
      if (message.event.type !== "status") return;
      queue.hear(message);
      status = message.event.status;
      options.onStatus?.(status);
    },
    onLost(problem) {
      queue.hear();
      status = null;
      options.onStatus?.(status, problem);
    },
  });
  const queue = new Queue(connection, (prompts) => {
    for (const watcher of watchers) if (watcher(prompts)) watchers.delete(watcher);
    options.onPrompts?.(prompts);
  });

  async function answer(command: CanvasCommand): Promise<void> {
    let result: CanvasAnswer;
    try {
      if (!options.onCanvasCommand) {
        await new Promise((resolve) => setTimeout(resolve, CANVAS_REFUSAL_DELAY_MS));
        throw new Error("This page has no canvas.");
      }
      result = await options.onCanvasCommand(command);
    } catch (error) {
      const message = error instanceof Error ? error.message : String(error);
      result = { ok: false, error: { code: "controller_error", message } };
    }
    // Every tab gets the command and the first answer wins, so a refusal is no error.
    await connection.post("/canvas/ack", { commandId: command.commandId, ...result }).catch(() => {});
  }

  async function queuePrompt(
    prompt: string,
    { element, url = location.href, ...extras }: PromptOptions = {},
  ): Promise<string> {
    if ((!prompt.trim() && !extras.attachments?.length) || prompt.length > PROMPT_LENGTH)
      throw new ProjectBridgeError(`A prompt needs 1 to ${PROMPT_LENGTH} characters.`, "invalid_prompt");
    const requestId = Array.from(crypto.getRandomValues(new Uint32Array(3)), (word) => word.toString(36)).join("");
    const context = { url: url.slice(0, 2048), element };
    let isFull = false;
    await queue.update((prompts) => {
      isFull = prompts.filter(isUndelivered).length >= MAX_WAITING_PROMPTS;
      return isFull ? prompts : withAdded(prompts, { ...extras, requestId, prompt, context, status: "waiting" });
    });
    if (isFull) throw new ProjectBridgeError(`${MAX_WAITING_PROMPTS} prompts are waiting. Withdraw one.`, "queue_full");
    return requestId;
  }

  async function sendPrompt(prompt: string, extras: PromptOptions = {}): Promise<PromptRequest> {
    const requestId = await queuePrompt(prompt, extras);
    return new Promise((resolve, reject) =>
      watchers.add((prompts) => {
        const own = prompts.find((each) => each.requestId === requestId);
        if (own && isUndelivered(own)) return false;
        const { changeRevision, clientDispatchId, attachments } = extras;
        const sketches = attachments?.map(({ data: _data, ...sketch }) => sketch);
        if (own && !own.code) resolve({ requestId, projectId, prompt, changeRevision, clientDispatchId, sketches });
        else reject(new ProjectBridgeError(own?.error ?? "The prompt was withdrawn.", own?.code ?? "withdrawn"));
        return true;
      }),
    );
  }

  async function remove(requestId: string, mayGo: (prompt: QueuedPrompt) => boolean): Promise<boolean> {
    let isRemoved = false;
    await queue.update((prompts) => {
      const rest = prompts.filter((prompt) => prompt.requestId !== requestId || !mayGo(prompt));
      isRemoved = rest.length < prompts.length;
      return rest;
    });
    return isRemoved;
  }

  return {
    get status(): ProjectStatus | null {
      return status;
    },
    queuePrompt,
    sendPrompt,
    withdraw: (requestId) => remove(requestId, (prompt) => prompt.status === "waiting"),
    dismiss: (requestId) => remove(requestId, (prompt) => !isUndelivered(prompt)),
    takeOver: () => connection.pair("/takeover"),
    close(): void {
      connection.close();
      queue.close();
    },
  };
}
