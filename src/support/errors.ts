/** Input that Cupel cannot use. Its message names the cause and the place; the command exits with 2 and no stack. */
export class InputError extends Error {
  override readonly name = "InputError";
}
