/** The types of a tampering. */

import type { Called, Drawn, ErrorName, Handler, Label, Source } from "../api/handler.ts";
import type { Derived } from "../controls/api.ts";

/** A proof or signature, and its public inputs by name. */
export interface Claim<Proof, Statement> {
  readonly proof: Proof;
  readonly statement: Statement;
}

export interface ValidClaim<Proof, Statement> extends Claim<Proof, Statement> {
  /** Proofs that are valid for something else. */
  readonly foreign?: readonly NoInfer<Proof>[];
  /** For a public input, the wrong values to try in place of the derived ones. */
  readonly others?: { readonly [Name in keyof NoInfer<Statement>]?: readonly NoInfer<Statement>[Name][] };
}

/**
 * - `proof`: flipped, cut, extended, emptied or foreign bytes.
 * - `values`: public inputs changed or swapped.
 * - `empties`: public inputs set to zero or to nothing.
 * - `list`: a public input appended or dropped, or all of them dropped.
 * - `replay`: the original, after it has been accepted.
 */
export type MutationKind = "proof" | "values" | "empties" | "list" | "replay";

export interface Tampering<Inputs = unknown, Proof = unknown, Statement = unknown> extends Derived<Inputs> {
  /**
   * Draws more values, after the handler's own.
   *
   * @example
   * tampering.inputs({ salt: arbitrary("bytes32") });
   */
  inputs<const Sources extends Record<string, Source<unknown, Called<Inputs>>>>(
    sources: Sources,
  ): Tampering<Inputs & Drawn<Sources>, Proof, Statement>;
  /**
   * Makes the original, which must be accepted. It runs once for all mutations.
   *
   * @example
   * tampering.valid(({ amount }) => ({ proof: sign(amount), statement: { amount } }));
   */
  valid<Made, Public extends object>(
    make: (inputs: Called<Inputs>) => ValidClaim<Made, Public>,
  ): Tampering<Inputs, Made, Public>;
  /**
   * Hands a claim to the system. A revert, or the result `false`, is a refusal.
   *
   * @example
   * tampering.submit(({ proof, statement }) => vault.claim(statement.amount, proof));
   */
  submit(send: (claim: Claim<Proof, Statement>, inputs: Called<Inputs>) => unknown): this;
  /**
   * Mutations of that kind must be refused with one of the errors. Without any, all but a failed `assert` will do.
   *
   * @example
   * tampering.refuses("replay", "AlreadyClaimed");
   */
  refuses(kind: MutationKind, ...errors: ErrorName[]): this;
  /**
   * A mutation of the spec's own, which must be refused likewise.
   *
   * @example
   * tampering.forge("another signer", ({ statement }) => ({ proof: signAs(bob, statement.amount) }), "BadSignature");
   */
  forge(
    name: string,
    mutate: (claim: Claim<Proof, Statement>, inputs: Called<Inputs>) => Partial<Claim<Proof, Statement>>,
    ...errors: ErrorName[]
  ): this;
  /**
   * The order of the public inputs does not matter, so a permutation must be accepted.
   *
   * @example
   * tampering.anyOrder();
   */
  anyOrder(): this;
}

export interface Tamperings {
  /**
   * For a call of the handler that would succeed, tries each mutation of a valid claim from the same state.
   *
   * @example
   * s.tamper("forgedClaim", claim).valid(makeClaim).submit(sendClaim);
   */
  tamper<Inputs, Result>(label: Label, handler: Handler<Inputs, Result>): Tampering<Inputs>;
}
