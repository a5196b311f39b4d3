/**
 * This entry point is for the code that "troupe gen" writes, and for nothing else.
 *
 * @module
 */
export { Actor, Component } from "./actors/behaviour.js";
export { Class } from "./actors/class.js";
export type { Context } from "./actors/context.js";
export { type Answered, ask, call, sendInput } from "./cell/calls.js";
export type { TroupeError } from "./reasons.js";
export { ClassSchema } from "./schema/class.js";
export { type Init, MessageType, Ref } from "./schema/message.js";
