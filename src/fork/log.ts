/**
 * A map kept as an append-only file, which threads and processes share without locks. A record is `\nKEY VALUE;`,
 * written in one call. One that was cut short lacks its semicolon, so it is skipped and never misread.
 */

import { closeSync, fstatSync, mkdirSync, openSync, readSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { unwritable } from "../project/cache.ts";

const CHUNK_BYTES = 16 * 2 ** 20;
const RECORD = /\n([\w:]+) ([\w,]+);/g;

export class AnswerLog {
  readonly #path: string;
  readonly #winner: "first" | "last";
  readonly #values = new Map<string, string>();
  #consumed = 0;

  /** `winner` says which of a key's records counts. */
  constructor(path: string, winner: "first" | "last" = "first") {
    this.#path = path;
    this.#winner = winner;
  }

  get(key: string): string | undefined {
    if (!this.#values.has(key)) this.#catchUp();
    return this.#values.get(key);
  }

  /** Returns the value that counts, which is another writer's if that came first. */
  add(key: string, value: string): string {
    this.#withFile((file) => writeSync(file, `\n${key} ${value};`));
    this.#catchUp();
    return this.#values.get(key) ?? value;
  }

  #catchUp(): void {
    this.#withFile((file) => {
      const { size } = fstatSync(file);
      while (this.#consumed < size) {
        const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - this.#consumed));
        const text = chunk.toString("latin1", 0, readSync(file, chunk, 0, chunk.length, this.#consumed));
        for (const [, key, value] of text.matchAll(RECORD)) {
          if (this.#winner === "last" || !this.#values.has(key)) this.#values.set(key, value);
        }
        // What follows the last whole record may still be on its way.
        const whole = text.lastIndexOf(";") + 1;
        if (whole === 0) return;
        this.#consumed += whole;
      }
    });
  }

  #withFile(use: (file: number) => void): void {
    try {
      mkdirSync(dirname(this.#path), { recursive: true });
      const file = openSync(this.#path, "a+", 0o600);
      try {
        use(file);
      } finally {
        closeSync(file);
      }
    } catch (error) {
      throw unwritable(error);
    }
  }
}
