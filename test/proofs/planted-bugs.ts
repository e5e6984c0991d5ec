/** Edits to the confidential token. What the challenge leaves out, the prover and the verifier both leave out. */

const TOKEN = "src/ConfidentialToken.sol";
const VERIFIER = "src/Verifier.sol";
const SIMULATOR = "backends/simulator.ts";
const PROVER = "backends/prover.ts";

export interface Bug {
  name: string;
  edits: [path: string, from: string, to: string][];
  /** Default: the real one. */
  backend?: "double";
  target: string;
  property: RegExp;
  message: RegExp;
  /** Of the shrunk sequence. */
  steps: number;
}

export const bugs: Bug[] = [
  {
    name: "the recipient left out of the challenge",
    edits: [
      [VERIFIER, "s.token, s.sender, s.recipient", "s.token, s.sender"],
      [PROVER, ", BigInt(recipient)", ""],
    ],
    target: "public-inputs",
    property: /Statement$|^transferCall$/,
    message: /With (recipient|to) changed, .* but it was accepted/,
    steps: 1,
  },
  {
    name: "the token left out of the challenge",
    edits: [
      [VERIFIER, "s.token, s.sender", "s.sender"],
      [PROVER, "BigInt(token), ", ""],
    ],
    target: "public-inputs",
    property: /Statement$|^transferCall$/,
    message: /With token changed, .* but it was accepted/,
    steps: 1,
  },
  {
    name: "the nonce left out of the challenge",
    edits: [
      [VERIFIER, "s.note, s.nonce", "s.note"],
      [PROVER, "points, note, nonce)", "points, note)"],
    ],
    target: "operations",
    property: /^replay-protection$/,
    message: /Expected InvalidProof from replayAfterRefund, but it succeeded/,
    steps: 1,
  },
  {
    name: "no range proof on the remainder",
    edits: [[VERIFIER, "!areBits || !sum.equals(s.spendable.sub(s.commitment))", "!areBits"]],
    target: "negative-controls",
    property: /Overdraft$|^unmergedSpending$/,
    message: /Expected InvalidProof .* but it succeeded/,
    steps: 1,
  },
  {
    name: "merge not clearing what is pending",
    // Set-up merges once for each account. Without the condition, the bug would show before the first step.
    edits: [[TOKEN, "delete own.pending;", "if (own.nonce == 0) delete own.pending;"]],
    target: "operations",
    property: /^commitment-consistency$/,
    message: /account: carol.*pending: \{ x: 0, y: 0 \}/,
    steps: 1,
  },
  {
    name: "a frozen recipient unchecked",
    edits: [[TOKEN, "requireThawed(recipient);", ""]],
    target: "negative-controls",
    property: /^transferToFrozen$|^transfer\.guards$/,
    message: /Expected AccountFrozen\(\w+\) from transfer\w*, but it succeeded/,
    steps: 1,
  },
  {
    name: "the amount in an event",
    // The token can emit only what it can read, so the note's pad loses its key.
    edits: [
      ["rules/scene.ts", "amount ^ hashWords(secretKeyOf(caller), ", "amount ^ hashWords("],
      [
        TOKEN,
        "recipient, commitment, note);",
        "recipient, commitment, note ^ uint256(keccak256(abi.encode(commitment.x))));",
      ],
    ],
    target: "operations",
    property: /^privacy$/,
    message: /The secret amount shows in the event Transferred\.$/,
    steps: 1,
  },
  {
    name: "a scalar that is not reduced",
    edits: [[VERIFIER, "if (response >= Curve.ORDER) return false;", ""]],
    target: "proof-references",
    property: /Proof$/,
    message: /With the group's order added to a scalar, expected InvalidProof, but it was accepted/,
    steps: 1,
  },
  {
    name: "a digest that is not checked",
    edits: [["gateway.ts", "keccak256(proof) === digest", "digest"]],
    backend: "double",
    target: "proof-references",
    property: /^references$/,
    message: /but it was accepted.*a wrong digest|With a wrong digest/,
    steps: 1,
  },
  {
    name: "a withdrawal that pays twice",
    edits: [[SIMULATOR, "held: held + amount", "held: held + (amount < 0n ? 2n : 1n) * amount"]],
    backend: "double",
    target: "operations",
    property: /^conservation$/,
    message: /but got \[99000000, 99000000, 98000000\]/,
    steps: 1,
  },
  {
    name: "a freeze that spoils its account's proofs",
    edits: [[SIMULATOR, "() => ({ frozen })", "({ nonce }) => ({ frozen, nonce: frozen ? nonce : nonce + 1n })"]],
    backend: "double",
    target: "operations",
    property: /^ownership$/,
    message: /nonce: 1.*but got.*nonce: 2|nonce: 0.*but got.*nonce: 1/,
    steps: 1,
  },
];
