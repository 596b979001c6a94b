// The rules of the prompt queue, as functions from one list to the next.
import type { Attachment, PageContext, ProjectSocketMessage, PromptPhase } from "./generated.js";

/** How many prompts that have ended are kept. */
const MAX_ENDED_PROMPTS = 10;

export interface QueuedPrompt {
  requestId: string;
  prompt: string;
  context: PageContext;
  /** `sending` lasts from when it leaves the queue until the bridge has answered. */
  status: "waiting" | "sending" | PromptPhase;
  summary?: string;
  error?: string;
  /** Why it ended without being known to have reached the agent. */
  code?: string;
  changeRevision?: number;
  clientDispatchId?: string;
  /** Until it has been delivered. */
  attachments?: Attachment[];
  /** The run of the server that it was sent to, and when. */
  sent?: { run: string; at: number };
}

export type Prompts = readonly QueuedPrompt[];

export const isUndelivered = ({ status }: QueuedPrompt): boolean => status === "waiting" || status === "sending";
export const hasEnded = (prompt: QueuedPrompt): boolean => !isUndelivered(prompt) && prompt.status !== "working";

export function withAdded(prompts: Prompts, added: QueuedPrompt): Prompts {
  const old = new Set(prompts.filter(hasEnded).slice(0, -MAX_ENDED_PROMPTS));
  return [...prompts.filter((prompt) => !old.has(prompt)), added];
}

/** Changes one prompt, unless its status has changed meanwhile. */
export function withChanged(prompts: Prompts, { requestId, status }: QueuedPrompt, to: Partial<QueuedPrompt>): Prompts {
  return prompts.map((each) => (each.requestId === requestId && each.status === status ? { ...each, ...to } : each));
}

/** With what the bridge knows. It is the same list if that is nothing new. */
export function withNews(prompts: Prompts, news: ProjectSocketMessage, isListening: boolean): Prompts {
  const updated = prompts.map((prompt): QueuedPrompt => {
    const outcome = news.outcomes.find(({ requestId }) => requestId === prompt.requestId);
    // Another tab may have heard of its end first.
    if (outcome && !hasEnded(prompt)) {
      const { status, summary, error } = outcome;
      const isSame = status === prompt.status && summary === prompt.summary;
      return isSame ? prompt : { ...prompt, status, summary, error, attachments: undefined };
    }
    // An agent tells a restarted server what it has got before it listens, so by then no news is to come.
    if (!isListening || hasEnded(prompt) || !prompt.sent || prompt.sent.run === news.run) return prompt;
    if (prompt.status === "sending" && news.isResumed) return { ...prompt, status: "waiting", sent: undefined };
    const [what, code] = prompt.status === "sending" ? ["whether this arrived", "unreachable"] : ["how this ended"];
    const error = `The server and the agent have both restarted, so it is unknown ${what}.`;
    return { ...prompt, status: "interrupted", summary: undefined, error, code, attachments: undefined };
  });
  return updated.some((prompt, index) => prompt !== prompts[index]) ? updated : prompts;
}
