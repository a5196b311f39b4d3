// What generated code calls. Games do not use it.
export { Actor, Component } from "./actors/behaviour.js";
export type { Context } from "./actors/context.js";
export type { Class } from "./actors/game.js";
export { type Answered, ask, call, sendInput } from "./cell/calls.js";
export type { TroupeError } from "./reasons.js";
export { ClassSchema } from "./schema/class.js";
export { type Init, MessageType, Ref } from "./schema/message.js";
