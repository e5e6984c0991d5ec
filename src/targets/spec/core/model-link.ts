/**
 * Ties a container to its proxy, in both directions. A `WeakMap` would do, but a restored state brings dozens of new
 * containers, and short-lived keys are slow to collect. So each of the two gets a private field.
 */

import type { Container } from "./containers.ts";

export interface Link {
  readonly container: Container;
  /** Made when the spec first sees the container. */
  proxy: object | undefined;
  /** Puts a collection's keys in their true order. */
  settle: (() => unknown) | undefined;
}

class Given {
  constructor(object: object) {
    // biome-ignore lint/correctness/noConstructorReturn: the subclass puts its field on what is returned
    return object;
  }
}

export class Linked extends Given {
  readonly #link: Link;

  constructor(object: object, link: Link) {
    super(object);
    this.#link = link;
  }

  static linkOf(value: unknown): Link | undefined {
    return typeof value === "object" && value !== null && #link in value ? value.#link : undefined;
  }
}
