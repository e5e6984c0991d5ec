// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {Token} from "common/Token.sol";
import {Workload, min, upTo} from "common/Workload.sol";
import {Backstop, Branch, InterestIndex, Loans, PermitToken, PriceFeed, Proxy, Ranking} from "./Stable.sol";

interface Cheats {
    function addr(uint256 key) external pure returns (address);
    function assertApproxEqAbsDecimal(uint256, uint256, uint256, uint256, string calldata) external pure;
    function assertEq(uint256, uint256, string calldata) external pure;
    function assertEq(string calldata, string calldata, string calldata) external pure;
    function assertGe(uint256, uint256, string calldata) external pure;
    function getLabel(address) external view returns (string memory);
    function label(address, string calldata) external;
    function prank(address) external;
    function sign(uint256 key, bytes32 digest) external pure returns (uint8, bytes32, bytes32);
    function toString(uint256) external pure returns (string memory);
    function warp(uint256) external;
}

Cheats constant vm = Cheats(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
address constant CONSOLE = 0x000000000000000000636F6e736F6c652e6c6f67;
uint256 constant BRANCHES = 5;
uint256 constant USERS = 6;

/// Written as the harnesses of large protocols are: it logs every call, and keeps a ghost of the state.
contract StableHandler {
    Token private immutable coin;
    Branch[] private branches;
    mapping(uint256 => mapping(address => uint256)) public ghostCollateral;

    constructor(Token coin_, Branch[] memory branches_) {
        coin = coin_;
        for (uint256 i; i < branches_.length; i++) branches.push(branches_[i]);
    }

    function begin(string memory name, uint256 branchSeed, uint256 userSeed)
        private
        view
        returns (Branch storage branch, address user)
    {
        (branch, user) = (branches[branchSeed % BRANCHES], vm.addr(1 + userSeed % USERS));
        string memory line = string.concat(vm.getLabel(user), ".", name, "(", vm.toString(branchSeed % BRANCHES), ")");
        (bool logged,) = CONSOLE.staticcall(abi.encodeWithSignature("log(string)", line));
        require(logged);
    }

    function deposit(uint256 b, uint256 u, uint256 amount) external {
        (Branch storage branch, address user) = begin("deposit", b, u);
        amount = upTo(amount, 100e18);
        vm.prank(user);
        branch.collateral.approve(address(branch.loans), amount);
        lock(b, user, amount);
    }

    function depositWithPermit(uint256 b, uint256 u, uint256 amount) external {
        (Branch storage branch, address user) = begin("depositWithPermit", b, u);
        amount = upTo(amount, 100e18);
        (uint8 v, bytes32 r, bytes32 s) =
            vm.sign(1 + u % USERS, branch.collateral.digest(user, address(branch.loans), amount));
        branch.collateral.permit(user, address(branch.loans), amount, v, r, s);
        lock(b, user, amount);
    }

    function lock(uint256 b, address user, uint256 amount) private {
        Branch storage branch = branches[b % BRANCHES];
        branch.collateral.mint(user, amount);
        vm.prank(user);
        branch.loans.deposit(amount);
        ghostCollateral[b % BRANCHES][user] += amount;
    }

    function withdraw(uint256 b, uint256 u, uint256 amount) external {
        (Branch storage branch, address user) = begin("withdraw", b, u);
        (uint256 collateral, uint256 debt) = branch.loans.loanOf(user);
        uint256 limit = branch.loans.maxDebt(collateral);
        amount = limit > 2 * debt + 1e18 ? upTo(amount, collateral / 3) : 0;
        vm.prank(user);
        branch.loans.withdraw(amount);
        ghostCollateral[b % BRANCHES][user] -= amount;
    }

    function borrow(uint256 b, uint256 u, uint256 amount) external {
        (Branch storage branch, address user) = begin("borrow", b, u);
        (uint256 collateral, uint256 debt) = branch.loans.loanOf(user);
        uint256 limit = branch.loans.maxDebt(collateral);
        amount = limit > debt + 10 ? upTo(amount, limit - debt - 10) : 0;
        vm.prank(user);
        branch.loans.borrow(amount);
        (, uint256 newDebt) = branch.loans.loanOf(user);
        vm.assertApproxEqAbsDecimal(newDebt, debt + amount, 10, 18, "wrong debt after borrowing");
    }

    function repay(uint256 b, uint256 u, uint256 amount) external {
        (Branch storage branch, address user) = begin("repay", b, u);
        (, uint256 debt) = branch.loans.loanOf(user);
        amount = upTo(amount, min(debt, coin.balanceOf(user)));
        vm.prank(user);
        branch.loans.repay(amount);
    }

    function save(uint256 b, uint256 u, uint256 amount) external {
        (Branch storage branch, address user) = begin("save", b, u);
        amount = upTo(amount, 1e23);
        coin.mint(user, amount);
        vm.prank(user);
        branch.backstop.save(amount);
    }

    function leave(uint256 b, uint256 u) external {
        (Branch storage branch, address user) = begin("leave", b, u);
        vm.prank(user);
        branch.backstop.leave();
    }

    function liquidate(uint256 b, uint256 u) external {
        (Branch storage branch,) = begin("liquidate", b, u);
        for (uint256 key = 1; key <= USERS; key++) {
            address user = vm.addr(key);
            (, uint256 debt) = branch.loans.loanOf(user);
            if (branch.loans.isSafe(user) || 2 * debt > coin.balanceOf(address(branch.backstop))) continue;
            branch.loans.liquidate(user);
            delete ghostCollateral[b % BRANCHES][user];
        }
    }

    function setPrice(uint256 b, uint256 price) external {
        (Branch storage branch,) = begin("setPrice", b, 0);
        branch.feed.set(1000e18 + upTo(price, 2000e18));
    }

    function wait(uint256 time) external {
        begin("wait", 0, 0);
        vm.warp(block.timestamp + upTo(time, 7 days));
    }
}

contract StableTest is Workload {
    Token private coin = new Token();
    Branch[] private branches;
    address[] private users;

    function setUp() public {
        address logic = address(new Loans());
        for (uint256 i; i < BRANCHES; i++) {
            PermitToken collateral = new PermitToken();
            Branch memory branch = Branch(
                collateral,
                new PriceFeed(),
                new InterestIndex((i + 1) * 0.02e18),
                new Ranking(),
                new Backstop(coin, collateral),
                Loans(address(new Proxy(logic)))
            );
            branch.loans.initialize(coin, branch);
            branches.push(branch);
        }
        for (uint256 key = 1; key <= USERS; key++) {
            address user = vm.addr(key);
            users.push(user);
            vm.label(user, string.concat("user", vm.toString(key)));
            for (uint256 i; i < BRANCHES; i++) {
                vm.prank(user);
                coin.approve(address(branches[i].loans), type(uint256).max);
                vm.prank(user);
                coin.approve(address(branches[i].backstop), type(uint256).max);
            }
        }
        target = address(new StableHandler(coin, branches));
    }

    function invariant_booksAgree() public view {
        for (uint256 i; i < BRANCHES; i++) {
            checkLoans(i);
            checkRanking(branches[i].ranking);
            checkBackstop(branches[i].backstop);
        }
    }

    function checkLoans(uint256 i) private view {
        Branch storage branch = branches[i];
        (uint256 held, uint256 owed) = (0, 0);
        for (uint256 j; j < users.length; j++) {
            (uint256 collateral, uint256 debt) = branch.loans.loanOf(users[j]);
            vm.assertEq(collateral, StableHandler(target).ghostCollateral(i, users[j]), "wrong collateral");
            vm.assertEq(status(debt), status(branch.ranking.scoreOf(users[j])), "wrong status");
            held += collateral;
            owed += debt;
        }
        vm.assertEq(branch.collateral.balanceOf(address(branch.loans)), held, "collateral is missing");
        vm.assertApproxEqAbsDecimal(branch.loans.totalDebt(), owed, USERS, 18, "wrong total debt");
    }

    function checkRanking(Ranking ranking) private view {
        uint256 count;
        for (address at = ranking.next(address(0)); at != address(0); at = ranking.next(at)) {
            vm.assertGe(ranking.scoreOf(at), ranking.scoreOf(ranking.next(at)), "the ranking is out of order");
            count++;
        }
        vm.assertEq(count, ranking.size(), "wrong size of the ranking");
    }

    function checkBackstop(Backstop backstop) private view {
        uint256 claimed;
        for (uint256 j; j < users.length; j++) {
            (uint256 coins,) = backstop.claimOf(users[j]);
            claimed += coins;
        }
        vm.assertGe(coin.balanceOf(address(backstop)), claimed, "the backstop owes more than it has");
    }

    function status(uint256 amount) private pure returns (string memory) {
        return amount > 0 ? "borrowing" : "idle";
    }
}
