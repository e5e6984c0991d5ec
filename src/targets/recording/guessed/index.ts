/** Brings up a project that has no test or script to do it, by guessing how. */

import type { Chain } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import {
  type Artifact,
  type Build,
  type BuildRequest,
  buildProject,
  CompileError,
  type Outline,
  type Project,
} from "../../../project/index.ts";
import { MOCK_NAMES, MOCKS_PATH, mocksSource } from "../../../project/mocks.ts";
import { isDriver, provenanceOf } from "../contracts.ts";
import { recordSteps } from "../recorder.ts";
import type { Recording } from "../recording.ts";
import { accountNamed, GuessingDeployer } from "./deployer.ts";
import { OrdinaryUse, USERS, WEALTH } from "./ordinary-use.ts";

const DEPLOYER: Address = accountNamed("deployer");
/** Contracts that subtract a period from the time need one that is long past zero. */
const START = { timestamp: 1_700_000_000n, number: 18_000_000n };

/** The contracts, with Cupel's mocks. A project that pins a compiler too old for those is built without them. */
export async function buildWithMocks(
  project: Project,
  outlines: readonly Pick<Outline, "id" | "kind">[],
  progress?: BuildRequest["progress"],
): Promise<Build> {
  const contracts = outlines.filter(({ kind }) => kind === "contract").map(({ id }) => id);
  const mocks = MOCK_NAMES.map((name) => `${MOCKS_PATH}:${name}`);
  const overlay = { [MOCKS_PATH]: mocksSource() };
  try {
    return await buildProject(project, { contracts: [...contracts, ...mocks], overlay, progress });
  } catch (error) {
    if (error instanceof CompileError && !error.message.includes(MOCKS_PATH)) throw error;
    return buildProject(project, { contracts, progress });
  }
}

/** A contract that another inherits is tested as a part of that one. */
export function contractsToDeploy(build: Build, scope: readonly Outline[]): Artifact[] {
  const deployable = build.artifacts.filter(
    (artifact) =>
      artifact.kind === "contract" &&
      artifact.creation.object !== "" &&
      scope.some(({ id }) => id === artifact.id) &&
      provenanceOf(build, artifact) === "own" &&
      !isDriver(artifact),
  );
  const isBase = ({ name }: Artifact): boolean => deployable.some(({ bases }) => bases.includes(name));
  return deployable.filter((artifact) => !isBase(artifact) && artifact.abi.length > 0);
}

/**
 * Everything is first tried out, and then what worked is done again and recorded. The chain must be empty, and is left
 * in the state after set-up.
 */
export function recordGuessedSetUp(chain: Chain, artifacts: readonly Artifact[]): Omit<Recording, "source"> {
  const { state } = chain.evm;
  const begin = (): void => {
    state.setEnvironment("timestamp", START.timestamp);
    state.setEnvironment("number", START.number);
    for (const name of ["deployer", ...USERS]) {
      state.setBalance(accountNamed(name), WEALTH);
      chain.label(accountNamed(name), name);
    }
  };
  const empty = state.snapshot();
  begin();
  const deployer = new GuessingDeployer(chain, DEPLOYER, artifacts);
  deployer.deployAll();
  const users = new OrdinaryUse(chain, DEPLOYER, USERS.map(accountNamed), deployer.contracts, deployer.mocks);
  const funding = users.fund();
  const payments = users.find("payments");
  const promptly = state.snapshot();
  const earlyExits = users.find("exits");
  state.restore(promptly);
  const requests = users.find("requests");
  users.wait();
  const lateExits = users.find("exits");

  state.restore(empty);
  const setUp = recordSteps(chain, () => {
    begin();
    for (const action of deployer.actions) deployer.perform(action);
    for (const use of funding) users.make(use);
  });
  const afterSetUp = state.snapshot();
  const tests = [earlyExits, lateExits].map((exits) => {
    const steps = recordSteps(chain, () => {
      for (const use of payments) users.make(use);
      if (exits === lateExits) {
        for (const use of requests) users.make(use);
        users.wait();
      }
      for (const use of exits) users.make(use);
    });
    state.restore(afterSetUp);
    return {
      name: exits === lateExits ? "users pay in, wait a month and take out" : "users pay in and take out",
      steps,
    };
  });

  const standIns = deployer.mocks.map(({ name, artifact }) => `${name} (${artifact.name.replace("Mock", "")})`);
  const guesses = [
    ...(standIns.length > 0 ? [`Standard contracts stand in for ${standIns.join(", ")}.`] : []),
    ...deployer.guesses,
    `The deployer and two users, alice and bob, were funded. Calls by which they paid in: ${payments.length}.`,
  ];
  return { setUp, tests: payments.length > 0 ? tests : [], failedTests: [], guesses };
}
