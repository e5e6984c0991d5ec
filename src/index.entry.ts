export * from "./from-code.ts";
export { InputError } from "./support/errors.ts";
export * from "./targets/spec/api/index.ts";
