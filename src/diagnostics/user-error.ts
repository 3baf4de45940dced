/** A failure that the operator can fix. It is shown without a stack, followed by its way out. */
export class UserError extends Error {
  readonly hint: string;

  constructor(message: string, hint: string) {
    super(message);
    this.hint = hint;
  }
}
