import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

export const repository = fileURLToPath(new URL("../../..", import.meta.url));
export const built = `${repository}web/test/built`;

/** Starts internal/conformance/lockstep for the present test file, and returns how to ask it. */
export function lockstep() {
  const child = spawn(`${built}/lockstep`, { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  after(() => child.stdin.end());
  return async (op: string, fields = {}) => {
    child.stdin.write(`${JSON.stringify({ op, ...fields })}\n`);
    const { value, done } = await lines.next();
    if (done) throw new Error("the lock-step server has ended");
    const { result, error } = JSON.parse(value);
    if (error) throw new Error(error);
    return result;
  };
}
