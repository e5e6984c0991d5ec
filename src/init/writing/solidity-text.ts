/** The parts of a generated harness that no draft changes: its helpers, and how names, blocks and numbers are written. */

/** The helper `created` encodes a nonce in one byte. */
export const MAX_NONCE = 127n;
const KEYWORDS =
  /^(address|after|alias|apply|auto|bool|byte|bytes|calldata|case|constant|contract|copyof|days|default|define|emit|ether|event|final|gwei|hours|immutable|implements|in|indexed|inline|is|let|library|macro|mapping|match|memory|minutes|mutable|null|of|partial|payable|promise|reference|relocatable|returns|sealed|seconds|sizeof|static|storage|string|struct|supports|switch|type|typedef|typeof|var|weeks|wei|years|x|vm|seed|data|broken|tested|send|load|entry|created|deploy|between|refuses|succeeds|holds|must|wait|ask|call|accounts|callers|effects|returned|i)$/;

export const HELPERS = `
    function send(address caller, address to, uint256 value, bytes memory data) private returns (bool, bytes memory) {
        if (value > caller.balance) return (false, "");
        // Some tools take the ether from the caller of the cheatcode.
        if (value > 0) vm.deal(address(this), value);
        vm.prank(caller);
        return to.call{value: value}(data);
    }

    function must(address caller, address to, bytes memory data) private {
        (bool ok,) = send(caller, to, 0, data);
        require(ok, "the harness's set-up failed");
    }

    // The call must revert, with data that begins as expected.
    function refuses(string memory rule, Call memory call, bytes memory expected) private {
        (bool ok, bytes memory output) = send(call.caller, call.to, call.value, call.data);
        bool matches = !ok && output.length >= expected.length;
        for (uint256 i; matches && i < expected.length; i++) matches = output[i] == expected[i];
        holds(rule, matches);
    }

    // No assert may fail, and unless it may revert, the call must succeed.
    function succeeds(string memory rule, Call memory call, bool mayRevert) private returns (bool) {
        (bool ok, bytes memory output) = send(call.caller, call.to, call.value, call.data);
        holds(rule, ok || (mayRevert && keccak256(output) != keccak256(abi.encodeWithSignature("Panic(uint256)", 1))));
        returned = output;
        return ok;
    }

    function holds(string memory rule, bool condition) private {
        if (!condition && bytes(broken).length == 0) broken = rule;
    }

    function between(uint256 seed, uint256 min, uint256 max) private pure returns (uint256) {
        return seed >= min && seed <= max ? seed : min + (seed % (max - min + 1));
    }

    // \`size\` bytes of a slot, from \`offset\` on.
    function load(address account, uint256 slot, uint256 offset, uint256 size) private view returns (uint256) {
        return (uint256(vm.load(account, bytes32(slot))) << (256 - 8 * (offset + size))) >> (256 - 8 * size);
    }

    function entry(bytes memory key, uint256 slot) private pure returns (uint256) {
        return uint256(keccak256(abi.encodePacked(key, slot)));
    }

    function ask(address account, string memory signature) private view returns (uint256) {
        (, bytes memory output) = account.staticcall(abi.encodeWithSignature(signature));
        return abi.decode(output, (uint256));
    }

    function created(address creator, uint8 nonce) private pure returns (address) {
        return address(uint160(uint256(keccak256(abi.encodePacked(hex"d694", creator, nonce == 0 ? 0x80 : nonce)))));
    }

    function deploy(address deployer, bytes memory code) private returns (address made) {
        vm.prank(deployer);
        assembly {
            made := create(0, add(code, 32), mload(code))
        }
        require(made != address(0), "a constructor failed");
    }`;

export const identifier = (name: string): string => {
  const plain = name.replace(/[^\w$]+/g, "_").replace(/_$/, "");
  return KEYWORDS.test(plain) || /^(u?int|bytes)\d*$/.test(plain) ? `${plain}_` : plain;
};
export const indented = (text: readonly string[]): string[] => text.map((line) => line && `    ${line}`);
export const block = (head: string, body: readonly string[]): string[] => [`${head} {`, ...indented(body), "}"];

export function numberText(value: bigint): string {
  if (value === (1n << 256n) - 1n) return "type(uint256).max";
  const zeros = /0*$/.exec(`${value}`)?.[0].length ?? 0;
  return zeros < 9 ? `${value}` : `${value / 10n ** BigInt(zeros)}e${zeros}`;
}
