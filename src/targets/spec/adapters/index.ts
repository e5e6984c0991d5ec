/** Adds `s.connect` to a spec: calls an adapter's object, keeps its history, and reports it when it throws or hangs. */

import type { CallTrace } from "../../../chain/trace.ts";
import type { Property, TargetDefinition } from "../core/definition.ts";
import { here, Refusal, type Site, SpecError } from "../core/errors.ts";
import { Journal } from "../core/journal.ts";
import type { SpecContext } from "../core/step.ts";
import type { ChainSystem } from "../onchain/system.ts";
import { readAdapterOptions } from "../options.ts";
import type { SpecScript } from "../script.ts";
import { type Adapter, type Adapters, declaredAdapters } from "./api.ts";
import { type AdapterReply, type Host, hostOf } from "./host.ts";
import { encodeOperation } from "./wire.ts";

const GAS_PER_MILLISECOND = 20_000_000;
/** A message to the thread and back. */
const CALL_MILLISECONDS = 0.05;
/** The upper half of the spec's own features. */
const FIRST_FEATURE = 7 << 21;
/** Unwinds a step whose adapter has failed. The checker ignores all that follows from it. */
const ABANDONED = new Refusal("no answer");

interface Connection {
  adapter: Adapter<object>;
  host: Host;
  history: Journal;
  property: Property;
  site: Site;
}

export class SpecAdapters {
  /** How many operations the step has made on adapters that have a state. */
  operations = 0;
  /** Why no target can run: set-up called an adapter that is missing. */
  missedInSetUp: string | undefined;
  readonly #context: SpecContext & { system: ChainSystem };
  readonly #script: SpecScript;
  readonly #declared = new Set(declaredAdapters.values());
  readonly #connections = new Map<object, Connection>();

  /** Right after the script has been loaded. */
  constructor(context: SpecContext & { system: ChainSystem }, script: SpecScript) {
    this.#context = context;
    this.#script = script;
  }

  get haveState(): boolean {
    return [...this.#connections.values()].some(({ adapter }) => !adapter.options.stateless);
  }

  api(): Adapters {
    return {
      connect: (adapter) => this.#connect(adapter as never) as never,
      spend: (milliseconds) => {
        if (!(milliseconds >= 0)) throw new SpecError(`s.spend() takes milliseconds, not ${milliseconds}.`);
        this.#context.runtime.cost += Math.round(milliseconds * GAS_PER_MILLISECOND);
      },
    };
  }

  whySkipped({ name, adapters = [...this.#connections.keys()], site }: TargetDefinition): string | undefined {
    if (this.missedInSetUp) return this.missedInSetUp;
    if (!Array.isArray(adapters) || !adapters.every((connected) => this.#connections.has(connected))) {
      throw new SpecError(`The adapters of ${name} must be a list of what s.connect() returned.`, site);
    }
    return adapters.map((connected) => whyMissing(this.#connections.get(connected) as Connection)).find(Boolean);
  }

  #connect(adapter: Adapter<object>): object {
    const { definition, system, runtime } = this.#context;
    definition.requireOpen("s.connect()");
    if (!this.#declared.has(adapter)) {
      throw new SpecError("s.connect() takes what adapter() returned at the top level of a module, and takes it once.");
    }
    this.#declared.delete(adapter);
    readAdapterOptions(adapter.options, `${this.#script.path}: the adapter ${adapter.name}`);
    const connection: Connection = {
      adapter,
      host: hostOf(this.#script.path, this.#script.bundle, adapter),
      history: new Journal(),
      property: definition.property(`${adapter.name}.answers: It neither throws nor hangs`),
      site: here(),
    };
    runtime.state.add(connection.history);
    system.errorsAndEvents.isOpen = true;
    const connected = new Proxy(
      {},
      {
        get: (_, method) =>
          typeof method === "string" && method !== "then"
            ? (...args: unknown[]) => this.#call(connection, method, args)
            : undefined,
      },
    );
    this.#connections.set(connected, connection);
    return connected;
  }

  #call(connection: Connection, method: string, args: unknown[]): unknown {
    const { adapter, host, history, property } = connection;
    const { system, checker, secrets, definition, runtime } = this.#context;
    const callee = `${adapter.name}.${method}`;
    if (host.missing !== undefined) {
      if (system.modes.now.phase !== "set-up")
        throw new SpecError(`${whyMissing(connection)} List it in the target's \`adapters\`.`);
      this.missedInSetUp ??= whyMissing(connection);
      return undefined;
    }
    // Every further hang would cost the whole timeout.
    if (runtime.failures.muted.has(`${property.name} in ${method}, hanging`)) checker.abandon();
    if (checker.abandoned) throw ABANDONED;

    const operation = encodeOperation(method, args);
    const isKept = system.modes.now.phase !== "look" && !adapter.options.stateless;
    const reply = host.call(history.entries, operation, isKept);
    if ("mistake" in reply) throw new SpecError(reply.mistake);
    history.reads++;
    checker.count(property);
    runtime.cost += GAS_PER_MILLISECOND * ("hang" in reply ? 1000 * host.timeout : CALL_MILLISECONDS);
    const text = (): string => `${callee}(${args.map((arg) => definition.names.show(arg)).join(", ")})`;
    if (system.tracer.isTracing && system.modes.now.phase === "call") system.tracer.add(this.#traceOf(text(), reply));
    if ("hang" in reply || "fault" in reply) this.#fail(connection, method, text(), reply);

    if (isKept) {
      history.add(operation);
      this.operations++;
    }
    const outcome = "value" in reply ? "" : reply.error;
    if (system.modes.now.phase === "call") system.addFeature(featureOf(callee + outcome));
    if (!adapter.options.trusted) secrets.publish(reply, () => `the answer of ${callee}`);
    system.readings.add(() => ({ kind: "other", text: `${text()} = ${this.#resultOf(reply)}` }));
    if ("value" in reply) return reply.value;
    return system.transactor.refuse(
      new Refusal(reply.error, reply.args),
      system.modes.now.phase === "call" ? "" : text(),
    );
  }

  #fail(
    { property, site }: Connection,
    method: string,
    text: string,
    reply: Extract<AdapterReply, { hang: string } | { fault: string }>,
  ): never {
    const { checker, system } = this.#context;
    const detail = `${text} ${this.#resultOf(reply).replace(/\.$/, "")}.`;
    if (system.modes.now.phase === "set-up") throw new SpecError(detail);
    if ("hang" in reply) {
      const rest = `The search leaves out further calls of ${method}.`;
      checker.fail(property, `${method}, hanging`, site, () => ({ detail: `${detail} ${rest}` }));
    } else {
      checker.fail(property, `${method}, throwing`, site, () => ({ detail, place: reply.place }));
    }
    checker.abandon();
    throw ABANDONED;
  }

  #resultOf(reply: AdapterReply): string {
    const { names } = this.#context.definition;
    if ("value" in reply) return names.show(reply.value);
    return "error" in reply ? names.showCall(reply.error, reply.args) : String(Object.values(reply)[0]);
  }

  #traceOf(text: string, reply: AdapterReply): CallTrace {
    const { system, definition } = this.#context;
    return {
      type: "call",
      kind: "call",
      text,
      caller: definition.names.show(system.modes.now.sender),
      value: "0",
      succeeded: "value" in reply,
      result: "value" in reply && reply.value === undefined ? "" : this.#resultOf(reply),
      gasUsed: 0,
      children: [],
    };
  }
}

function whyMissing({ adapter, host }: Connection): string | undefined {
  return host.missing && `The adapter ${adapter.name} is missing: ${host.missing.replace(/\.$/, "")}.`;
}

function featureOf(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return FIRST_FEATURE + (hash >>> 11);
}
