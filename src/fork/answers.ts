/**
 * Answers that depend on when a server is asked, such as its latest block. A run keeps the first one that it gets, so
 * that every worker sees the same.
 */

import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { digest } from "../project/cache.ts";
import { InputError } from "../support/errors.ts";
import { onFirstUse } from "../support/lazy.ts";
import { AnswerLog } from "./log.ts";

/** Plain JSON, with no URL in it. */
export interface PinnedBlocks {
  /** By a digest of the question. */
  answers: Record<string, string>;
  /** The file in which the threads of one machine share their answers. Queue workers have none. */
  file?: string;
}

const ownFile = onFirstUse(() => {
  const file = join(tmpdir(), `cupel-fork-${randomUUID()}.log`);
  process.once("exit", () => rmSync(file, { force: true }));
  return file;
});

/** Every plan that this thread makes shares one file, so that all targets of a run see the same blocks. */
export function sharedPins(): PinnedBlocks {
  return { answers: {}, file: ownFile() };
}

export class Answers {
  readonly #answers: Map<string, string>;
  readonly #log: AnswerLog | undefined;

  constructor({ answers, file }: PinnedBlocks) {
    this.#answers = new Map(Object.entries(answers));
    this.#log = file === undefined ? undefined : new AnswerLog(file);
  }

  /** For workers on other machines. */
  get pins(): PinnedBlocks {
    return { answers: Object.fromEntries(this.#answers) };
  }

  /** `what` names an answer that can change. Without it, a worker on another machine may ask for itself. */
  get(question: string, ask: () => string, what?: string): string {
    const key = digest(question);
    const answer = this.#answers.get(key) ?? this.#share(key, ask, what);
    this.#answers.set(key, answer);
    return answer;
  }

  #share(key: string, ask: () => string, what: string | undefined): string {
    const log = this.#log;
    if (log) return Buffer.from(log.get(key) ?? log.add(key, Buffer.from(ask()).toString("hex")), "hex").toString();
    if (what === undefined) return ask();
    throw new InputError(
      `A call asked for ${what}, which could differ between queue workers. Ask for it during set-up, or run without a queue.`,
    );
  }
}
