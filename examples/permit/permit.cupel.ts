/// <reference path="./.cupel/types.d.ts" />
import { type Address, equal, type Hex, MAX_UINT256, range, refuse, spec } from "cupel";
import { addressOf, mirrored, type Permit, sign, split } from "./signer.ts";

export default spec({ name: "permit", iterations: 100, sequenceLength: 10 }, (s) => {
  const spenders = s.actors("bob", "carol");
  const tokens = [s.deploy("Coin").address, s.deploy("Coin").address];
  const keys = new Map<Address, Hex>();
  for (const name of ["olive", "oscar"]) {
    const key = s.secret("key", s.hash(`${name}'s key`));
    keys.set(s.label(name, addressOf(key)), key);
  }
  const owners = [...keys.keys()];

  const nonces = s.model(new Map<string, bigint>());
  const nonceOf = ({ token, owner }: Permit) => nonces.get(token + owner) ?? 0n;
  const signed = (permit: Permit, nonce = nonceOf(permit), chainId = s.chainId()) => {
    s.spend(0.5);
    return sign(keys.get(permit.owner) as Hex, chainId, permit, nonce);
  };
  const send = ({ token, owner, spender, value, deadline }: Permit, signature: Hex) => {
    if (signature.length !== 132) refuse("Error(not 65 bytes)");
    s.at("Coin", token).permit(owner, spender, value, deadline, ...split(signature));
  };

  const permit = s
    .handler("permit")
    .inputs({ token: tokens, owner: owners, spender: spenders, value: range(0n, MAX_UINT256) })
    .inputs({ deadline: () => range(s.now(), MAX_UINT256) })
    .call((inputs) => send(inputs, signed(inputs)))
    .update((inputs) => nonces.set(inputs.token + inputs.owner, nonceOf(inputs) + 1n))
    .onSuccess("P-1: A permit sets the allowance", ({ token, owner, spender, value }) =>
      equal(s.at("Coin", token).allowance(owner, spender), value),
    );

  s.control("expired: A permit is refused after its deadline", permit)
    .with(() => ({ deadline: s.now() - 1n }))
    .refusedWith("ERC2612ExpiredSignature", ({ deadline }) => [deadline]);

  s.tamper("forged: Only the signed permit is accepted, and only once", permit)
    .valid(({ token, owner, spender, value, deadline }) => {
      const statement = { token, owner, spender, value, deadline };
      const foreign = [signed(statement, nonceOf(statement) + 1n), signed(statement, undefined, 1n)];
      return { statement, proof: signed(statement), foreign, others: { token: tokens, owner: owners } };
    })
    .submit(({ statement, proof }) => {
      // A swap can put an account in the token's place.
      if (!tokens.includes(statement.token)) refuse("Error(no such token)");
      send(statement, proof);
    })
    .refuses("proof")
    .refuses("values")
    .refuses("empties")
    .refuses("replay", "ERC2612InvalidSigner")
    .forge("the mirrored signature", ({ proof }) => ({ proof: mirrored(proof) }), "ECDSAInvalidSignatureS");
});
