import type { UnderwrittenFailureCode } from "../contract/index.js";

export interface Failure {
  code: UnderwrittenFailureCode;
  message: string;
}

/** A failure whose code the bridge acts on. */
export class ActionError extends Error {
  constructor(
    readonly code: UnderwrittenFailureCode,
    message: string,
  ) {
    super(message);
  }
}

/** By the name of the File System API's exception. */
const CODES: Record<string, UnderwrittenFailureCode> = {
  NotFoundError: "FILE_NOT_FOUND",
  TypeMismatchError: "TYPE_MISMATCH",
  NotAllowedError: "PERMISSION_DENIED",
};

export function toFailure(error: unknown): Failure {
  if (!(error instanceof Error)) return { code: "ACTION_FAILED", message: String(error) };
  const code = error instanceof ActionError ? error.code : CODES[error.name];
  return { code: code ?? "ACTION_FAILED", message: error.message };
}
