import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

export interface Anvil {
  url: string;
  rpc(method: string, ...params: unknown[]): Promise<unknown>;
  /** Mines a transaction from a funded account, and returns the address of the contract that it creates, if any. */
  send(transaction: { to?: string; data: string; value?: string }): Promise<string>;
  stop(): Promise<void>;
}

/** A fresh chain on a free loopback port. */
export async function startAnvil(...args: string[]): Promise<Anvil> {
  const system = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const name = process.platform === "win32" ? "anvil.exe" : "anvil";
  const program = createRequire(import.meta.url).resolve(`@foundry-rs/anvil-${system}/bin/${name}`);
  const child = spawn(program, ["--host", "127.0.0.1", "--port", "0", ...args], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const exited = once(child, "exit");
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      if (line.startsWith("Listening on ")) resolve(`http://${line.slice("Listening on ".length)}`);
    });
    exited.then(() => reject(new Error("anvil did not start")), reject);
  });
  const rpc: Anvil["rpc"] = async (method, ...params) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const response = await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body });
    const { result, error } = await response.json();
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  };
  return {
    url,
    rpc,
    async send(transaction): Promise<string> {
      const [from] = (await rpc("eth_accounts")) as string[];
      const receipt = (await rpc("eth_sendTransactionSync", { from, ...transaction })) as Record<string, string>;
      if (receipt.status !== "0x1") throw new Error("The transaction reverted.");
      return receipt.contractAddress;
    },
    async stop(): Promise<void> {
      child.kill();
      await exited;
    },
  };
}
