/**
 * All that passes through Redis is sealed with AES-GCM under the shared key, which both signs and hides it.
 * A seal also covers the build and the message's purpose, so no message can be passed off as another.
 */

import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { deserialize, serialize } from "node:v8";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { ownBuild } from "../support/package-files.ts";
import { KEY_VARIABLE } from "./address.ts";

const CIPHER = "aes-256-gcm";
const NONCE_SIZE = 12;
const TAG_SIZE = 16;
/** Sequences share their beginnings and words are mostly zeros, so even the fastest setting leaves a tenth. */
const FASTEST = { params: { [constants.BROTLI_PARAM_QUALITY]: 0 } };

/** A message that is not to be trusted. The text completes a sentence about its sender. */
export class BrokenSeal extends Error {}

export class Seal {
  readonly #key: Buffer;
  readonly #build: string;

  constructor(sharedKey: string, build: string = ownBuild()) {
    this.#key = createHash("sha256").update(`cupel queue ${sharedKey}`).digest();
    this.#build = build;
  }

  close(purpose: string, value: unknown): string {
    const nonce = randomBytes(NONCE_SIZE);
    const cipher = createCipheriv(CIPHER, this.#key, nonce).setAAD(Buffer.from(`${this.#build} ${purpose}`));
    const plain = brotliCompressSync(serialize(value), FASTEST);
    const sealed = Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    return `${this.#build} ${sealed.toString("base64")}`;
  }

  /** Nothing is parsed before it is proved to come from a holder of the key. */
  open<T>(purpose: string, message: unknown): T {
    const text = String(message);
    const build = /^[\w.+-]{1,80}(?= )/.exec(text)?.[0];
    if (!build) throw new BrokenSeal("sent something that is not a message of Cupel's");
    if (build !== this.#build) throw new BrokenSeal(`runs Cupel version ${build}, but this is version ${this.#build}`);
    const sealed = Buffer.from(text.slice(build.length + 1), "base64");
    let plain: Buffer;
    try {
      const decipher = createDecipheriv(CIPHER, this.#key, sealed.subarray(0, NONCE_SIZE), { authTagLength: TAG_SIZE })
        .setAAD(Buffer.from(`${build} ${purpose}`))
        .setAuthTag(sealed.subarray(-TAG_SIZE));
      plain = Buffer.concat([decipher.update(sealed.subarray(NONCE_SIZE, -TAG_SIZE)), decipher.final()]);
    } catch {
      throw new BrokenSeal(`does not have the same key (${KEY_VARIABLE})`);
    }
    return deserialize(brotliDecompressSync(plain));
  }
}
