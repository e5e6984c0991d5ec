/** A Redis server of one's own on loopback, which saves nothing. The queue's tests use it too. */

import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";

export const hasRedis: boolean = spawnSync("redis-server", ["--version"]).status === 0;

export class RedisServer {
  private port = 0;
  private child?: ChildProcess;

  get url(): string {
    return `redis://127.0.0.1:${this.port}`;
  }

  /** After `stop`, it comes back empty on the same port. */
  async start(...options: string[]): Promise<void> {
    this.port ||= await freePort();
    const place = ["--bind", "127.0.0.1", "--port", String(this.port), "--dir", tmpdir()];
    const child = spawn("redis-server", [...place, "--save", "", "--dbfilename", `none-${this.port}`, ...options]);
    this.child = child;
    let log = "";
    await new Promise((resolve, reject) => {
      child.on("error", reject).on("exit", () => reject(new Error(`redis-server ended:\n${log}`)));
      child.stdout.on("data", (text) => {
        log += text;
        if (log.includes("Ready to accept connections")) resolve(undefined);
      });
    });
  }

  async stop(): Promise<void> {
    if (this.child?.kill("SIGKILL")) await once(this.child, "exit");
    this.child = undefined;
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
