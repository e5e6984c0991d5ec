/** The Solidity helpers of exported tests. They compile from 0.6.2 on. */

import { SLICE_FUNCTION } from "../../targets/secrets/solidity.ts";

/** Where the test keeps a copy of its own code, since a harness may take its address. */
export const COPY = "address(0xC0DE01)";
const CREATION_CODE = "address(0xC0DE02)";

/** By name. A test gets those that it mentions. */
const HELPERS: Record<string, string> = {
  _slice: `\n${SLICE_FUNCTION}`,
  allowSkip: `
// Forge 1.7 reports vm.skip as a failure unless the test's first revert was a cheatcode's, so this makes one revert.
function allowSkip() internal {
    (bool ok,) = address(vm).call(abi.encodeWithSignature("parseUint(string)", "no number"));
    require(!ok);
}`,
  deployAt: `
// Harnesses rely on their fuzzer's addresses, so each constructor runs at the address that it had there.
function deployAt(
    address account,
    address deployer,
    uint256 value,
    bytes memory creationCode,
    function(address, address, uint256, bytes memory, uint256) internal returns (bool, bytes memory) sender
) internal returns (bool ok, bytes memory result) {
    vm.etch(${CREATION_CODE}, creationCode);
    vm.etch(account, codeOf(${COPY}));
    vm.setNonceUnsafe(account, 1);
    (ok, result) = sender(deployer, account, value, abi.encodeWithSignature("construct()"), gasleft());
    vm.etch(account, ok ? abi.decode(result, (bytes)) : bytes(""));
}

function construct() external payable returns (bytes memory) {
    vm.etch(address(this), "");
    (bool ok, bytes memory code) = ${CREATION_CODE}.delegatecall("");
    assembly {
        if iszero(ok) { revert(add(code, 32), mload(code)) }
    }
    return code;
}`,
  reenter: `
// A re-entrant sender runs this contract's code. It makes the call that it holds once, when it is next called.
address callbackTarget;
uint256 callbackValue;
bytes callbackData;

function reenter(address sender) internal {
    vm.etch(sender, codeOf(${COPY}));
}

function holdCallback(address sender, address target, uint256 value, bytes memory data) internal {
    ask(sender, abi.encodeWithSignature("hold(address,uint256,bytes)", target, value, data));
}

function hold(address target, uint256 value, bytes memory data) public {
    (callbackTarget, callbackValue, callbackData) = (target, value, data);
}

function callBack() external returns (bool ok) {
    address target = callbackTarget;
    callbackTarget = address(0);
    (ok,) = target.call{value: callbackValue}(callbackData);
}

fallback() external payable {
    // In a static call this fails at its first write, and the call back waits.
    if (gasleft() > 2300 && callbackTarget != address(0)) {
        (bool ok,) = address(this).call{gas: gasleft() - gasleft() / 8}(abi.encodeWithSignature("callBack()"));
        ok;
    }
    assembly {
        mstore(0, and(calldataload(0), shl(224, 0xffffffff)))
        return(0, 32)
    }
}`,
  sendItself: `
// Forge refuses some of a harness's pranks while the test has one open, so the sender itself makes the call.
function sendItself(address from, address to, uint256 value, bytes memory data, uint256 gasLimit) internal returns (bool, bytes memory) {
    // Forge puts no code on a precompile, so such a sender has to be pranked after all.
    if (from != address(0) && uint160(from) <= 0x100) return send(from, to, value, data, gasLimit);
    vm.startPrank(from, from);
    ask(${COPY}, abi.encodeWithSignature("noteOrigin()"));
    vm.stopPrank();
    ask(${COPY}, abi.encodeWithSignature("restoreOrigin()"));
    data = abi.encodeWithSignature("relay(bytes,address,uint256,bytes,uint256)", codeOf(from), to, value, data, gasLimit);
    vm.etch(from, codeOf(${COPY}));
    return abi.decode(ask(from, data), (bool, bytes));
}

function relay(bytes memory ownCode, address to, uint256 value, bytes memory data, uint256 gasLimit) public returns (bool, bytes memory) {
    vm.etch(address(this), ownCode);
    return to.call{value: value, gas: gasLimit}(data);
}

// A prank puts back the tx.origin that it began under. That is the one way to set it with no prank left open.
function noteOrigin() external {
    vm.startPrank(address(this));
}

function restoreOrigin() external {
    ask(address(0xC0DE03), "");
    vm.stopPrank();
}`,
  send: `
function send(address from, address to, uint256 value, bytes memory data, uint256 gasLimit) internal returns (bool, bytes memory) {
    vm.prank(from, from);
    return to.call{value: value, gas: gasLimit}(data);
}`,
  ask: `
function ask(address account, bytes memory data) internal returns (bytes memory) {
    (bool ok, bytes memory output) = account.call(data);
    require(ok);
    return output;
}`,
  createdIn: `
// The contract that a recording saw created in that turn. An entry's words 2, 3 and 11 are its kind, account and fate.
function createdIn(bytes memory recording, uint256 turn) internal view returns (address) {
    for (uint256 i = 0; i < wordAt(recording, 1); i++) {
        uint256 entry = 2 + wordAt(recording, 2 + i) / 32;
        address account = address(uint160(wordAt(recording, entry + 3)));
        if (wordAt(recording, entry + 2) != 4 || wordAt(recording, entry + 11) != 0 || codeOf(account).length == 0) continue;
        if (turn == 0) return account;
        turn--;
    }
    return address(0);
}

function wordAt(bytes memory data, uint256 index) internal pure returns (uint256 word) {
    assembly {
        word := mload(add(data, mul(32, add(index, 1))))
    }
}`,
  codeOf: `
function codeOf(address account) internal view returns (bytes memory code) {
    uint256 size;
    assembly {
        size := extcodesize(account)
    }
    code = new bytes(size);
    assembly {
        extcodecopy(account, add(code, 32), 0, size)
    }
}`,
  answersTo: `
function answersTo(address from, address to, bytes memory data, bool success, bytes memory answer) internal returns (bool) {
    vm.prank(from, from);
    return answers(to, data, success, answer);
}`,
  answers: `
function answers(address to, bytes memory data, bool success, bytes memory answer) internal view returns (bool) {
    (bool ok, bytes memory result) = to.staticcall(data);
    return ok == success && keccak256(result) == keccak256(answer);
}`,
  wordFrom: `
function wordFrom(address to, bytes memory data) internal view returns (uint256) {
    (bool ok, bytes memory result) = to.staticcall(data);
    require(ok, "A view reverted.");
    return abi.decode(result, (uint256));
}`,
  emitted: `
function emitted(bytes32 topic, bytes32 otherTopic) internal returns (bool found) {
    CupelVm.Log[] memory logs = vm.getRecordedLogs();
    for (uint256 i = 0; i < logs.length; i++) {
        if (logs[i].topics.length > 0 && (logs[i].topics[0] == topic || logs[i].topics[0] == otherTopic)) found = true;
    }
}`,
  failedAssertion: `
function failedAssertion(bytes memory output) internal pure returns (bool) {
    return holds(output, abi.encodeWithSignature("CheatcodeError(string)"), 0) || holds(output, "assertion failed", output.length);
}`,
  skipped: `
function skipped(bytes memory output) internal pure returns (bool) {
    return holds(output, "FOUNDRY::", 0) || holds(output, abi.encodeWithSignature("ClampFail(string)"), 0);
}`,
  panicked: `
function panicked(bytes memory output, uint256 code) internal pure returns (bool) {
    return holds(output, abi.encodeWithSignature("Panic(uint256)", code), 0);
}`,
  holds: `
// Whether part stands in data, at an offset of at most latest.
function holds(bytes memory data, bytes memory part, uint256 latest) internal pure returns (bool) {
    for (uint256 start = 0; start <= latest && start + part.length <= data.length; start++) {
        uint256 i = 0;
        while (i < part.length && data[start + i] == part[i]) i++;
        if (i == part.length) return true;
    }
    return false;
}`,
};

/** No account or variable of a test may take these. */
export const HELPER_NAMES: readonly string[] = [
  ...Object.values(HELPERS).flatMap((text) => Array.from(text.matchAll(/^function (\w+)/gm), ([, name]) => name)),
  ...["callbackTarget", "callbackValue", "callbackData"],
];

/** Each helper comes before those that it uses, so one pass finds them all. */
export function helpersFor(code: string, inherited: readonly string[] = []): string[] {
  let text = code;
  const helpers: string[] = [];
  for (const [name, helper] of Object.entries(HELPERS)) {
    if (!new RegExp(`(?<![.\\w])${name}[()]`).test(text)) continue;
    text += helper;
    helpers.push(helper);
  }
  return helpers.filter((helper) => !inherited.includes(helper));
}
