// What game code may do to the actors over which the client has authority.
import { type Actor, type Behaviour, type BehaviourType, type Component, partOf } from "../actors/behaviour.js";
import type { Class } from "../actors/class.js";
import type { SpawnOptions } from "../actors/scene.js";
import type { Stage } from "../client/stage.js";
import { Rotation, Transform, Vec3 } from "../geom.js";
import * as limits from "../limits.js";
import type { Reason, TroupeError } from "../reasons.js";
import { Instance } from "./instance.js";

function classOf(stage: Stage, { schema }: BehaviourType<Behaviour>, ...kinds: string[]): Class | undefined {
  const found = stage.game.get(schema.name);
  if (!found) stage.report.refuse("unknown", schema.name);
  else if (kinds.includes(schema.spec.kind)) return found;
  else
    stage.report.refuse(
      "wrong_class",
      schema.name,
      `its kind is ${schema.spec.kind}, and this takes ${kinds.join(" or ")}`,
    );
  return undefined;
}

/** Returns why the client may not change an actor, if it may not. */
function forbidden(stage: Stage, actor: Instance | undefined, member: string): TroupeError | undefined {
  if (!actor || actor.ended) return stage.report.refuse("no_actor", member);
  return actor.replica && stage.report.refuse("not_authority", actor.root.subject(member));
}

export function spawn<B extends Actor>(stage: Stage, type: BehaviourType<B>, options: SpawnOptions<B>): number {
  const of = classOf(stage, type, "ACTOR", "PAWN", "CONTROLLER");
  if (!of) return 0;
  const { name, spec } = of.schema;
  const pawn = stage.running;
  const prediction = spec.replicates && pawn?.prediction?.stepping ? pawn.prediction : undefined;
  const origin = pawn && prediction && { pawn: pawn.id, tick: stage.present, number: pawn.movement.countSpawn() };
  const rank = prediction?.nextRank(name) ?? 0;
  const earlier = origin && stage.foresight.reclaim(origin, name, rank);
  if (earlier || (!origin && pawn?.replaying)) return earlier || 0;
  if (stage.clearing) {
    stage.report.miss(stage.clearing);
    return 0;
  }
  if (stage.actors.size >= stage.link.limits.actors) {
    stage.report.refuse("too_many_actors", name);
    return 0;
  }
  const actor = new Instance(stage, of, stage.newID());
  actor.equip();
  actor.localOwner = options.ownedBy || (origin?.pawn ?? 0);
  actor.standIn = Boolean(origin);
  actor.movement.parent = options.attachedTo ?? 0;
  actor.movement.place(new Transform(Vec3.of(options.at), Rotation.of(options.facing)));
  options.init?.(actor.root.behaviour as B);
  stage.actors.set(actor.id, actor);
  stage.noteParent(actor);
  if (origin) stage.foresight.add(origin, name, rank, actor.id);
  stage.post(actor, () => actor.begin());
  return actor.id;
}

export function destroy(stage: Stage, id: number): TroupeError | undefined {
  if (stage.running?.replaying) return undefined;
  const actor = stage.actors.get(id);
  const refusal = forbidden(stage, actor, "destroy");
  if (refusal || !actor) return refusal;
  if (actor === stage.gameInstance)
    return stage.report.refuse("wrong_class", "destroy", "the game instance lasts as long as the client");
  if (actor === stage.running) actor.doom("destroyed");
  else stage.post(actor, () => actor.doom("destroyed"));
  return undefined;
}

export function watch(watcher: Instance, id: number, tell: (why: Reason) => void): void {
  const { stage } = watcher;
  const target = stage.actors.get(id);
  if (stage.running?.replaying || watcher.ended) return;
  if (target) {
    target.watchers.set(watcher, [...(target.watchers.get(watcher) ?? []), tell]);
    watcher.watched.add(target);
  } else {
    stage.post(watcher, () => tell("no_actor"));
  }
}

/** Returns why an actor may not be put under another, given how to go up from one. */
function misplaced(
  actor: Instance,
  under: number,
  member: string,
  up: (from: Instance) => number,
): TroupeError | undefined {
  const { actors, report } = actor.stage;
  if (!actors.has(under)) return report.refuse("no_actor", actor.root.subject(member));
  for (let above = actors.get(under), depth = 1; above; above = actors.get(up(above)), depth++) {
    if (above === actor || depth === limits.chain) return report.refuse("cycle", actor.root.subject(member));
  }
  return undefined;
}

export function setOwner(actor: Instance, owner: number): TroupeError | undefined {
  const refusal =
    forbidden(actor.stage, actor, "setOwner") ??
    (owner ? misplaced(actor, owner, "setOwner", (from) => from.owner) : undefined);
  if (!refusal) actor.localOwner = owner;
  return refusal;
}

/** With no parent, it leaves the actor where it is. */
export function attach(
  stage: Stage,
  id: number,
  to: { parent: number; offset: Transform } | undefined,
): TroupeError | undefined {
  const child = stage.actors.get(id);
  const refusal =
    forbidden(stage, child, "attach") ??
    (child && to && misplaced(child, to.parent, "attach", (from) => from.movement.parent));
  if (refusal || !child) return refusal;
  if (child.movement.place(to?.offset ?? child.movement.world())) child.movement.parent = to?.parent ?? 0;
  stage.noteParent(child);
  return undefined;
}

export function addComponent<B extends Component>(
  actor: Instance,
  type: BehaviourType<B>,
  key: number,
  init?: (behaviour: B) => void,
): B | undefined {
  const { stage } = actor;
  const of = classOf(stage, type, "COMPONENT");
  if (!of || forbidden(stage, actor, "addComponent")) return undefined;
  if (actor.parts().some((part) => part.schema === of.schema && part.key === key)) {
    stage.report.refuse("duplicate", of.schema.name, `the actor has one with key ${key}; give this one another key`);
    return undefined;
  }
  if (actor.parts().length > limits.components) {
    stage.report.refuse("too_large", of.schema.name, `an actor has at most ${limits.components} components`);
    return undefined;
  }
  const part = actor.insert(of, undefined, key);
  init?.(part.behaviour as B);
  if (actor.root.begun) stage.run(actor, () => part.begin());
  return part.behaviour as B;
}

export function removeComponent(actor: Instance, component: Component): TroupeError | undefined {
  const { stage } = actor;
  const part = partOf(component);
  if (part.instance !== actor || part.removed) return stage.report.refuse("no_component", part.schema.name);
  const refusal = forbidden(stage, actor, "removeComponent");
  if (!refusal) stage.run(actor, () => actor.remove(part));
  return refusal;
}
