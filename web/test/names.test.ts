// Keeps the public names in step with Go's. It reads both sides' source.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { repository } from "./rig/server.js";

const read = (path) => readFileSync(repository + path, "utf8");
const found = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const words = (text) => text.split(" ").filter(Boolean);

/** Returns the code of some Go packages, without comments. */
function go(...folders) {
  const files = folders.flatMap((folder) => readdirSync(repository + folder).map((name) => `${folder}/${name}`));
  const sources = files.filter((name) => name.endsWith(".go") && !name.endsWith("_test.go"));
  return sources.map((name) => read(name).replace(/^\s*\/\/.*\n/gm, "")).join("\n");
}

/** Returns the exported fields and methods of the Go types whose names match. */
function inGo(code, type) {
  const bodies = found(code, new RegExp(`^type (?:${type}) (?:struct|interface) ?\\{([^}]*)\\}`, "gm")).join("\n");
  const members = found(bodies, /^\s*([A-Z]\w*(?:, \w+)*)[ (]/gm).flatMap((names) => names.split(", "));
  return [...members, ...found(code, new RegExp(`^func \\(\\w+ \\*?(?:${type})\\) ([A-Z]\\w*)`, "gm"))];
}

/** Returns the public members of a class or an interface. */
function here(file, type) {
  const [body] = found(read(`web/src/${file}.ts`), new RegExp(`(?:class|interface) ${type}\\b.*\\n([^]*?)\\n\\}`, "g"));
  const members = found(body, /^ {2}(?:(?:readonly|get|set|static|async) )*(\w+)[?(<:]/gm);
  return [...new Set(members)].filter((name) => name !== "constructor");
}

const lacking = (ours, theirs) =>
  ours.filter((name) => !theirs.some((other) => other.toLowerCase() === name.toLowerCase()));

test("each public member has Go's name, apart from those that only TypeScript has", () => {
  const [actors, client, gameplay] = [go("actors", "actors/geom"), go("world/client"), go("world/gameplay")];
  const emulate = go("connection/emulate");
  for (const [file, type, code, counterpart, own = ""] of [
    ["actors/scene", "Scene", actors + client, "Context|Client", "all behaviour spawn"],
    ["actors/context", "Context", actors, "Context", "component addComponent removeComponent"],
    ["actors/behaviour", "Behaviour", actors, "\\w+Hook", "state ctx ref"],
    ["actors/behaviour", "Actor", actors, "\\w+Hook"],
    ["actors/behaviour", "Correction", actors, "Correction"],
    ["actors/scene", "Player", actors, "Player"],
    ["actors/scene", "View", actors, "View"],
    ["geom", "Vec3", actors, "Vec3", "of equals"],
    ["geom", "Rotation", actors, "Rotation", "of equals"],
    ["geom", "Transform", actors, "Transform"],
    ["client/client", "Client", client, "Client", "closed dial network predicting"],
    ["client/client", "Config", client, "Config", "transport"],
    ["client/stats", "Stats", client, "Stats", "transport lossDown"],
    ["transport/join", "JoinOrCreate", client, "JoinOrCreate"],
    ["client/emulate", "Network", emulate, "Config"],
    ["client/emulate", "Conditions", emulate, "Conditions"],
    ["gameplay/character", "Character", gameplay, "Character"],
    ["gameplay/boxes", "Boxes", gameplay, "Boxes"],
    ["gameplay/boxes", "Box", gameplay, "Box"],
    ["gameplay/boxes", "Hit", gameplay, "Hit"],
  ]) {
    const members = here(file, type);
    assert.notDeepEqual(members, [], type);
    assert.deepEqual(lacking(members, inGo(code, counterpart)), words(own), type);
  }
});

test("each export has Go's name, apart from those that the manual names as TypeScript's own", () => {
  const exported = found(read("web/src/index.ts"), /\{ (.*) \}/g).flatMap((list) =>
    list.replaceAll("type ", "").split(", "),
  );
  const code = go("actors", "world/client", "world/gameplay", "connection/emulate", "connection/transport");
  const own = lacking(exported, found(code, /^(?:type|func) ([A-Z]\w*)/gm));
  assert.deepEqual(own, [
    ...words("Scene SpawnOptions DialConfig Network Angles Point TroupeError Logger Listener"),
    ...words("OpenJoin openJoin Ticket TokenSource Transport"),
  ]);
  const manual = read("docs/browser.md");
  assert.deepEqual(
    exported.filter((name) => !new RegExp(`\`${name}\\b`).test(manual)),
    [],
    "the manual leaves these out",
  );
});

test("the type Reason has Go's reasons and the transports' refusals, and no other", () => {
  const [refusals] = found(read("docs/protocol-transports.md"), /\| Refusal \|(.*?)\n\n/gs);
  const wanted = [...found(go("actors/reasons"), /Reason = "(\w+)"/g), ...found(refusals, /^\| `(\w+)`/gm)];
  assert.deepEqual(found(read("web/src/reasons.ts"), /^ {2}\| "(\w+)"/gm).sort(), [...new Set(wanted)].sort());
});
