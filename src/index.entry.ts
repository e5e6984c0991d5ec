export { InputError } from "./support/errors.ts";
export * from "./targets/spec/api/index.ts";
