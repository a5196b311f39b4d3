import type { ClassSchema } from "../schema/class.js";
import type { Behaviour } from "./behaviour.js";

/** A class of the schema, joined to a behaviour. A generated function such as HeroClass returns one. */
export class Class {
  /** @internal */
  readonly schema: ClassSchema;
  readonly #construct: () => Behaviour;

  constructor(schema: ClassSchema, construct: () => Behaviour) {
    if (typeof construct !== "function")
      throw new TypeError(`${schema.name} has no constructor; give its class a function such as () => new Hero()`);
    this.schema = schema;
    this.#construct = construct;
  }

  /** @internal */
  construct(): Behaviour {
    return this.#construct.call(undefined);
  }
}
