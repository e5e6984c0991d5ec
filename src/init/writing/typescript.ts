/** The text of a first spec. */

import { constructorInputs } from "../../project/artifacts.ts";
import type { Build } from "../../project/build.ts";
import { grouped } from "../../support/numbers.ts";
import { printable } from "../../support/printable.ts";
import { DECLARATIONS, referenceTo } from "../../targets/spec/declarations-file.ts";
import {
  type Draft,
  type DraftHandler,
  type DraftPlace,
  EACH_ACCOUNT,
  type Effect,
  type Funding,
  type Guard,
  issuedBy,
  type SetUpAction,
} from "../draft.ts";
import { type DraftTerm, negated, termsOf } from "../terms.ts";
import { Expressions, numberText, parametersFor } from "./expressions.ts";
import { array, arrow, type CodeLayout, call, chain, comment, flat, LINE_WIDTH, lines, object } from "./layout.ts";

const IMPORTS = ["ANY", "arrayOf", "MAX_UINT256", "range", "spec", "tuple", "ZERO_ADDRESS", "ZERO_HASH"];
const BODY = "  ";
const CHAINED = "    ";

export const OBSERVED =
  "Every rule here was observed, and then checked by a second search. It says what the contracts do today, so a rule " +
  "that was learned from a bug includes the bug: confirm each one against what you meant.";

/** The names of a handler's properties, by the part of its rules that each stands for. */
export function propertyNames(label: string): Record<"guards" | "changes" | "effects", string[]> {
  const guards = ["guards", "gate", "succeeds", "asserts"].map((suffix) => `${label}.${suffix}`);
  return { guards, changes: [`${label}.changes`], effects: [`${label}.effects`] };
}

export function observation({ rules: { calls, successes, usualError, refusal }, contract }: DraftHandler): string {
  if (refusal) return `Observed: none of ${grouped(calls)} calls succeeded, as the set-up has called it already.`;
  if (successes === 0) {
    return `None of ${grouped(calls)} calls succeeded, so it tests nothing until it has inputs that do. Mostly: ${printable(usualError ?? "")}.`;
  }
  return contract.isUnderTest
    ? `Observed in ${grouped(calls)} calls, of which ${grouped(successes)} succeeded.`
    : "The tests call this too.";
}

/** Whether the code uses a variable, as opposed to a member, a key or a text of that name. */
function uses(code: readonly string[], name: string): boolean {
  const bare = code.join("\n").replace(/"(\\.|[^"\\])*"|\/\/.*/g, "");
  return new RegExp(`(?<![\\w$]|[^.]\\.)${name.replaceAll("$", "\\$")}(?![\\w$:])`).test(bare);
}

export function specText(draft: Draft, build: Build): string {
  const writer = new SpecWriter(draft, build);
  const waiting = [
    `${BODY}s.handler("wait")`,
    `${CHAINED}.inputs({ seconds: range(1n, 31_536_000n) })`,
    `${CHAINED}.call(({ seconds }) => s.wait(seconds));`,
  ];
  const handlers = [...draft.handlers.map((handler) => writer.handler(handler)), waiting].flatMap((text) => [
    "",
    ...text,
  ]);
  const body = [...writer.setUp(handlers), ...handlers];
  const head = `export default spec({ name: ${JSON.stringify(draft.name)}, calls: ${numberText(BigInt(draft.calls)).slice(0, -1)} }, (s) => {`;
  return [
    `/// <reference path="./${DECLARATIONS}" />`,
    `import { ${IMPORTS.filter((name) => name === "spec" || uses(body, name)).join(", ")} } from "cupel";`,
    "",
    ...comment(`Written by \`cupel init\`. ${OBSERVED} Then add what must always hold, with s.invariant().`, ""),
    head,
    ...body,
    "});",
    "",
  ].join("\n");
}

class SpecWriter {
  readonly #draft: Draft;
  readonly #build: Build;
  readonly #code: Expressions;
  /** What stands for every caller that a gate may let through. */
  readonly #callers: string;
  /** Roles that several handlers can share, by their code. */
  readonly #roles = new Map<string, { name: string; code: CodeLayout }>();

  constructor(draft: Draft, build: Build) {
    this.#draft = draft;
    this.#build = build;
    this.#code = new Expressions(draft.start, build);
    this.#callers = draft.callers.length > draft.start.accounts.length ? "callers" : "accounts";
  }

  /** It is written from its end, so that a variable is declared only if something after it uses it. */
  setUp(handlers: readonly string[]): string[] {
    const { start, callers } = this.#draft;
    const text: string[] = [];
    const prepend = (more: readonly string[]): void => void text.unshift(...more);
    const isUsed = (name: string): boolean => uses([...text, ...handlers], name);
    const declare = (name: string, value: CodeLayout, hasEffect = false): void => {
      if (isUsed(name)) prepend(lines(value, BODY, `const ${name} = `, ";"));
      else if (hasEffect) prepend(lines(value, BODY, "", ";"));
    };

    for (const { name, code } of [...this.#roles.values()].reverse()) declare(name, code);
    for (const { name, parameter, values } of this.#draft.ids.toReversed())
      declare(name, call("s.model", this.#code.values(parameter, values)));
    const funding = [
      ...(start.ether === undefined ? [] : [call("s.deal", "account", numberText(start.ether))]),
      ...start.funding.map((one) => this.#funding(one)),
    ];
    if (funding.length > 0) {
      const statements = funding.flatMap((code) => lines(code, CHAINED, "", ";"));
      prepend([
        `${BODY}// Guessed: what every account needs to take part.`,
        `${BODY}for (const account of accounts) {`,
        ...statements,
        `${BODY}}`,
      ]);
    }
    const contracts = callers.slice(start.accounts.length).map(({ address }) => this.#code.address(address));
    declare("callers", array(["...accounts", ...contracts]));
    declare("accounts", array(start.accounts.map(({ name }) => name)));
    for (const { name, address, at } of start.added.toReversed()) {
      declare(name, call("s.actor", ...[name, ...(at ? [address] : [])].map((arg) => JSON.stringify(arg))), true);
    }
    for (const action of start.deployment.toReversed()) {
      if (action.kind === "call") prepend(lines(this.#action(action), BODY, "", ";"));
      else declare(action.kind === "deploy" ? action.name : action.contract.name, this.#action(action), true);
    }
    if (start.source) {
      const members = start.named.flatMap(({ name, key }) =>
        key && isUsed(name) ? [key === name ? name : `${key}: ${name}`] : [],
      );
      const { name, id } = start.source;
      const isUnique = this.#build.artifacts.every((other) => other.name !== name || other.id === id);
      const setUp = `s.setUp(${JSON.stringify(isUnique ? name : id)});`;
      const oneLine = `${BODY}const { ${members.join(", ")} } = ${setUp}`;
      const broken = `${BODY}const { ${members.join(", ")} } =`;
      if (oneLine.length <= LINE_WIDTH) prepend([oneLine]);
      else if (broken.length <= LINE_WIDTH) prepend([broken, CHAINED + setUp]);
      else prepend([`${BODY}const {`, ...members.map((member) => `${CHAINED}${member},`), `${BODY}} = ${setUp}`]);
    } else if (isUsed("deployer")) {
      prepend([`${BODY}const { deployer } = s;`]);
    }
    prepend(start.guesses.flatMap((guess) => comment(`Guessed: ${printable(guess)}`, BODY)));
    return text;
  }

  #action(action: SetUpAction): CodeLayout {
    const code = this.#code;
    if (action.kind === "at") {
      const { contract, proxy } = action;
      return call(
        "s.at",
        JSON.stringify(referenceTo(contract.artifact, this.#build)),
        proxy ? `${proxy}.address` : JSON.stringify(contract.address),
      );
    }
    const inputs = action.kind === "deploy" ? constructorInputs(action.artifact) : action.item.inputs;
    const args = inputs.map((input, index) => code.value(input, action.args[index]));
    if (action.kind === "call") return call(action.contract.name + code.member(action.contract, action.item), ...args);
    return call("s.deploy", JSON.stringify(referenceTo(action.artifact, this.#build)), ...args);
  }

  #funding({ contract, item, args, from }: Funding): CodeLayout {
    const code = this.#code;
    const sender =
      from === this.#draft.start.deployer ? "" : `.as(${from === EACH_ACCOUNT ? "account" : code.address(from)})`;
    const values = args.map((arg, index) => (arg === EACH_ACCOUNT ? "account" : code.value(item.inputs[index], arg)));
    return call(contract.name + sender + code.member(contract, item), ...values);
  }

  handler(handler: DraftHandler): string[] {
    const { label, inputs, weight, rules } = handler;
    const gate = rules.guards.findIndex(({ isGate }) => isGate);
    const guards = rules.guards.map((guard) => ({
      code: guard.isGate ? this.#gate(guard, handler) : this.#guard(guard, handler),
      note:
        guard.usualError &&
        `Mostly ${printable(guard.usualError)}, but a check that is not stated here can come first.`,
    }));
    const rows: { code: CodeLayout; note?: string }[] = [];
    const add = (code: CodeLayout): void => void rows.push({ code });
    if (inputs.length > 0) add(call(".inputs", object(inputs.map((input) => [input.name, this.#code.pool(input)]))));
    rows.push(...guards.slice(0, gate + 1));
    if (gate < 0 && rules.needsContract) add(call(".from", "callers"));
    if (weight !== 1) add(call(".weight", `${weight}`));
    add(call(".call", this.#call(handler)));
    rows.push(...guards.slice(gate + 1));
    if (rules.refusal) add(call(".refusedWith", JSON.stringify(rules.refusal)));
    else if (!rules.isComplete) add(".mayRevert()");
    const names = propertyNames(label);
    if (rules.changes)
      add(this.#changes(`${names.changes[0]}: Observed to change nothing else`, rules.changes, handler));
    for (const [{ name }, source] of issuedBy(this.#draft, handler)) {
      const logged = source !== "result" && `...events("${source.event}").map((args) => args[${source.index}])`;
      add(call(".update", arrow(`_, { ${logged ? "events" : "result"} }`, call(`${name}.push`, logged || "result"))));
    }
    for (const [index, effect] of rules.effects.entries()) {
      add(
        call(
          ".onSuccess",
          JSON.stringify(names.effects[0] + (index === 0 ? ": Observed to store this" : "")),
          this.#effect(effect, handler),
        ),
      );
    }

    const head = `${BODY}s.handler(${JSON.stringify(label)})`;
    const said = comment(observation(handler), BODY);
    if (rows.length === 1) return [...said, ...lines(rows[0].code, BODY, head.trimStart(), ";")];
    const laid = rows.flatMap(({ code, note }, index) => [
      ...(note ? comment(note, CHAINED) : []),
      ...lines(code, CHAINED, "", index === rows.length - 1 ? ";" : ""),
    ]);
    return [...said, head, ...laid];
  }

  #call({ contract, item, isReceive, inputs }: DraftHandler): CodeLayout {
    const names = inputs.map(({ name }) => name);
    const parameters = names.length > 0 ? `{ ${names.join(", ")} }` : "";
    if (isReceive) return arrow(parameters, call("s.send", `${contract.name}.address`, "wei"));
    const paying = item.stateMutability === "payable" ? ".payable(wei)" : "";
    return arrow(
      parameters,
      call(contract.name + paying + this.#code.member(contract, item), ...names.slice(0, item.inputs.length)),
    );
  }

  #errorArguments({ args }: Guard): CodeLayout {
    return array(args.map((term) => (term ? this.#code.term(term) : "ANY")));
  }

  #guard(guard: Guard, handler: DraftHandler): CodeLayout {
    const { condition, error, args } = guard;
    const fails = this.#code.condition(condition);
    const body = args.length > 0 ? chain("&&", [fails, this.#errorArguments(guard)]) : fails;
    return call(".guard", JSON.stringify(error), arrow(parametersFor([...termsOf(condition), ...args], handler), body));
  }

  #gate(guard: Guard, handler: DraftHandler): CodeLayout {
    const { condition, error, args } = guard;
    const options =
      args.length > 0 ? [object([["args", arrow(parametersFor(args, handler), this.#errorArguments(guard))]])] : [];
    const terms = termsOf(condition);
    let role: CodeLayout;
    if (terms.every(({ kind }) => kind === "caller" || kind === "constant")) {
      const members = condition.parts.map(({ right }) => this.#code.term(right));
      role = members.length === 1 ? members[0] : array(members);
    } else {
      const parameters = parametersFor(terms, handler, false);
      role = arrow(
        parameters,
        call(`${this.#callers}.filter`, arrow("caller", this.#code.condition(negated(condition)))),
      );
      if (parameters === "") role = this.#roleNamed(role, condition);
    }
    return call(".only", role, JSON.stringify(error), ...options);
  }

  /** The role is named after what each part of the gate's condition reads first, as in `payerOrRecipientRole`. */
  #roleNamed(code: CodeLayout, condition: Guard["condition"]): string {
    const known = this.#roles.get(flat(code));
    if (known) return known.name;
    const words = condition.parts.flatMap((part) =>
      termsOf({ ...condition, parts: [part] })
        .flatMap((term) => (term.kind === "read" ? term.variable : term.kind === "view" ? term.item.name : []))
        .slice(0, 1),
    );
    const word = [...new Set(words)]
      .map((one) => one.replace(/^(s_|_+)|^is(?=[A-Z])/, "").replace(/^./, (first) => first.toUpperCase()))
      .join(condition.join === "&&" ? "Or" : "And")
      .replace(/^./, (first) => first.toLowerCase());
    const taken = [
      ...this.#draft.start.named,
      ...this.#roles.values(),
      ...this.#draft.handlers.flatMap(({ inputs }) => inputs),
    ];
    let name = `${word}Role`;
    for (let count = 2; taken.some((other) => other.name === name); count++) name = `${word}Role${count}`;
    this.#roles.set(flat(code), { name, code });
    return name;
  }

  #changes(label: string, places: readonly DraftPlace[], handler: DraftHandler): CodeLayout {
    const code = this.#code;
    const { contracts } = this.#draft.start;
    const everyone = `[${["...accounts", ...contracts.map(({ name }) => `${name}.address`)].join(", ")}]`;
    const locations = places.map((place) => {
      if (place.kind === "ether")
        return place.owner ? call("s.etherOf", code.term(place.owner)) : `...${everyone}.map(s.etherOf)`;
      return place.variable
        ? code.location(place.contract, place.variable, place.path)
        : `${place.contract.name}.storage`;
    });
    const terms = places.flatMap((place) =>
      place.kind === "ether" ? [place.owner] : place.path.filter((step) => typeof step !== "string"),
    );
    const allowed = places.length > 0 ? [arrow(parametersFor(terms, handler), array(locations))] : [];
    return call(".changes", JSON.stringify(label), ...allowed);
  }

  #effect({ variable, how, value }: Effect, handler: DraftHandler): CodeLayout {
    const code = this.#code;
    const { contract, variable: name, path } = variable as DraftTerm & { kind: "read" };
    const now = call("s.read", code.location(contract, name, path, true));
    const expected = code.term(value, true);
    let body: CodeLayout;
    if (how !== "becomes") {
      const amount =
        how === "grows by" ? expected : value.kind === "next" ? `-(${flat(expected)})` : `-${flat(expected)}`;
      body = chain("===", [call("delta", arrow("", now)), amount]);
    } else if (variable.sort === "bool" && value.kind === "constant") body = value.value === 0n ? `!${flat(now)}` : now;
    else body = chain("===", [now, expected]);
    const helpers = ["before", "delta"].filter((helper) => flat(body).includes(`${helper}(() =>`));
    const inputs = parametersFor([variable, value], handler);
    return arrow(helpers.length > 0 ? `${inputs || "_"}, { ${helpers.join(", ")} }` : inputs, body);
  }
}
