import { createRequire } from "node:module";

/** Loads a library in the middle of a transaction, where nothing can be awaited. */
export const load: NodeJS.Require = createRequire(import.meta.url);

export function onFirstUse<T>(make: () => T): () => T {
  let made: T | undefined;
  return (): T => {
    made ??= make();
    return made;
  };
}
