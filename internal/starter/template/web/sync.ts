// Copies Troupe's TypeScript client into troupe/, from the Troupe that go.mod names.
// It is not on npm, and this way it always matches the server.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ask = ["list", "-f", "{{.Module.Dir}}", "github.com/troupe-net/troupe/actors"];
const source = join(execFileSync("go", ask, { encoding: "utf8" }).trim(), "web", "src");

rmSync("troupe", { recursive: true, force: true });
for (const name of readdirSync(source, { recursive: true, encoding: "utf8" })) {
  if (!name.endsWith(".ts")) continue;
  const copy = join("troupe", name);
  mkdirSync(dirname(copy), { recursive: true });
  writeFileSync(copy, readFileSync(join(source, name))); // A plain copy would be read-only, as Go's module cache is.
}
