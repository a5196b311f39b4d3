import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { host } from "./rig/host.js";
import { built, repository } from "./rig/server.js";

const url = await host();
const web = join(repository, "web");

const program = `
import { Client, type Context, newGame, openJoin } from "@troupe-net/client";
import * as pb from "./pb/arena.troupe.js";

class Profile extends pb.ProfileActor {
  override beginPlay(ctx: Context): void {
    if (ctx.owningPlayer) this.rename({ text: "Ann" });
  }

  misuse(): void {
    // @ts-expect-error: a nickname is text.
    this.rename({ text: 5 });
    // @ts-expect-error: a game's insides are not declared.
    game.classes;
  }
}

const game = newGame(pb.classes, pb.ProfileClass(() => new Profile()));
const client = await Client.dial({ game, tokenSource: openJoin({ url: ${JSON.stringify(url)} }) });
const frames = setInterval(() => {
  const { nickname } = client.behaviour(client.player.playerState, Profile)?.state ?? {};
  if (client.update() || nickname === "Ann") {
    console.log(nickname, client.level, client.stats().transport);
    clearInterval(frames);
    client.close();
  }
}, 10);
`;

test("the tarball installs in an empty project, where the manual's example type-checks and a client joins a match", async (t) => {
  const cwd = await mkdtemp(join(tmpdir(), "troupe-package-"));
  t.after(() => rm(cwd, { recursive: true }));
  const run = async (command, ...args) =>
    (
      await promisify(execFile)(command, args, { cwd, timeout: 120_000 }).catch((e) =>
        assert.fail(e.message + e.stdout),
      )
    ).stdout;
  await run("npm", "pack", "--silent", web);
  const [tarball] = await readdir(cwd);
  const compilerOptions = {
    strict: true,
    target: "es2022",
    module: "nodenext",
    types: [],
    noUnusedLocals: true,
    exactOptionalPropertyTypes: true,
  };
  await writeFile(join(cwd, "package.json"), JSON.stringify({ type: "module" }));
  await writeFile(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  await writeFile(join(cwd, "main.ts"), program);
  const manual = await readFile(join(repository, "docs/browser.md"), "utf8");
  await writeFile(join(cwd, "manual.ts"), /```ts\n(.*?)```/s.exec(manual)[1]);
  await run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`);
  const shipped = await readdir(join(cwd, "node_modules/@troupe-net/client/dist"), { recursive: true });
  assert.deepEqual(
    shipped.filter((name) => /(stage|instance|part|link)\.d\.ts$/.test(name)),
    [],
  );
  await run(join(built, "troupe"), "gen", "--ts", "pb", join(repository, "examples/arena/arenapb/arena.proto"));
  await run(join(web, "node_modules/.bin/tsc"));
  assert.equal(await run(process.execPath, "main.js"), "Ann lobby websocket\n");

  for (const [what, names, splitting, most] of [
    ["what every page loads", "{ Client, newGame, openJoin }", true, 40_000],
    ["the whole client in one file", "*", false, 45_000],
  ]) {
    const contents = `export ${names} from "@troupe-net/client"; export * from "@troupe-net/client/impl";`;
    const stdin = { contents, resolveDir: cwd };
    const options = { bundle: true, minify: true, format: "esm", write: false, outdir: "out" };
    const { outputFiles } = await build({ stdin, splitting, ...options });
    // Only import() loads the chunks that are left out here.
    const loaded = outputFiles.filter(({ path }) => !/^(hmac|browser)-/.test(basename(path)));
    const size = loaded.reduce((sum, { contents }) => sum + gzipSync(contents, { level: 9 }).length, 0);
    t.diagnostic(`${what} is ${size} bytes gzipped`);
    assert.ok(size <= most, `${what} is ${size} bytes gzipped`);
  }
});
