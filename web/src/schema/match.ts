import { noBytes } from "../bytes.js";
import * as limits from "../limits.js";
import type * as wire from "../pb/wire.troupe.js";
import { need, TroupeError } from "../reasons.js";
import { builtin, type CallSpec, type ClassSchema, type Property, type Value } from "./class.js";
import { type FieldSpec, type MessageType, Ref } from "./message.js";
import { maxSteps } from "./step.js";

/** A class of the server's table, linked to what this side has in common with it. */
export interface RemoteClass {
  readonly index: number;
  readonly name: string;
  readonly component: boolean;
  readonly fields: readonly RemoteField[];
  readonly calls: readonly { readonly name: string; readonly local: CallSpec | undefined }[];
  readonly local: ClassSchema | undefined;
  /** The mask and the values of a blank part. */
  readonly all: readonly boolean[];
  readonly blank: readonly Value[];
}

interface RemoteField extends wire.Field {
  readonly local: Property | undefined;
}

/** The most differences that an error lists. */
const maxListed = 8;
/** Bounds a member's path. A server's table chooses both its names and its depth, so whole paths could take the square of its size. */
const maxPath = 512;
/** Bounds the server's side of a difference. */
const maxText = 100;

/** Returns the server's classes. It throws if they are malformed, or if the two sides cannot play together. */
export function matchTable(table: wire.Table, schemaOf: (name: string) => ClassSchema | undefined): RemoteClass[] {
  const matcher = new Matcher(table);
  const classes = table.classes.map((theirs, index): RemoteClass => {
    const { name, component, fields } = theirs;
    const local = schemaOf(name);
    need(fields.length <= limits.fields + builtin.count, "a class has too many fields");
    need(
      fields.every((f, i) => (f.blob || !fields[i - 1]?.blob) && f.wrap <= maxSteps),
      "a class has a field that is out of place or range",
    );
    if (local) matcher.class(theirs, local);
    return {
      index,
      name,
      component,
      local,
      fields: fields.map((f) => ({ ...f, local: local?.fields.find((ours) => ours.number === f.number) })),
      calls: theirs.calls.map(({ name }) => ({ name, local: local?.calls.find((ours) => ours.name === name) })),
      all: fields.map(() => true),
      blank: fields.map((f) => (f.blob ? noBytes : 0n)),
    };
  });
  if (matcher.differences.length > 0) throw new TroupeError("incompatible", matcher.differences.join("; "));
  return classes;
}

class Matcher {
  readonly differences: string[] = [];
  readonly #table: wire.Table;
  /** The pairs of messages that were met. */
  readonly #seen = new Set<string>();
  /** Those yet to be compared. A server's table chooses their depth, so they are not recursed into. */
  #waiting: [path: string, theirs: wire.Message, ours: MessageType<unknown>][] = [];

  constructor(table: wire.Table) {
    this.#table = table;
  }

  #same(path: string, theirs: string, ours: string): boolean {
    if (theirs !== ours && this.differences.length < maxListed) {
      this.differences.push(`${path} is ${cut(theirs, maxText)} on the server and ${ours} on the client`);
    }
    return theirs === ours;
  }

  class(theirs: wire.Class, ours: ClassSchema): void {
    const { name, spec } = ours;
    const kind = (component: boolean, predicted?: boolean) =>
      component ? "a component" : predicted ? "a predicted actor" : "an actor";
    if (!this.#same(name, kind(theirs.component, theirs.predicted), kind(spec.kind === "COMPONENT", spec.predicted)))
      return;
    if (ours.fields.some((f) => f.number < 0 && theirs.fields[f.index]?.number !== f.number)) {
      this.#same(name, "of one version of Troupe", "of another, with other built-in fields,");
    }
    for (const f of theirs.fields) {
      const local = ours.fields.find(({ number }) => number === f.number);
      if (local) this.#field(name, f, local, local.blob);
    }
    for (const call of theirs.calls) {
      const local = ours.calls.find((other) => other.name === call.name);
      if (!local) continue;
      const path = below(name, call.name);
      this.#same(path, call.kind, kindOf(local));
      this.#message(path, call.args, local.args);
      this.#message(below(path, "reply"), call.reply, local.reply);
    }
    this.#message(below(name, "input"), theirs.input, spec.input);
    // The loop also comes to the pairs that it adds.
    for (const [path, { fields }, message] of this.#waiting) {
      for (const f of fields) {
        const local = message.fields.find(({ number }) => number === f.number);
        if (local) this.#field(path, f, local);
      }
    }
    this.#waiting = [];
  }

  /** blob is undefined unless the field is a class's. */
  #field(holder: string, theirs: wire.Field, ours: FieldSpec, blob?: boolean): void {
    const path = below(holder, theirs.name);
    const nested = typeof ours.type === "object" ? ours.type : undefined;
    let type = nested ? "message" : `${ours.type}`;
    if (ours.mapKey) type = `map<${ours.mapKey}, ${type}>`;
    else if (ours.list) type = `repeated ${type}`;
    else if (blob && ours.optional) type = `optional ${type}`;
    else if (blob === false && nested === Ref) type = "troupe.Ref";
    const same =
      this.#same(
        path,
        describe(theirs.type, theirs.step, theirs.wrap),
        describe(type, ours.step?.size, ours.step?.wrap),
      ) && this.#same(path, theirs.blob ? "a blob" : "a number", blob ? "a blob" : "a number");
    if (same) this.#message(path, theirs.message, nested);
  }

  #message(path: string, reference: number, ours: MessageType<unknown> | undefined): void {
    const pair = `${reference} ${ours?.name}`;
    const theirs = this.#table.messages[reference - 1];
    if (!theirs || !ours || this.#seen.has(pair)) return;
    this.#seen.add(pair);
    this.#waiting.push([path, theirs, ours]);
  }
}

/** Returns the start of a text, without half of a surrogate pair at its end. */
function cut(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

/** Returns the path of a member of what path names. */
function below(path: string, name: string): string {
  return cut(`${path}.${name.slice(0, maxPath)}`, maxPath);
}

function describe(type: string, step: number | undefined, wrap: bigint | number | undefined): string {
  return type + (step ? ` with step ${step}` : "") + (wrap ? ` as an angle of ${wrap} steps` : "");
}

function kindOf(call: CallSpec): string {
  const how = `${call.reliable ? "" : "un"}reliable ${call.ordered ? "ordered " : ""}${call.queued ? "queued " : ""}`;
  return how + call.to + (call.reply ? " with a reply" : "");
}
