// A table-driven protobuf codec. What it writes is in Troupe's one canonical form, so that equal
// values have equal bytes: fields by number, lists unpacked, maps by key, and stepped floats snapped.
import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { compareBytes, utf8 } from "../bytes.js";
import { nesting } from "../limits.js";
import { TroupeError } from "../reasons.js";
import { type Step, snap } from "./step.js";

type Integer = `${"int" | "uint" | "sint" | "fixed" | "sfixed"}${32 | 64}`;
type Scalar = Integer | "float" | "double" | "bool" | "enum" | "string" | "bytes";

/** A field, as generated code describes it. */
export interface FieldSpec {
  readonly number: number;
  /** Its name in TypeScript, and if that differs in the schema. */
  readonly key: string;
  readonly name?: string;
  readonly type: Scalar | MessageType<unknown>;
  readonly mapKey?: Scalar;
  readonly list?: boolean;
  /** It is a scalar with presence, or in a oneof. */
  readonly optional?: boolean;
  readonly oneof?: number;
  readonly step?: Step;
  // The rest is for the property of a class.
  readonly condition?: string;
  /** The encoding of its default, in base64. */
  readonly initial?: string;
  readonly notifyAlways?: boolean;
  readonly clearWhenHidden?: boolean;
  readonly predicted?: boolean;
}

/** A message as the game may write it: with any fields left out, and numbers for bigints. */
export type Init<T> = T extends bigint
  ? bigint | number
  : T extends string | number | boolean | Uint8Array | undefined
    ? T
    : T extends readonly (infer E)[]
      ? readonly Init<E>[]
      : T extends ReadonlyMap<infer K, infer V>
        ? ReadonlyMap<K, Init<V>>
        : { readonly [K in keyof T]?: Init<T[K]> };

/** @internal */
export type Fields = Record<string, unknown>;

/** Describes a message of the schema, whose values are plain objects. */
export class MessageType<T> {
  /** Its full name in the schema. */
  readonly name: string;
  readonly #describe: () => readonly FieldSpec[];
  #fields: readonly FieldSpec[] | undefined;

  constructor(name: string, describe: () => readonly FieldSpec[]) {
    this.name = name;
    this.#describe = describe;
  }

  /** @internal They are sorted by number. */
  get fields(): readonly FieldSpec[] {
    this.#fields ??= this.#describe();
    return this.#fields;
  }

  /** Returns a message with no field set. */
  create(): T {
    const message: Fields = {};
    for (const field of this.fields) message[field.key] = unset(field);
    return message as T;
  }

  /** Throws if a value has the wrong type or is out of its range. */
  encode(message: Init<T>): Uint8Array {
    const writer = new BinaryWriter();
    writeMessage(writer, this, message, 0);
    return writer.finish();
  }

  /** Throws if the data is malformed. */
  decode(data: Uint8Array): T {
    return readMessage(data, this, undefined, 0) as T;
  }
}

/** An actor's id, which is the same on every side and is never reused. 0 names none. */
export type Ref = number;

/** The message troupe.Ref, which TypeScript holds as its id alone. */
export const Ref: MessageType<Ref> = /* @__PURE__ */ new MessageType("troupe.Ref", () => [
  { number: 1, key: "id", type: "uint64" },
]);

/** @internal Returns the value of a field that is not set. */
export function unset(field: FieldSpec): unknown {
  if (field.mapKey) return new Map();
  if (field.list) return [];
  return field.optional || (typeof field.type === "object" && field.type !== Ref) ? undefined : zero(field.type);
}

function zero(type: FieldSpec["type"]): unknown {
  if (typeof type === "object") return type === Ref ? 0 : type.create();
  if (type === "bytes") return new Uint8Array(0);
  return type === "string" ? "" : type === "bool" ? false : type.endsWith("64") ? 0n : 0;
}

function wireType(type: FieldSpec["type"]): WireType {
  if (typeof type === "object" || type === "string" || type === "bytes") return WireType.LengthDelimited;
  if (type === "float" || type.endsWith("fixed32")) return WireType.Bit32;
  return type === "double" || type.endsWith("fixed64") ? WireType.Bit64 : WireType.Varint;
}

function writeMessage(writer: BinaryWriter, type: MessageType<unknown>, message: unknown, depth: number): void {
  const values = (type === Ref ? { id: message } : message) as Fields;
  if (typeof values !== "object") throw new TypeError(`a ${type.name} is an object, and no ${typeof values}`);
  const chosen: FieldSpec[] = [];
  for (const field of type.fields) {
    const value = values[field.key];
    if (field.oneof && value !== undefined && value !== null) {
      const other = chosen[field.oneof];
      if (other) throw new TypeError(`${other.key} and ${field.key} are in one oneof, so set only one of them`);
      chosen[field.oneof] = field;
    }
    writeField(writer, field, value, depth);
  }
}

/** @internal Returns the encoding of a message that has only this field. */
export function encodeField(field: FieldSpec, value: unknown): Uint8Array {
  const writer = new BinaryWriter();
  writeField(writer, field, value, 0);
  return writer.finish();
}

function writeField(writer: BinaryWriter, field: FieldSpec, value: unknown, depth: number): void {
  const { number, type, mapKey } = field;
  if (value === undefined || value === null) return;
  if (mapKey) {
    for (const [key, element] of sortedEntries(value as Map<unknown, unknown>)) {
      open(writer, number, depth);
      writeElement(writer, 1, mapKey, key, depth + 1);
      writeElement(writer, 2, type, snapped(field, element), depth + 1);
      writer.join();
    }
  } else if (field.list) {
    for (const element of value as unknown[]) writeElement(writer, number, type, snapped(field, element), depth);
  } else {
    const element = snapped(field, value);
    if (field.optional || !isZero(type, element)) writeElement(writer, number, type, element, depth);
  }
}

function isZero(type: FieldSpec["type"], value: unknown): boolean {
  if (type === "float" || type === "double") return Object.is(value, 0);
  if (type === "bytes") return (value as Uint8Array).length === 0;
  return value === 0 || value === 0n || value === "" || value === false;
}

function snapped({ step, type }: FieldSpec, value: unknown): unknown {
  return step ? snap(step, type === "float" ? Math.fround(value as number) : (value as number)) : value;
}

function sortedEntries(map: Map<unknown, unknown>): [unknown, unknown][] {
  const ranked = [...map].map((entry) => ({
    entry,
    rank: typeof entry[0] === "string" ? utf8(entry[0]) : (entry[0] as number),
  }));
  ranked.sort(({ rank: a }, { rank: b }) =>
    typeof a === "object" ? compareBytes(a, b as Uint8Array) : a < (b as number) ? -1 : 1,
  );
  return ranked.map(({ entry }) => entry);
}

function open(writer: BinaryWriter, number: number, depth: number): void {
  if (depth >= nesting) throw new TroupeError("too_large", `messages nest at most ${nesting} deep`);
  writer.tag(number, WireType.LengthDelimited).fork();
}

function writeElement(
  writer: BinaryWriter,
  number: number,
  type: FieldSpec["type"],
  value: unknown,
  depth: number,
): void {
  if (typeof type === "object") {
    open(writer, number, depth);
    writeMessage(writer, type, value, depth + 1);
    writer.join();
  } else if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && type.endsWith("64")) {
    throw new RangeError(`${value} may have lost digits as a number, so give a bigint`);
  } else {
    writer.tag(number, wireType(type))[type === "enum" ? "int32" : type](value as never);
  }
}

function readMessage(data: Uint8Array, type: MessageType<unknown>, into: unknown, depth: number): unknown {
  const message = (type === Ref ? { id: into ?? 0 } : (into ?? type.create())) as Fields;
  merge(data, type.fields, message, depth);
  return type === Ref ? Number(message.id) : message;
}

/** @internal Decodes fields into a message that may hold others. Those that it does not know are skipped. */
export function merge(data: Uint8Array, fields: readonly FieldSpec[], into: Fields, depth = 0): void {
  if (depth > nesting + 2) throw new RangeError("messages nest too deep");
  for (const reader = new BinaryReader(data); reader.pos < reader.len; ) {
    const [number, wire] = reader.tag();
    const field = fields.find((f) => f.number === number);
    if (field?.mapKey && wire === WireType.LengthDelimited) {
      const entry: Fields = {};
      const key = { number: 1, key: "key", type: field.mapKey };
      merge(reader.bytes(), [key, { number: 2, key: "value", type: field.type }], entry, depth + 1);
      (into[field.key] as Map<unknown, unknown>).set(entry.key ?? zero(key.type), entry.value ?? zero(field.type));
    } else if (field && !field.mapKey && wire === wireType(field.type)) {
      if (field.list) (into[field.key] as unknown[]).push(readElement(reader, field.type, undefined, depth));
      else into[field.key] = readElement(reader, field.type, into[field.key], depth);
      for (const other of field.oneof ? fields : []) {
        if (other.oneof === field.oneof && other !== field) into[other.key] = undefined;
      }
    } else if (field?.list && wire === WireType.LengthDelimited) {
      for (const packed = new BinaryReader(reader.bytes()); packed.pos < packed.len; ) {
        (into[field.key] as unknown[]).push(readElement(packed, field.type, undefined, depth));
      }
    } else {
      reader.skip(wire, number);
    }
  }
}

function readElement(reader: BinaryReader, type: FieldSpec["type"], old: unknown, depth: number): unknown {
  if (typeof type === "object") return readMessage(reader.bytes(), type, old, depth + 1);
  if (type === "bytes") return new Uint8Array(reader.bytes()); // A copy, as the game may write to it.
  return type === "string" ? reader.string(true) : reader[type === "enum" ? "int32" : type]();
}
