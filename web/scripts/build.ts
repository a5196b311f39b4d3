// Compiles the package into dist, and keeps only the declarations that its entry points lead to.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], { stdio: "inherit" });

const kept = new Set(["index.d.ts", "impl.d.ts"]);
for (const file of kept) {
  for (const [, path] of readFileSync(join("dist", file), "utf8").matchAll(/"(\.[^"]+)\.js"/g)) {
    kept.add(join(dirname(file), `${path}.d.ts`));
  }
}
for (const file of readdirSync("dist", { recursive: true, encoding: "utf8" })) {
  if (file.endsWith(".d.ts") && !kept.has(file)) rmSync(join("dist", file));
}
