export { InputError } from "./support/errors.ts";
