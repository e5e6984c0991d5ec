/** Tampering with proofs, with references to them, and with public inputs. */

import { encode, type Hex, keccak256, type SpecBuilder } from "cupel";
import { ORDER, UNIT } from "../backends/backend.ts";
import { BAD_INPUTS, BAD_REFERENCE, referenceTo, resolve, statementOf } from "../gateway.ts";
import { type Operations, otherToken } from "./operations.ts";
import type { Scene, Transfer } from "./scene.ts";

/** The words of a proof start with the challenge, the response for the key, and the first bit's commitment. */
const Word = { Response: 1, FirstY: 3 } as const;

function addToWord(proof: Hex, index: number, added: bigint): { proof: Hex } {
  const [start, end] = [2 + 64 * index, 66 + 64 * index];
  const word = BigInt.asUintN(256, BigInt(`0x${proof.slice(start, end)}`) + added);
  return { proof: `${proof.slice(0, start)}${encode("uint256", word).slice(2)}${proof.slice(end)}` as Hex };
}

export function defineForgeries(s: SpecBuilder, scene: Scene, operations: Operations) {
  const { backend, users, dave, keyOf, proofs, send } = scene;
  // A transfer's inputs are those of the other two, and more.
  const handlerOf = (name: keyof typeof proofs) => operations[name] as typeof operations.transfer;
  const fixturesOf = (inputs: Transfer) => new Map([["transfer", proofs.transfer(inputs).proof]]);

  const references = s
    .tamper("references: Only the exact reference resolves to a proof", operations.transfer)
    .valid((inputs) => {
      const { statement, proof } = proofs.transfer(inputs);
      return { statement, proof: referenceTo("transfer", proof) };
    })
    .submit(({ statement, proof }, inputs) => send(inputs, statement, resolve(proof, fixturesOf(inputs))))
    .refuses("proof", BAD_REFERENCE)
    .forge("a wrong digest", () => ({ proof: `proof:transfer:${keccak256("0x")}` }), BAD_REFERENCE)
    .forge("an unknown fixture", ({ proof }) => ({ proof: proof.replace("transfer", "unknown") }), BAD_REFERENCE)
    .forge("a malformed reference", ({ proof }) => ({ proof: proof.replaceAll(":", "/") }), BAD_REFERENCE)
    .forge(
      "the proof in place of its reference",
      (_, inputs) => ({ proof: proofs.transfer(inputs).proof }),
      BAD_REFERENCE,
    );

  const proofBytes = (["register", "withdraw", "transfer"] as const).map((name) => {
    const tampering = s
      .tamper(`${name}Proof: The token refuses any other bytes than the proof`, handlerOf(name))
      .valid((inputs) => {
        const other =
          name === "transfer"
            ? proofs.withdraw({ ...inputs, amount: UNIT })
            : proofs.register({ ...inputs, caller: dave });
        return { ...proofs[name](inputs), foreign: [other.proof] };
      })
      .submit(({ statement, proof }, inputs) => send(inputs, statement, proof))
      .refuses("proof", "InvalidProof")
      .forge(
        "the group's order added to a scalar",
        ({ proof }) => addToWord(proof, Word.Response, ORDER),
        "InvalidProof",
      );
    if (name === "register") return tampering;
    return tampering.forge("a point off the curve", ({ proof }) => addToWord(proof, Word.FirstY, 1n), "InvalidProof");
  });

  const statements = (["register", "withdraw", "transfer"] as const).map((name) =>
    s
      .tamper(`${name}Statement: The verifier binds every public input, in any order`, handlerOf(name))
      .valid((inputs) => {
        const { statement, proof } = proofs[name](inputs);
        // A point with a bit flipped is off the curve, and would be refused whether it is bound or not.
        const points = [keyOf(dave)];
        const token = [backend.addressOf(otherToken(inputs.token))];
        return { statement, proof, others: { token, key: points, spendable: points, commitment: points } };
      })
      .submit(({ statement, proof }) => backend.verify(statementOf(Object.entries(statement)), proof))
      .refuses("values")
      .refuses("empties")
      .refuses("list", BAD_INPUTS)
      .forge("an empty value", ({ statement }) => ({ statement: { ...statement, sender: "0x" } }), BAD_INPUTS)
      .anyOrder(),
  );

  // The token builds the statement itself, from these and from its own state.
  const transferCall = s
    .tamper("transferCall: A proof is good for one transfer alone", operations.transfer)
    .valid((inputs) => {
      const { token, caller: sender, to } = inputs;
      const { statement, proof } = proofs.transfer(inputs);
      const { commitment, note } = statement;
      const others = { token: [otherToken(token)], sender: users, to: users, commitment: [keyOf(dave)] };
      return { proof, statement: { token, sender, to, commitment, note }, others };
    })
    .submit(({ statement: { token, sender, to, commitment, note }, proof }) =>
      backend.at(token, sender).transfer(to, commitment, note, proof),
    )
    .refuses("values", "InvalidProof", "AccountFrozen", "NotRegistered")
    .refuses("replay", "InvalidProof");

  return { proofReferences: [references, ...proofBytes], publicInputs: [...statements, transferCall] };
}
