// Routes calls and input, by the tables in docs/replication.md.
import { type Behaviour, partOf } from "../actors/behaviour.js";
import * as limits from "../limits.js";
import type * as wire from "../pb/wire.troupe.js";
import { TroupeError } from "../reasons.js";
import type { CallSpec } from "../schema/class.js";
import type { MessageType } from "../schema/message.js";
import type { Instance } from "./instance.js";
import type { Part } from "./part.js";

/** Gets a call's reply, or why there is none. */
export type Answered<T> = (answer: T | TroupeError) => void;

/** Bounds the calls that await their twin. The oldest is forgotten first. */
const maxTwins = 512;

/** Makes a call with no reply, for generated code. */
export function call(behaviour: Behaviour, index: number, args: unknown): TroupeError | undefined {
  return route(partOf(behaviour), index, args, undefined);
}

/** Makes a call with a reply, for generated code. A step that runs again makes none, and gets no answer. */
export function ask<T>(
  behaviour: Behaviour,
  index: number,
  args: unknown,
  then: Answered<T> | undefined,
): Promise<T> | undefined {
  const part = partOf(behaviour);
  const { stage } = part.instance;
  const make = (answer: Answered<T>) => {
    const refusal = route(part, index, args, answer as Answered<unknown>);
    if (refusal) stage.post(undefined, () => answer(refusal));
  };
  if (then) {
    const asker = stage.running;
    make((answer) => {
      if (asker?.ended) stage.report.miss("no_actor");
      else stage.run(asker, () => stage.guard(asker, then(answer)));
    });
    return undefined;
  }
  const promise = new Promise<T>((resolve, reject) =>
    make((answer) => (answer instanceof TroupeError ? reject(answer) : resolve(answer))),
  );
  promise.catch(() => {}); // An actor may leave at any time, which must not end a program that ignores the reply.
  return promise;
}

function encode(
  part: Part,
  member: string,
  type: MessageType<unknown>,
  message: unknown,
  limit: number,
): Uint8Array | TroupeError {
  const { report } = part.instance.stage;
  try {
    const data = type.encode(message as object);
    return data.length <= limit
      ? data
      : report.refuse("too_large", part.subject(member), `it has ${data.length} bytes, and the limit is ${limit}`);
  } catch (thrown) {
    return report.badValue(part.subject(member), thrown);
  }
}

function route(
  part: Part,
  index: number,
  args: unknown,
  answer: Answered<unknown> | undefined,
): TroupeError | undefined {
  const target = part.instance;
  const { stage } = target;
  const spec = part.schema.calls[index] as CallSpec;
  if (stage.running?.replaying) return undefined;
  if (target.ended || part.removed)
    return stage.report.refuse(target.ended ? "no_actor" : "no_component", part.subject(spec.name));
  if (target.replica && (spec.to === "SERVER" || spec.to === "PLAYERS")) return callUp(part, spec, args, answer);
  if (stage.running !== target && stage.mailIsFull)
    return stage.report.refuse("mailbox_full", part.subject(spec.name), "look for calls that cause each other");
  const data = encode(part, spec.name, spec.args, args, Infinity);
  if (data instanceof TroupeError) return data;
  const deliver = () => {
    if (!target.ended && !part.removed) invoke(part, spec, spec.args.decode(data), answer);
    else if (answer) answer(new TroupeError("no_actor", "", part.subject(spec.name)));
    else stage.report.miss("no_actor");
  };
  if (stage.running !== target) stage.post(undefined, deliver);
  else if (!(target.prediction?.stepping && spec.to !== "LOCAL" && hasTwin(part, spec, stage.present, true))) deliver();
  return undefined;
}

/** Runs a call here. Only an actor over which the client has authority has a reply to give. */
function invoke(part: Part, spec: CallSpec, args: unknown, answer: Answered<unknown> | undefined): void {
  const { stage } = part.instance;
  let reply: unknown;
  stage.run(part.instance, () => {
    const result = part.run(spec.handler, args);
    if (answer && result !== undefined) reply = spec.reply?.decode(spec.reply.encode(result as object));
  });
  if (answer) stage.post(undefined, () => answer(reply ?? stage.report.refuse("no_handler", part.subject(spec.name))));
}

function callUp(
  part: Part,
  spec: CallSpec,
  args: unknown,
  answer: Answered<unknown> | undefined,
): TroupeError | undefined {
  const target = part.instance;
  const { stage, replica } = target;
  const { link, report, running } = stage;
  const subject = part.subject(spec.name);
  if (spec.to === "PLAYERS") return report.refuse("not_authority", subject);
  if (!replica?.standing.owned && !spec.anyClient) return report.refuse("not_owner", subject);
  const data = encode(part, spec.name, spec.args, args, spec.reliable ? link.limits.callBytes : limits.pieceBytes);
  if (data instanceof TroupeError) return data;
  const index = part.known?.class.calls.findIndex(({ local }) => local === spec) ?? -1;
  if (index < 0) return report.refuse("unknown", subject, "the server has no such call");
  if (link.failure) return report.refuse("disconnected", subject);
  if (!replica || replica.channel.dead) return report.refuse("no_actor", subject);
  const fields = {
    component: part.id,
    index,
    args: data,
    request: answer ? stage.requests.add(replica.channel, spec, subject, answer) : 0,
    // The player who owns the target, or else the caller, or else the first who is there.
    seat: [target.seat, running?.seat ?? -1].find((seat) => seat >= 0) ?? stage.seats.first(),
    view: stage.viewAge(link.packer.tick) * limits.viewParts,
    stepped: running === target && Boolean(target.prediction?.stepping),
  };
  link.call(replica.channel, spec, subject, fields);
  return undefined;
}

/** @internal Runs a call that the server made at a tick. */
export function takeCall(actor: Instance, m: wire.Call, stamp: number): void {
  const { report } = actor.stage;
  const part = actor.part(Number(m.component));
  const remote = part?.known?.class.calls[m.index];
  if (!part || !remote?.local) {
    report.miss(remote ? "unknown" : "no_actor");
    return;
  }
  if (m.stepped && actor.steps && hasTwin(part, remote.local, stamp, false)) return;
  let args: unknown;
  try {
    args = remote.local.args.decode(m.args);
  } catch (thrown) {
    report.badValue(part.subject(remote.name), thrown);
    return;
  }
  part.run(remote.local.handler, args);
}

/** Reports whether the other side's step has made the same call. If not, this one is remembered. */
function hasTwin(part: Part, spec: CallSpec, tick: number, own: boolean): boolean {
  const { twins, prediction } = part.instance;
  const name = `${tick} ${part.id} ${spec.name}`;
  const at = twins.indexOf(`${name} ${!own}`);
  if (at >= 0) twins.splice(at, 1);
  else if (prediction && twins.push(`${name} ${own}`) > maxTwins) twins.shift();
  return at >= 0;
}

/** Gives this tick's input to an actor that the client controls, for generated code. */
export function sendInput(behaviour: Behaviour, input: unknown): TroupeError | undefined {
  const part = partOf(behaviour);
  const actor = part.instance;
  const { stage } = actor;
  const subject = part.subject("sendInput");
  if (stage.running?.prediction?.stepping)
    return stage.report.refuse("refused", subject, "step takes input and cannot give it; call this from tick");
  if (actor.ended) return stage.report.refuse("no_actor", subject);
  if (!actor.autonomous) return stage.report.refuse("not_owner", subject, "this client does not control the actor");
  const data = encode(part, "sendInput", part.schema.spec.input as MessageType<unknown>, input, limits.inputBytes);
  if (data instanceof TroupeError) return data;
  if (actor.prediction) actor.prediction.input = { tick: stage.tick, data };
  else stage.sendInput(actor, data);
  return undefined;
}
