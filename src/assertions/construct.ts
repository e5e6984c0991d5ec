/**
 * Runs an assertion's constructor and `triggers()` as a production network does: in a world with nothing else in it.
 * An assertion that reads the protocol from its constructor would be refused there, so it is refused here too.
 */

import { functionCoder, selectorOf, selectorToHex } from "../chain/index.ts";
import { type Address, Evm, type Hex, type Message, type Outcome, type Reply, Status } from "../evm/index.ts";
import { ASSERTION_CALLER, SPEC_RECORDER, TRIGGER_RECORDER } from "./addresses.ts";
import { HostTable, PrecompileRefusal, refuse } from "./host-table.ts";
import { type AssertionSpec, SPECS } from "./specs.ts";
import { TRIGGER_FUNCTIONS, type Trigger } from "./triggers.ts";

/** All that is kept of an assertion. */
export interface Constructed {
  address: Address;
  code: Uint8Array;
  storage: Map<bigint, bigint>;
  /** Undefined if it registered none. */
  spec: AssertionSpec | undefined;
  /** By the selector of the assertion function, in order of registration. */
  triggers: Map<number, Trigger[]>;
}

export interface Rejected {
  stage: "constructor" | "triggers()";
  outcome: Outcome;
}

const SET_UP_GAS = 1_000_000_000;

class EmptyWorld {
  readonly #evm = new Evm({ tier: "interpreter" });
  #triggers = new Map<number, Trigger[]>();
  #spec: AssertionSpec | undefined;
  #mayChooseSpec = false;

  constructor() {
    const triggerTable = new HostTable(TRIGGER_FUNCTIONS);
    const register = (check: Hex, trigger: Trigger): void => {
      this.#triggers.set(Number(check), [...(this.#triggers.get(Number(check)) ?? []), trigger]);
    };
    this.#evm.serve(TRIGGER_RECORDER, (message) => triggerTable.answer(register, message) ?? unknown(message));

    const specTable = new HostTable<undefined>({
      "registerAssertionSpec(uint8)": (_, spec: bigint) => {
        if (!this.#mayChooseSpec) throw new PrecompileRefusal("it may be called once, from the constructor");
        if (spec >= SPECS.length) throw new PrecompileRefusal(`there is no spec ${spec}`);
        this.#mayChooseSpec = false;
        this.#spec = SPECS[Number(spec)];
      },
    });
    this.#evm.serve(SPEC_RECORDER, (message) => specTable.answer(undefined, message) ?? unknown(message));
  }

  construct(createData: Uint8Array, address: Address): Constructed | Rejected {
    const evm = this.#evm;
    const empty = evm.state.snapshot();
    try {
      this.#mayChooseSpec = true;
      this.#spec = undefined;
      const creation = evm.create({ from: ASSERTION_CALLER, code: createData, at: address, gas: SET_UP_GAS });
      if (creation.status !== Status.Success) return { stage: "constructor", outcome: creation };
      const storage = new Map<bigint, bigint>();
      for (const write of evm.state.changes(empty)) {
        if (write.kind === "storage" && write.address === address) storage.set(write.slot, write.after);
      }

      this.#mayChooseSpec = false;
      this.#triggers = new Map();
      const data = functionCoder("triggers()").input.encode([]);
      const outcome = evm.call({ from: ASSERTION_CALLER, to: address, data, gas: SET_UP_GAS });
      if (outcome.status !== Status.Success) return { stage: "triggers()", outcome };
      return { address, code: evm.state.code(address), storage, spec: this.#spec, triggers: this.#triggers };
    } finally {
      evm.state.restore(empty);
    }
  }
}

function unknown({ input }: Message): Reply {
  return refuse(`Cupel knows no registration with the selector ${selectorToHex(selectorOf(input))}`);
}

let world: EmptyWorld | undefined;

export function construct(createData: Uint8Array, address: Address): Constructed | Rejected {
  world ??= new EmptyWorld();
  return world.construct(createData, address);
}
