/** In a plain test, an account that the target served from TypeScript runs a small contract that asks the test what to do. */

import { concatBytes, equalBytes, fromHex, selectorToHex } from "../../chain/index.ts";
import { type Address, Status } from "../../evm/index.ts";
import { type CallStatement, flatten, type StandInAnswer, type TestScript } from "../../targets/runtime/script.ts";
import { block, type Lines } from "./lines.ts";
import type { LiteralContext, Literals } from "./literals.ts";

export const STAND_IN_NAMES: readonly string[] = ["StandIn", "Refuser", "callback", "whenCalled", "replies"];

const CALL_BACK =
  'if (gasleft() > 2300) test.call{gas: gasleft() - gasleft() / 8}(abi.encodeWithSignature("whenCalled()"));';
const ASK_FOR_REPLY = [
  "if (data.length == 0) return data;",
  '(, bytes memory answer) = test.staticcall(abi.encodeWithSignature("replies(bytes4)", msg.sig));',
  "answer = abi.decode(answer, (bytes));",
  "if (answer.length > 0) return answer;",
];
const WHEN_CALLED = block("function whenCalled() external", [
  "function() external once = callback;",
  "delete callback;",
  "if (once.address != address(0)) once();",
]);

export class StandIns {
  readonly #context: LiteralContext;
  readonly #literals: Literals;
  readonly #answers: readonly StandInAnswer[];
  readonly #accounts: readonly Address[];
  /** What each selector is answered with at this point of the test, where that is not the selector itself. */
  readonly #replies = new Map<number, Uint8Array>();
  readonly #refusing = new Set<Address>();
  #hasRefused = false;

  /** `seesCode` says that the contracts may look at an account's code. */
  constructor(script: TestScript, context: LiteralContext, literals: Literals, seesCode: boolean) {
    const calls = flatten([...script.setUp, ...script.body]).filter((statement) => statement.kind === "call");
    this.#context = context;
    this.#literals = literals;
    this.#answers = calls.flatMap(({ answers }) => answers);
    // Code may ask whether its caller is a contract without ever calling it.
    const isCalled = (account: Address): boolean => this.#answers.some((answer) => answer.account === account);
    const sends = (account: Address): boolean => calls.some(({ from }) => from === account);
    this.#accounts = (script.standIns ?? []).filter((account) => isCalled(account) || (seesCode && sends(account)));
  }

  get #callsBack(): boolean {
    return this.#answers.some(({ statements }) => statements.length > 0);
  }

  /** The last lines of set-up. */
  install(): string[] {
    return this.#accounts.map((account) => this.#etch(account));
  }

  /** Adds the lines that make the stand-ins answer during this call as they did. */
  prepare({ answers }: CallStatement): void {
    const { prepare, address, chain } = this.#context;
    for (const { account, selector, isStatic, status, output } of answers) {
      const refuses = status !== Status.Success;
      if (!isStatic && refuses !== this.#refusing.has(account)) {
        prepare(refuses ? `vm.etch(${address(account)}, type(Refuser).runtimeCode);` : this.#etch(account));
        this.#refusing[refuses ? "add" : "delete"](account);
        this.#hasRefused = true;
      }
      const own = concatBytes(fromHex(selectorToHex(selector)), new Uint8Array(28));
      if (refuses || selector === 0 || equalBytes(output, this.#replies.get(selector) ?? own)) continue;
      this.#replies.set(selector, output);
      const signature = chain.decoder.functionName(selector);
      const key = signature ? `bytes4(keccak256("${signature}"))` : selectorToHex(selector);
      prepare(`replies[${key}] = ${this.#literals.encoded(undefined, output)};`);
    }
  }

  /** Ask for these once the whole test has been written. */
  get parts(): { contracts: Lines; declarations: Lines; functions: Lines } {
    if (this.#accounts.length === 0) return { contracts: [], declarations: [], functions: [] };
    const hasReplies = this.#replies.size > 0;
    const fallback = block("fallback(bytes calldata data) external payable returns (bytes memory)", [
      this.#callsBack ? CALL_BACK : [],
      hasReplies ? ASK_FOR_REPLY : [],
      "return abi.encode(bytes4(data));",
    ]);
    const test = this.#callsBack || hasReplies ? ["address immutable test = msg.sender;", ""] : [];
    return {
      contracts: [
        `// It accepts whatever it is sent${this.#callsBack ? ", and lets the test call back in its name" : ""}.`,
        [block("contract StandIn", [test, fallback]), ""],
        this.#hasRefused ? ["contract Refuser {}", ""] : [],
      ],
      declarations: [
        this.#callsBack ? "function() external callback;" : [],
        hasReplies ? "mapping(bytes4 => bytes) public replies;" : [],
      ],
      functions: this.#callsBack ? ["", WHEN_CALLED] : [],
    };
  }

  #etch(account: Address): string {
    return `vm.etch(${this.#context.address(account)}, address(new StandIn()).code);`;
  }
}
