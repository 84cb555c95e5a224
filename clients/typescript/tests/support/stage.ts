import type { ClientMessage, ServerMessage } from "../../src/generated/wire.js";
import { Identity, type Transform, type World } from "../../src/index.js";
import { worldOf } from "../../src/mirror/world.js";
import { Session, type Login } from "../../src/session/session.js";
import { upright } from "../../src/transform.js";
import { buildRoot, readRoot, type Variant } from "../../src/wire/flat.js";
import { CONTROL } from "../../src/wire/frames.js";
import { encodeTransform } from "../../src/wire/transform.js";

export function serverFrame<Type extends keyof ServerMessage>(
  type: Type,
  fields: Partial<ServerMessage[Type]>,
  epoch = 1,
): Uint8Array {
  return buildRoot("ServerFrame", { epoch, message: { type, fields } });
}

export const at = (x: number, y = 0, z = 0, yaw = 0): Transform => upright([x, y, z], yaw, 0);

/** To a game without traits or commands, at 60 ticks and 20 sends a second. */
export function welcomeFrame(fields: Partial<ServerMessage["Welcome"]> = {}, epoch = 1): Uint8Array {
  const player = { player: new Uint8Array(16), node: 1, transform: encodeTransform(at(0)) };
  const rules = { version: 1, capabilities: 7, tick_rate: 60, send_rate: 20, max_pending_edits: 8 };
  return serverFrame("Welcome", { ...player, ...rules, schemas: new Uint8Array(2), ...fields }, epoch);
}

/** A session that has said hello, with the test for its server and its clock. */
export class Stage {
  readonly session: Session;
  readonly world: World;
  readonly sent: Variant[] = [];
  now = 0;

  constructor(login: Partial<Login> = {}) {
    const usual = { light: true, definitions: true, dense: true, viewRadius: 0, horizon: 0 };
    this.session = new Session({ identity: Identity.generate(), ...usual, ...login });
    this.world = worldOf(this.session);
    this.connect();
  }

  connect(): void {
    const send = (frame: Uint8Array) => this.sent.push(readRoot("ClientFrame", frame).message as Variant);
    this.session.start({ binding: new Uint8Array(32), hasDatagrams: true, send });
  }

  sentOf<Type extends keyof ClientMessage>(wanted: Type): ClientMessage[Type][] {
    return this.sent.filter(({ type }) => type === wanted).map(({ fields }) => fields as never);
  }

  give(channel: number, frame: Uint8Array): void {
    this.session.receive(channel, frame, this.now);
    this.session.events.flush();
  }

  welcome(...how: Parameters<typeof welcomeFrame>): this {
    this.give(CONTROL, welcomeFrame(...how));
    return this;
  }

  advance(now: number): void {
    this.session.advance((this.now = now));
  }
}
