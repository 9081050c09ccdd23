export interface Position {
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
}

/** A failure the user can act on. It is shown as a message and a next step, never as a stack. */
export class UserError extends Error {
  constructor(
    message: string,
    readonly hint?: string,
    readonly position?: Position,
  ) {
    super(message);
  }
}
