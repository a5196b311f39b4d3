import { type Behaviour, bound } from "../actors/behaviour.js";
import type { Class } from "../actors/class.js";
import type { Reason } from "../reasons.js";
import { type ClassSchema, capture, type Property, type Value } from "../schema/class.js";
import type { RemoteClass } from "../schema/match.js";
import { type Fields, Ref } from "../schema/message.js";
import { History } from "./history.js";
import type { Instance } from "./instance.js";

/** The server's last values for a part, laid out as in the server's class. */
interface Known {
  readonly class: RemoteClass;
  readonly values: Value[];
  mask: readonly boolean[];
}

/** One behaviour with its state: an actor itself, whose id is 0, or a component of it. */
export class Part {
  readonly instance: Instance;
  readonly schema: ClassSchema;
  readonly id: number;
  readonly key: number;
  readonly behaviour: Behaviour;
  readonly history = new History();
  /** The targets of the references that notify. */
  readonly refs = new Map<Property, readonly number[]>();
  known: Known | undefined;
  begun = false;
  removed = false;
  /** The values that were last captured without a fault. */
  readonly #good: Value[] = [];

  /** It runs the game's constructor. */
  constructor(instance: Instance, of: Class, id: number, key: number) {
    const { schema } = of;
    this.instance = instance;
    this.schema = schema;
    this.id = id;
    this.key = key;
    this.behaviour = of.construct();
    if (this.behaviour[bound] || (this.behaviour.constructor as { schema?: ClassSchema }).schema !== schema) {
      throw new TypeError(`the constructor of ${schema.name} must return a new behaviour of that class each time`);
    }
    this.behaviour[bound] = this;
  }

  get state(): Fields {
    return this.behaviour.state as Fields;
  }

  /** Returns the name of a member, as errors give it. */
  subject(member: string): string {
    return `${this.schema.name}.${member}`;
  }

  has(method: string): boolean {
    return typeof (this.behaviour as unknown as Fields)[method] === "function";
  }

  /** Runs a method of the behaviour, if it has that. */
  run(method: string, ...args: unknown[]): unknown {
    const result = this.runUnguarded(method, ...args);
    this.instance.stage.guard(this.instance, result);
    return result;
  }

  /** Is run, for a caller that awaits what the method returns. */
  runUnguarded(method: string, ...args: unknown[]): unknown {
    const methods = this.behaviour as unknown as Record<string, (...args: unknown[]) => unknown>;
    return methods[method]?.(this.instance.context, ...args);
  }

  begin(): void {
    if (this.begun) return;
    this.begun = true;
    this.run("beginPlay");
  }

  end(why: Reason): void {
    if (!this.begun) return;
    this.begun = false;
    this.run("endPlay", why);
  }

  /** Returns a field as blocks would carry it. A bad value is reported, and the last good one stands for it. */
  capture(field: Property): Value {
    if (field.number < 0) return BigInt(this.instance.movement.numbers[field.index] as number);
    try {
      this.#good[field.index] = capture(field, this.state[field.key]);
    } catch (thrown) {
      this.instance.stage.report.badValue(this.subject(field.name), thrown);
    }
    return this.#good[field.index] ?? capture(field, this.schema.create()[field.key]);
  }

  /** Tells the stage which actors a notifying field now refers to. */
  trackRefs(field: Property): void {
    if (field.type !== Ref) return;
    const held = this.state[field.key] as number | number[] | Map<unknown, number> | undefined;
    const targets = (typeof held === "object" ? [...held.values()] : [held ?? 0]).filter(Boolean);
    this.instance.stage.refer(this.instance, this.refs.get(field) ?? [], -1);
    this.instance.stage.refer(this.instance, targets, 1);
    this.refs.set(field, targets);
  }

  forgetRefs(): void {
    for (const targets of this.refs.values()) this.instance.stage.refer(this.instance, targets, -1);
    this.refs.clear();
  }

  /** Runs onRep for the references to an actor that has arrived or left. */
  renotify(target: number): void {
    for (const field of this.schema.fields) {
      if (field.onRep && this.refs.get(field)?.includes(target)) this.run(field.onRep, this.state[field.key]);
    }
  }
}
