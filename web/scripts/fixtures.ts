// Builds what the tests need from Go: the command, the lock-step server, and the types of their games.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const cwd = fileURLToPath(new URL("../..", import.meta.url));
const run = (command: string, ...args: string[]) => execFileSync(command, args, { cwd, stdio: "inherit" });

run("go", "build", "-o", "web/test/built/", "./cmd/troupe", "./internal/conformance/lockstep");
for (const schema of [
  "examples/arena/arenapb/arena.proto",
  "internal/conformance/conformancepb/conformance.proto",
  "internal/scenario/probe/probe.proto",
]) {
  run("web/test/built/troupe", "gen", "--ts", "web/test/built", schema);
}
