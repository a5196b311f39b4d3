import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { Script } from "./rig/script.js";
import { lockstep, repository } from "./rig/server.js";

const ask = lockstep();
const folder = `${repository}internal/scenario/testdata/`;
const files = readdirSync(folder);
assert.ok(files.length > 0);

for (const file of files) {
  const scenarios = [];
  for (const [i, text] of readFileSync(folder + file, "utf8")
    .split("\n")
    .entries()) {
    const words = text.split("#")[0].match(/\S+/g);
    if (words?.[0] === "scenario") scenarios.push({ name: words[1], lines: [] });
    else if (words) scenarios.at(-1).lines.push({ number: i + 1, words });
  }
  for (const { name, lines } of scenarios) {
    test(`${file}: ${name}`, async () => {
      const script = await Script.start(ask, folder + file, name);
      for (const { number, words } of lines) {
        await script
          .run(number, words)
          .catch((error) => assert.fail(`${file}:${number}: ${words.join(" ")}: ${error.stack}`));
      }
      assert.equal(script.match.logged.filter((text) => text.includes("threw")).join("\n"), "");
    });
  }
}
