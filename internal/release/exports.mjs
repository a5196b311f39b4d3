// Prints the facts of the TypeScript package in a folder: each exported name, and each member that programs can use.
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const web = process.argv[2];
const require = createRequire(join(web, "package.json"));
const { API, ModifierFlags, SymbolFlags } = await import(pathToFileURL(require.resolve("typescript/sync")));

const api = new API({ cwd: web });
const config = join(web, "tsconfig.build.json");
const { program, checker } = api.createSnapshot({ openProjects: [config] }).getConfiguredProject(config);

/** Reports whether a member is the package's own, has a plain name, and is not private. */
function usable({ name, declarations }) {
  const node = declarations[0]?.resolve();
  return (
    /^[a-z]\w*$/i.test(name) &&
    node !== undefined &&
    !node.getSourceFile().fileName.includes("/node_modules/") &&
    !(node.modifierFlags & ModifierFlags.Private)
  );
}

function members(subject, kind, type) {
  for (const member of checker.getPropertiesOfType(type).filter(usable)) console.log(`${subject}: ${kind} ${member.name}`);
}

/** The members of what impl exports are for generated code, and the released game shows which of them that uses. */
function list(prefix, module) {
  for (const exported of checker.getExportsOfModule(module)) {
    const subject = prefix + exported.name;
    const symbol = exported.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    if (symbol.flags & SymbolFlags.ValueModule) list(`${subject}.`, symbol);
    if (symbol.flags & SymbolFlags.Value) console.log(`${subject}: value`);
    if (symbol.flags & SymbolFlags.Type) console.log(`${subject}: type`);
    if (prefix === "impl/") continue;
    if (symbol.flags & (SymbolFlags.Class | SymbolFlags.Variable)) members(subject, "static", checker.getTypeOfSymbol(symbol));
    if (!(symbol.flags & SymbolFlags.Type)) continue;
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    members(subject, "member", type);
    for (const choice of type.isUnionType() ? type.getTypes() : []) {
      if (choice.isStringLiteralType()) console.log(`${subject}: may be "${choice.value}"`);
    }
  }
}

try {
  for (const [path, { types }] of Object.entries(require("./package.json").exports)) {
    const source = program.getSourceFile(join(web, types.replace("dist", "src").replace(".d.ts", ".ts")));
    list(path === "." ? "" : `${path.slice(2)}/`, checker.getSymbolAtLocation(source));
  }
} finally {
  api.close();
}
