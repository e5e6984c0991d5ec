// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// (0, 0) is the identity.
struct Point {
    uint256 x;
    uint256 y;
}

using Curve for Point global;

/// G1 of bn254, through the precompiles. Unaudited teaching code.
library Curve {
    uint256 internal constant FIELD = 0x30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47;
    uint256 internal constant ORDER = 0x30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001;

    function g() internal pure returns (Point memory) {
        return Point(1, 2);
    }

    /// Hashed to the curve, so that nobody knows it as a multiple of G. The prover derives it.
    function h() internal pure returns (Point memory) {
        return Point(
            0x0ad363e0b676dc07cc0a7465dfb16092bf65070f452f0212e2010da350b87a80,
            0x29f718e1abc7ae4e5660250592d4c07abac896d6cb25f42b240a5be110597542
        );
    }

    function isValid(Point memory p) internal pure returns (bool) {
        if (p.x >= FIELD || p.y >= FIELD) return false;
        return isIdentity(p) || mulmod(p.y, p.y, FIELD) == addmod(mulmod(mulmod(p.x, p.x, FIELD), p.x, FIELD), 3, FIELD);
    }

    function isIdentity(Point memory p) internal pure returns (bool) {
        return p.x == 0 && p.y == 0;
    }

    function equals(Point memory p, Point memory q) internal pure returns (bool) {
        return p.x == q.x && p.y == q.y;
    }

    function add(Point memory p, Point memory q) internal view returns (Point memory) {
        return precompile(6, abi.encode(p, q));
    }

    function sub(Point memory p, Point memory q) internal view returns (Point memory) {
        return add(p, Point(q.x, (FIELD - q.y) % FIELD));
    }

    function mul(Point memory p, uint256 scalar) internal view returns (Point memory) {
        return precompile(7, abi.encode(p, scalar));
    }

    function precompile(uint256 id, bytes memory input) private view returns (Point memory result) {
        bool ok;
        assembly {
            ok := staticcall(gas(), id, add(input, 32), mload(input), result, 64)
        }
        assert(ok);
    }
}
