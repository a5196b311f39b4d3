// Prints the facts of the TypeScript package in a folder: each export, and the types that it leads to. They are worded
// so that a compatible change only adds lines. In a subject, "f()" is a call, "f(1)" its first parameter, "f()#2" its
// second overload, and "T<1>" the first type argument. A type that has no name is described under the subject that has it.
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const web = resolve(process.argv[2]);
const require = createRequire(new URL("../../web/package.json", import.meta.url));
const { API, ElementFlags, ModifierFlags, SymbolFlags, TypeFlags, TypeFormatFlags } = await import(
  pathToFileURL(require.resolve("typescript/sync"))
);

const api = new API({ cwd: web });
const config = join(web, "tsconfig.build.json");
const { program, checker } = api.createSnapshot({ openProjects: [config] }).getConfiguredProject(config);

const facts = new Set();
/** The name under which a symbol is first exported. */
const names = new Map();
/** The package's named types that are to be listed, each once as it is given to users, and once if they supply it. */
const reached = new Map();
/** The types without a name that are being described, which may hold themselves. */
const open = new Set();

const say = (subject, fact) => facts.add(`${subject}: ${fact}`);
const nodeOf = (symbol) => symbol.declarations[0]?.resolve();
const foreign = (node) => node?.getSourceFile().fileName.includes("/node_modules/");
const has = (node, modifier) => Boolean(node?.modifierFlags & ModifierFlags[modifier]);
const optional = (symbol) => Boolean(symbol.flags & SymbolFlags.Optional);
const angled = (texts) => (texts.length > 0 ? `<${texts.join(", ")}>` : "");
const printed = (type) =>
  checker.typeToString(type, undefined, TypeFormatFlags.NoTruncation | TypeFormatFlags.InTypeAlias);

/** Reports whether a declaration is neither private nor left out of the package's .d.ts files. */
const visible = (node) =>
  !has(node, "Private") && !node?.jsDoc?.some((doc) => doc.tags?.some((tag) => tag.tagName.text === "internal"));

/** Returns a named type's name, and has it listed if it is the package's own. */
function reach(symbol, supplied) {
  const name = names.get(symbol) ?? symbol.name;
  if (!foreign(nodeOf(symbol))) reached.set(`${name} ${supplied}`, [name, symbol, supplied]);
  return name;
}

/** Returns the text of a type, which leaves out what may grow. supplied says that users make its values. */
function text(at, type, supplied) {
  const withArguments = (symbol, types) =>
    reach(symbol, supplied) + angled(types.map((t, i) => text(`${at}<${i + 1}>`, t, supplied)));
  const alias = type.getAliasSymbol();
  if (alias && !foreign(nodeOf(alias))) return withArguments(alias, type.getAliasTypeArguments());
  const named = type.isClassOrInterface() || (type.isTypeReference() && !type.isTupleType());
  if (!named) return structure(at, type, supplied);
  const count = type.isTypeReference() ? type.getTarget().getTypeParameters().length : 0;
  return withArguments(type.getSymbol(), count ? checker.getTypeArguments(type).slice(0, count) : []);
}

/** Is as text, but looks behind the type's name. */
function structure(at, type, supplied) {
  if (type.isStringLiteralType()) {
    say(at, `may be ${JSON.stringify(type.value)}`);
    return "choice";
  }
  if (type.isUnionType()) return joined(at, choices(type), " | ", supplied);
  if (type.isIntersectionType()) return joined(at, type.getTypes(), " & ", supplied);
  if (type.isTupleType()) {
    const { readonly, elementFlags } = type.getTarget();
    const types = checker.getTypeArguments(type);
    const marks = { [ElementFlags.Optional]: "?", [ElementFlags.Rest]: "..." };
    const items = elementFlags.map((flag, i) => text(`${at}[${i}]`, types[i], supplied) + (marks[flag] ?? ""));
    return `${readonly ? "readonly " : ""}[${items.join(", ")}]`;
  }
  const generic = type.isMappedType() && type.getProperties().length + type.getIndexInfos().length === 0;
  if (!type.isObjectType() || generic) return printed(type);
  if (open.has(type)) return "itself";
  open.add(type);
  members(at, type, supplied);
  open.delete(type);
  return type.getCallSignatures().length > 0 ? "function" : "object";
}

/** Is as text, for a member or a parameter. That one which may be left out may be undefined goes without saying. */
function textOf(at, symbol, omissible, supplied) {
  const type = checker.getTypeOfSymbol(symbol);
  if (!omissible || !type.isUnionType() || type.getAliasSymbol()) return text(at, type, supplied);
  const defined = choices(type).filter(({ flags }) => !(flags & TypeFlags.Undefined));
  return joined(at, defined, " | ", supplied);
}

/** Returns the parts of a union as they were written, so that one with a name keeps it. */
function choices(type) {
  const origin = type.getOrigin();
  return (origin?.isUnionType() ? origin : type).getTypes();
}

function joined(at, types, separator, supplied) {
  const texts = [...new Set(types.map((type) => text(at, type, supplied)))].sort();
  const both = texts.includes("true") && texts.includes("false");
  return (both ? texts.filter((t) => t !== "true").map((t) => (t === "false" ? "boolean" : t)) : texts).join(separator);
}

function typeParameters(at, parameters) {
  const clause = (word, type) => (type ? ` ${word} ${text(at, type, false)}` : "");
  return angled(parameters.map((p) => printed(p) + clause("extends", p.getConstraint()) + clause("=", p.getDefault())));
}

/** Lists a function's overloads. Whoever does not supply the function supplies its arguments. */
function calls(at, signatures, supplied) {
  for (const [n, signature] of signatures.entries()) {
    const node = signature.declaration?.resolve();
    if (!visible(node)) continue;
    const subject = (position = "") => `${at}(${position})${n > 0 ? `#${n + 1}` : ""}`;
    let needed = 0;
    for (const [i, parameter] of signature.getParameters().entries()) {
      const { dotDotDotToken, questionToken, initializer } = nodeOf(parameter) ?? {};
      const omissible = dotDotDotToken || questionToken || initializer;
      if (!omissible) needed = i + 1;
      const place = subject(`${dotDotDotToken ? "..." : ""}${i + 1}`);
      say(place, `takes ${textOf(place, parameter, omissible, !supplied)}`);
    }
    const generic = typeParameters(subject(), signature.getTypeParameters());
    if (generic) say(subject(), `is generic in ${generic}`);
    if (signature.isConstruct && !signature.isAbstract && !has(node, "Protected")) say(subject(), "needs no subclass");
    say(subject(), `needs ${needed} of its arguments`);
    say(subject(), `returns ${text(subject(), signature.getReturnType(), supplied)}`);
  }
}

/** Lists what an object type has. Of a class, users supply only the hooks: its optional and abstract members. */
function members(at, type, supplied, isClass = false) {
  const required = [];
  for (const member of type.getProperties()) {
    const node = nodeOf(member);
    if (!/^[\w$]+$/.test(member.name) || member.flags & SymbolFlags.Prototype || foreign(node) || !visible(node))
      continue;
    const subject = `${at}.${member.name}`;
    const theirs = isClass ? optional(member) || has(node, "Abstract") : supplied;
    const method = member.flags & SymbolFlags.Method;
    const kind = `${has(node, "Protected") ? "protected " : ""}${optional(member) ? "optional " : ""}`;
    const described = textOf(subject, member, optional(member), theirs);
    say(subject, kind + (method ? "method" : `property ${described}`));
    if (!method && !checker.isReadonlySymbol(member)) {
      say(subject, "is writable");
      textOf(subject, member, optional(member), true);
    }
    if (theirs && !optional(member)) required.push(member.name);
  }
  for (const { keyType, valueType, isReadonly } of type.getIndexInfos()) {
    const subject = `${at}[${printed(keyType)}]`;
    say(subject, `property ${text(subject, valueType, supplied)}`);
    if (!isReadonly) say(subject, "is writable");
  }
  calls(at, type.getCallSignatures(), supplied);
  calls(`new ${at}`, type.getConstructSignatures(), supplied);
  if (required.length === 0 && type.getCallSignatures().length + type.getConstructSignatures().length > 0) return;
  if (supplied || isClass) say(at, `requires no more than {${required.sort().join(", ")}}`);
}

function declaration(name, symbol, supplied) {
  const type = checker.getDeclaredTypeOfSymbol(symbol);
  if (!type.isClassOrInterface()) {
    const own = type.getAliasSymbol() === symbol;
    const generic = own ? typeParameters(name, type.getAliasTypeArguments()) : "";
    say(name, `alias${generic} of ${(own ? structure : text)(name, type, supplied)}`);
    return;
  }
  const isClass = Boolean(symbol.flags & SymbolFlags.Class);
  say(name, (isClass ? "class" : "interface") + typeParameters(name, type.getTypeParameters()));
  for (const base of type.getBaseTypes().filter((base) => !base.isMappedType()))
    say(name, `extends ${text(name, base, false)}`);
  members(name, type, supplied, isClass);
}

/** Returns what a module exports, as the name, the symbol, and what that name may be used as. */
function exportsOf(module, prefix = "") {
  return checker.getExportsOfModule(module).flatMap((exported) => {
    const name = prefix + exported.name;
    const symbol = exported.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    if (!visible(nodeOf(symbol))) return [];
    if (symbol.flags & SymbolFlags.ValueModule) return exportsOf(symbol, `${name}.`);
    if (!names.has(symbol)) names.set(symbol, name);
    return [[name, symbol, checker.getSymbolFlags(exported, true)]];
  });
}

try {
  const entries = Object.entries(require(join(web, "package.json")).exports).map(([path, { types }]) => {
    const source = program.getSourceFile(join(web, types.replace("dist", "src").replace(".d.ts", ".ts")));
    return [path === "." ? "" : `${path.slice(2)}/`, exportsOf(checker.getSymbolAtLocation(source))];
  });
  for (const [entry, exports] of entries) {
    for (const [name, symbol, usable] of exports) {
      if (symbol.flags & SymbolFlags.Type) say(entry + name, `exports the type ${reach(symbol, false)}`);
      if (!(usable & SymbolFlags.Value)) continue;
      const at = symbol.flags & SymbolFlags.Type ? `typeof ${name}` : name;
      say(entry + name, `exports a value of ${text(at, checker.getTypeOfSymbol(symbol), false)}`);
    }
  }
  for (const found of reached.values()) declaration(...found);
  console.log([...facts].sort().join("\n"));
} finally {
  api.close();
}
