/** Adds `s.reentrant` and `s.hostileToken` to a spec. */

import type { Address } from "../../../evm/index.ts";
import { serveReentrant } from "../../runtime/reentrant.ts";
import type { OnChain } from "../api/spec.ts";
import { SpecError } from "../core/errors.ts";
import { HandlerStep } from "../core/handler-step.ts";
import type { SpecContext, SpecStep } from "../core/step.ts";
import type { ChainSystem } from "../onchain/system.ts";
import type { HostileParties, Misbehaviour } from "./api.ts";
import { ReentryStep } from "./reentry-step.ts";

export const HOSTILE_TOKEN = "MockHostileERC20";

/** The members of the token's enum. */
const BEHAVIOURS: Record<Misbehaviour, string> = {
  fee: "Fee",
  hooks: "Hooks",
  false: "ReturnsFalse",
  silent: "Silent",
};
/** One switch lasts for many steps. */
const SWITCH_WEIGHT = 0.25;

export class SpecHostileParties {
  readonly reentrant: Address[] = [];
  /** What the next re-entrant actor that is called is to do. It gets gas, and returns the gas that it used. */
  callBack: ((actor: Address, gas: number) => number) | undefined;
  readonly #context: SpecContext & { system: ChainSystem };

  constructor(context: SpecContext & { system: ChainSystem }) {
    this.#context = context;
  }

  api({ deploy, deployer }: OnChain): HostileParties {
    const { definition } = this.#context;
    return {
      reentrant: (name) => {
        definition.requireOpen("s.reentrant()");
        const actor = definition.actor(name);
        this.makeReentrant([actor]);
        return actor;
      },
      hostileToken: (symbol, misbehaviours = Object.keys(BEHAVIOURS) as Misbehaviour[]) => {
        definition.requireOpen("s.hostileToken()");
        if (!Array.isArray(misbehaviours) || !misbehaviours.every((one) => Object.hasOwn(BEHAVIOURS, one))) {
          throw new SpecError(`A token's misbehaviours are a list of: ${Object.keys(BEHAVIOURS).join(", ")}.`);
        }
        const token = deploy(HOSTILE_TOKEN, symbol);
        definition.label(symbol, token.address);
        definition
          .rules()
          .handler(`${symbol}.behave: Switches how the token behaves`)
          .from(deployer)
          .inputs({ behaviour: ["Honest", ...misbehaviours.map((one: Misbehaviour) => BEHAVIOURS[one])] })
          .weight(SWITCH_WEIGHT)
          .call(({ behaviour }) => token.behave(behaviour));
        return token;
      },
    };
  }

  /** One that is a contract already stays what it is. */
  makeReentrant(actors: readonly Address[]): void {
    const { chain, evm } = this.#context.runtime;
    for (const actor of actors.filter((address) => evm.state.codeBase(address) < 0)) {
      serveReentrant(chain, actor, (gas) => this.callBack?.(actor, gas) ?? 0);
      this.reentrant.push(actor);
    }
  }

  /** The step that makes one of these inside another, if there is an actor to do it. */
  reentryOf(steps: readonly SpecStep[]): SpecStep[] {
    const handlers = steps.filter((step): step is HandlerStep => step instanceof HandlerStep && step.canSucceed);
    return this.reentrant.length > 0 && handlers.length > 0 ? [new ReentryStep(handlers, this.#context, this)] : [];
  }
}
