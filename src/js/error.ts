import type { Envelope } from "./addon.js";
import type { UnderwrittenBridgeErrorCode } from "./contract/index.js";

/** Every failure of the bridge. The message names the cause and the next step. */
export class UnderwrittenBridgeError extends Error {
  override name = "UnderwrittenBridgeError";

  constructor(
    message: string,
    readonly code: UnderwrittenBridgeErrorCode,
    readonly statusCode: number = 400,
    /** For a write that stopped partway: what `undo` and `history` know it by. */
    readonly changeId?: string,
  ) {
    super(message);
  }
}

type Outcome<T> =
  | { value: T }
  | { error: { code: UnderwrittenBridgeErrorCode; message: string; changeId?: string }; statusCode: number };

/** @internal */
export function unwrap<T>(envelope: Envelope): T {
  const outcome = JSON.parse(envelope) as Outcome<T>;
  if ("value" in outcome) return outcome.value;
  const { message, code, changeId } = outcome.error;
  throw new UnderwrittenBridgeError(message, code, outcome.statusCode, changeId);
}
