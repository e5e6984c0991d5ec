import type { Address, Hex, Message, Observer } from "../../evm/index.ts";
import { readWord, wordToHex } from "../bytes.ts";
import type { CheatChain, Family } from "./cheat.ts";

type Entry = [key: Hex, parent: Hex];

/** Odd while recording. It is part of every key, so stopping forgets what was recorded. */
const GENERATION = "mapping generation";

/** Which entries of mappings have been written, told from the Keccak inputs of the transaction that wrote them. */
export class Mappings implements Observer {
  readonly #chain: CheatChain;

  constructor(chain: CheatChain) {
    this.#chain = chain;
  }

  get isRecording(): boolean {
    return this.#chain.stash.word(GENERATION) % 2n === 1n;
  }

  set recording(on: boolean) {
    const { stash, cheats, evm } = this.#chain;
    if (on !== this.isRecording) stash.setWord(GENERATION, stash.word(GENERATION) + 1n);
    cheats.keep(Mappings, on);
    if (on) evm.record({ preimages: true });
  }

  enter({ depth }: Message): undefined {
    if (depth === 0 && this.isRecording) this.#chain.evm.record({ preimages: true });
  }

  storage(access: "read" | "write", address: Address, slot: bigint): void {
    if (access === "write" && this.isRecording) this.#add(address, wordToHex(slot));
  }

  entry(address: Address, slot: Hex): Entry | undefined {
    if (!this.isRecording) return undefined;
    return this.#chain.stash.get<Entry>(this.#key(address, slot, "entry")) ?? this.#hashed(slot);
  }

  length(address: Address, parent: Hex): bigint {
    return this.#chain.stash.word(this.#key(address, parent, "length"));
  }

  slotAt(address: Address, parent: Hex, index: bigint): Hex {
    return wordToHex(this.#chain.stash.word(this.#key(address, parent, index)));
  }

  #key(address: Address, slot: Hex, field: string | bigint): string {
    return `mapping ${this.#chain.stash.word(GENERATION)} ${address} ${slot} ${field}`;
  }

  #hashed(slot: Hex): Entry | undefined {
    const input = this.#chain.evm.preimage(BigInt(slot));
    return input?.length === 64 ? [wordToHex(readWord(input)), wordToHex(readWord(input, 32))] : undefined;
  }

  #add(address: Address, slot: Hex): void {
    const { stash } = this.#chain;
    const entry = this.#hashed(slot);
    if (!entry || stash.word(this.#key(address, slot, "entry")) !== 0n) return;
    const [, parent] = entry;
    const length = this.length(address, parent);
    stash.set(this.#key(address, slot, "entry"), entry);
    stash.setWord(this.#key(address, parent, length), BigInt(slot));
    stash.setWord(this.#key(address, parent, "length"), length + 1n);
    this.#add(address, parent);
  }
}

export const MAPPINGS: Family[] = [
  {
    about:
      "The entries of mappings that are written while recording, in this and later transactions. Stopping forgets them. `stdStorage`'s `parent` and `root` use it.",
    forms: {
      "startMappingRecording()": ({ chain }) => {
        chain.cheats.part(Mappings).recording = true;
      },
      "stopMappingRecording()": ({ chain }) => {
        chain.cheats.part(Mappings).recording = false;
      },
      "getMappingLength(address, bytes32 mappingSlot) returns (uint256)": ({ chain }, address: Address, slot: Hex) =>
        chain.cheats.part(Mappings).length(address, slot),
      "getMappingSlotAt(address, bytes32 mappingSlot, uint256 index) returns (bytes32)": (
        { chain },
        address: Address,
        slot: Hex,
        index: bigint,
      ) => chain.cheats.part(Mappings).slotAt(address, slot, index),
      "getMappingKeyAndParentOf(address, bytes32 slot) returns (bool found, bytes32 key, bytes32 parent)": (
        { chain },
        address: Address,
        slot: Hex,
      ) => {
        const entry = chain.cheats.part(Mappings).entry(address, slot);
        return entry ? [true, ...entry] : [false, wordToHex(0n), wordToHex(0n)];
      },
    },
  },
];
