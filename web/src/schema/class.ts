import { compareBytes, fromBase64 } from "../bytes.js";
import { encodeField, type FieldSpec, type Fields, type MessageType, merge, Ref, unset } from "./message.js";
import { quantise, type Step, unquantise } from "./step.js";

/** A call, as generated code describes it. */
export interface CallSpec {
  readonly name: string;
  /** The method of a behaviour that runs it. */
  readonly handler: string;
  readonly to: "LOCAL" | "SERVER" | "CLIENT" | "MULTICAST" | "PLAYERS";
  readonly args: MessageType<unknown>;
  readonly reply?: MessageType<unknown>;
  readonly reliable?: boolean;
  readonly ordered?: boolean;
  readonly queued?: boolean;
  readonly anyClient?: boolean;
}

/** A class, as generated code describes it. */
interface ClassSpec {
  readonly kind: "ACTOR" | "PAWN" | "CONTROLLER" | "GAME_STATE" | "PLAYER_STATE" | "GAME_INSTANCE" | "COMPONENT";
  /** An actor's, for position, rotation and velocity. */
  readonly steps?: readonly [Step, Step, Step];
  readonly replicates?: boolean;
  readonly predicted?: boolean;
  readonly delayEvents?: boolean;
  readonly updateFrequency?: number;
  readonly lifespan?: number;
  readonly input?: MessageType<unknown>;
  readonly components?: readonly string[];
  /** The methods that are told of changes, by field number. */
  readonly notify?: Readonly<Record<number, string>>;
  readonly calls?: readonly CallSpec[];
}

/** @internal The indexes of the fields with which every actor's class starts. */
export const builtin = {
  position: 0,
  rotation: 3,
  velocity: 6,
  teleports: 9,
  parent: 10,
  spawns: 11,
  count: 12,
} as const;
const builtinNames = "x y z yaw pitch roll vx vy vz teleports parent spawns";

/** @internal A property as blocks carry it: a signed 64-bit number, or a blob, which is never written to. */
export type Value = bigint | Uint8Array;

/** @internal */
export function sameValue(a: Value | undefined, b: Value | undefined): boolean {
  return a === b || (typeof a === "object" && typeof b === "object" && a.length === b.length && !compareBytes(a, b));
}

/** @internal A field of a class. */
export interface Property extends FieldSpec {
  readonly index: number;
  readonly name: string;
  readonly blob: boolean;
  /** The method that is told of changes. */
  readonly onRep?: string | undefined;
}

/** This side's description of an actor or component class. */
export class ClassSchema {
  /** @internal */
  readonly type: MessageType<unknown>;
  readonly name: string;
  /** @internal */
  readonly spec: ClassSpec;
  /** @internal */
  readonly calls: readonly CallSpec[];
  /** @internal The built-in fields, whose numbers are negative, and then the others by number. */
  readonly fields: readonly Property[];

  constructor(type: MessageType<unknown>, spec: ClassSpec) {
    const { steps } = spec;
    const builtins = (steps ? builtinNames.split(" ") : []).map((key, i): FieldSpec => {
      const predicted = spec.predicted && i !== builtin.parent;
      return { number: -1 - i, key: `(${key})`, type: "int64", step: steps?.[Math.floor(i / 3)], predicted };
    });
    this.type = type;
    this.name = type.name;
    this.spec = spec;
    this.calls = spec.calls ?? [];
    this.fields = [...builtins, ...type.fields].map((f, index) => {
      const numeric = f.type === Ref || (typeof f.type === "string" && f.type !== "string" && f.type !== "bytes");
      const blob = Boolean(!numeric || f.list || f.mapKey || f.optional);
      return { ...f, index, name: f.name ?? f.key, blob, onRep: spec.notify?.[f.number] };
    });
  }

  /** @internal Returns a state with the schema's defaults. */
  create(): Fields {
    const state = this.type.create() as Fields;
    for (const field of this.fields) {
      if (field.initial) this.fill(state, field, undefined);
    }
    return state;
  }

  /** @internal Gives an unset field a value, or with none its default. It throws for a malformed blob. */
  fill(state: Fields, field: Property, value: Value | undefined): void {
    if (typeof value === "bigint") {
      state[field.key] = fromNumber(field, value);
    } else {
      merge(value ?? fromBase64(field.initial ?? ""), this.type.fields, state);
    }
  }

  /** @internal Returns a declared field's value as the game would hold it. */
  expand(field: Property, value: Value): unknown {
    const holder = { [field.key]: unset(field) };
    this.fill(holder, field, value);
    return holder[field.key];
  }

  /** @internal Returns by how many ticks its interpolated timeline is behind that of others, so that it too lies between updates. */
  lag(tickRate: number): number {
    const frequency = this.spec.updateFrequency;
    return frequency ? Math.min(Math.max(Math.ceil(tickRate / frequency - 1e-9) - 1, 0), tickRate) : 0;
  }
}

/** @internal Returns what the game holds in a declared field, as blocks would carry it. It throws for a bad value. */
export function capture(field: Property, held: unknown): Value {
  if (field.blob) return encodeField(field, held);
  const { type, step } = field;
  if (step) return BigInt(quantise(step, type === "float" ? Math.fround(held as number) : (held as number)));
  if (type === "float") return BigInt(new Uint32Array(Float32Array.of(held as number).buffer)[0] as number);
  if (type === "double") return new BigInt64Array(Float64Array.of(held as number).buffer)[0] as bigint;
  return BigInt.asIntN(64, BigInt(held as number));
}

function fromNumber({ type, step }: Property, n: bigint): unknown {
  if (step) return type === "float" ? Math.fround(unquantise(step, Number(n))) : unquantise(step, Number(n));
  if (type === "bool") return n !== 0n;
  if (type === "double") return new Float64Array(BigInt64Array.of(n).buffer)[0];
  if (type === "float") return new Float32Array(Uint32Array.of(Number(BigInt.asUintN(32, n))).buffer)[0];
  if (typeof type === "object") return Number(BigInt.asUintN(64, n));
  const narrow = /^[uf]/.test(type) ? BigInt.asUintN : BigInt.asIntN;
  return type.endsWith("64") ? narrow(64, n) : Number(narrow(32, n));
}
