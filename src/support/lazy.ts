import { createRequire } from "node:module";

const requireHere = createRequire(import.meta.url);

/** Where the build puts a library that is loaded with `load`. */
export function libraryFile(name: string): string {
  return `dist/libraries/${name.replace(/\W+/g, "-").replace(/^-/, "")}.cjs`;
}

/** Loads a library in the middle of a transaction, where nothing can be awaited. The build needs a literal name. */
export function load(name: string): ReturnType<NodeJS.Require> {
  return requireHere(name.startsWith("node:") ? name : `#package/${libraryFile(name)}`);
}

export function onFirstUse<T>(make: () => T): () => T {
  let made: T | undefined;
  return (): T => {
    made ??= make();
    return made;
  };
}
