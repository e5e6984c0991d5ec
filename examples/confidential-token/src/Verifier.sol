// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Curve, Point} from "./Curve.sol";

uint256 constant BITS = 8;
uint256 constant REGISTER = 1;
uint256 constant WITHDRAW = 2;
uint256 constant TRANSFER = 3;

struct Statement {
    uint256 chainId;
    address token;
    uint256 operation;
    address sender;
    Point key;
    address recipient;
    Point spendable;
    /// To the amount that leaves.
    Point commitment;
    /// A transfer's encrypted note, or a withdrawal's amount.
    uint256 note;
    uint256 nonce;
}

/// Sigma proofs under one Fiat-Shamir challenge of 128 bits. Unaudited teaching code.
///
/// Every proof shows that the sender knows k with key = kH. A withdrawal adds a range proof on the remainder, and a
/// transfer another on the amount less one. A range proof commits to each bit, shows that each holds 0 or 1, and adds
/// them up.
///
/// The words of a proof: the challenge and the key's response; then for each bit, highest first, its commitment (two
/// words), the challenge of the branch for 0, and the responses of both branches.
contract Verifier {
    uint256 private constant HEAD_BYTES = 2 * 32;
    uint256 private constant BIT_BYTES = 5 * 32;
    uint256 private constant RANGE_BYTES = BITS * BIT_BYTES;

    struct Transcript {
        uint256 challenge;
        bytes32 digest;
    }

    struct BitProof {
        Point commitment;
        uint256 challengeOfZero;
        uint256 responseOfZero;
        uint256 responseOfOne;
    }

    function verify(Statement memory s, bytes calldata proof) external view returns (bool) {
        if (s.operation < REGISTER || s.operation > TRANSFER) return false;
        if (proof.length != HEAD_BYTES + (s.operation - REGISTER) * RANGE_BYTES) return false;
        if (s.key.isIdentity() || !s.key.isValid() || !s.spendable.isValid() || !s.commitment.isValid()) return false;
        (uint256 challenge, uint256 response) = abi.decode(proof, (uint256, uint256));
        if (response >= Curve.ORDER) return false;

        Transcript memory t = Transcript(challenge, hashStatement(s));
        t.digest = keccak256(abi.encode(t.digest, firstMessage(s.key, challenge, response)));
        proof = proof[HEAD_BYTES:];
        if (s.operation != REGISTER) {
            (bool areBits, Point memory sum) = readRange(t, proof);
            if (!areBits || !sum.equals(s.spendable.sub(s.commitment))) return false;
        }
        if (s.operation == TRANSFER) {
            (bool areBits, Point memory sum) = readRange(t, proof[RANGE_BYTES:]);
            if (!areBits || !sum.equals(s.commitment.sub(Curve.g()))) return false;
        }
        return uint128(uint256(t.digest)) == challenge;
    }

    function hashStatement(Statement memory s) private pure returns (bytes32) {
        bytes32 parties = keccak256(abi.encode(s.token, s.sender, s.recipient));
        bytes32 points = keccak256(abi.encode(s.key, s.spendable, s.commitment));
        return keccak256(abi.encode(s.chainId, s.operation, parties, points, s.note, s.nonce));
    }

    /// Adds each bit's first messages to the transcript. They are right only if the challenge comes out at the end.
    function readRange(Transcript memory t, bytes calldata proof) private view returns (bool, Point memory sum) {
        for (uint256 i = 0; i < BITS; i++) {
            BitProof memory bit = abi.decode(proof[i * BIT_BYTES:], (BitProof));
            if (!bit.commitment.isValid() || bit.challengeOfZero > type(uint128).max) return (false, sum);
            if (bit.responseOfZero >= Curve.ORDER || bit.responseOfOne >= Curve.ORDER) return (false, sum);
            Point memory ifZero = firstMessage(bit.commitment, bit.challengeOfZero, bit.responseOfZero);
            Point memory ifOne =
                firstMessage(bit.commitment.sub(Curve.g()), t.challenge ^ bit.challengeOfZero, bit.responseOfOne);
            t.digest = keccak256(abi.encode(t.digest, bit.commitment, ifZero, ifOne));
            sum = sum.add(sum).add(bit.commitment);
        }
        return (true, sum);
    }

    /// What the prover must have sent first, if `point` is a multiple of H that it knows.
    function firstMessage(Point memory point, uint256 challenge, uint256 response) private view returns (Point memory) {
        return Curve.h().mul(response).add(point.mul(challenge));
    }
}
