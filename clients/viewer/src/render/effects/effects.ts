// What is drawn for a moment and belongs to no node: particles, crumbs, beams, and the shadows of this frame.

import * as THREE from "three";
import type { BlockDefinition, Client, Value, Vec3, World } from "worldd-client";
import { type Rgba, withDefaults } from "../../kit/values";
import type { Library } from "../assets/library";
import type { Atmosphere } from "../atmosphere";
import type { Frame } from "../frame";
import { PARTICLES } from "../nodes/traits";
import type { Tiles } from "../tiles";
import { Beams, type HandFinder } from "./beams";
import { particleOf, type Spray, sprayOf } from "./particle";
import { CRUMB_SHARE, Particles } from "./particles";
import { Shadows } from "./shadows";

const BURST = { at: [0, 0, 0] as Vec3, count: 0, particles: PARTICLES };
const DEBRIS = { at: [0, 0, 0] as Vec3, block: "", count: 0 };
const MAX_BURST = 1024;
/** Each crumb looks for blocks in each frame. */
const MAX_CRUMBS = 128;
const CRUMBS_OF_A_BLOCK = 28;
const CRUMB: Spray = {
  ...sprayOf(PARTICLES),
  growth: -0.08,
  velocity: [0, 2.5, 0],
  scatter: 2.6,
  gravity: 18,
};

export class Effects {
  readonly object = new THREE.Group();
  readonly particles: Particles;
  readonly shadows: Shadows;
  private readonly beams: Beams;
  private readonly stops: (() => void)[];

  constructor(
    private readonly client: Client,
    atmosphere: Atmosphere,
    private readonly tiles: Tiles,
    library: Library,
  ) {
    this.particles = new Particles(client.world, atmosphere, tiles, library);
    this.shadows = new Shadows(atmosphere, client.world);
    this.beams = new Beams(atmosphere);
    this.object.add(this.particles.object, this.shadows.object, this.beams.object);
    this.stops = [
      client.on("reset", () => this.clear()),
      client.on("command", ({ name, value }) => {
        // A hidden page draws no frames, and would show all that it has missed at once.
        if (document.hidden) return;
        if (name === "kit:burst") this.burst(value);
        if (name === "kit:debris") this.crumble(value);
        if (name === "kit:beam") this.beams.shoot(value);
      }),
    ];
  }

  /** It comes after the actors, which add to it. */
  update(frame: Frame, handOf: HandFinder): void {
    this.particles.update(frame);
    this.beams.update(frame, handOf);
    this.shadows.flush();
  }

  dispose(): void {
    for (const stop of this.stops) stop();
    this.clear();
    for (const batch of [this.shadows, this.beams]) batch.dispose();
  }

  private clear(): void {
    this.particles.clear();
    this.beams.clear();
  }

  private burst(value: Value): void {
    const { at, count, particles } = withDefaults(value, BURST);
    const [spray, point] = [sprayOf(particles), new THREE.Vector3(...at)];
    const light = this.particles.lightAt(point);
    this.particles.add(Math.min(count, MAX_BURST), () => particleOf(spray, point, light));
  }

  private crumble(value: Value): void {
    const { at, block: key, count } = withDefaults(value, DEBRIS);
    const block = blockOf(this.client.world, key);
    const quads = block ? this.tiles.place([block])[0]!.quads : [];
    if (!block || quads.length === 0) return;
    const point = new THREE.Vector3(...at);
    if (count === 0) point.floor().addScalar(0.5);
    const light = this.particles.lightAt(point);
    const [side, glows] = [count > 0 ? 0.15 : 0.75, block.emission.some(Boolean)];
    const corner = () => Math.floor(Math.random() / CRUMB_SHARE) * CRUMB_SHARE;
    this.particles.add(Math.min(count || CRUMBS_OF_A_BLOCK, MAX_CRUMBS), (index) => {
      const { tint, layer } = quads[index % quads.length]!;
      const color: Rgba = [tint[0] / 255, tint[1] / 255, tint[2] / 255, 1];
      const [size, seconds] = [THREE.MathUtils.randFloat(0.1, 0.17), THREE.MathUtils.randFloat(0.6, 1.1)];
      const spray: Spray = {
        ...CRUMB,
        color,
        endColor: color,
        size,
        seconds,
        glows,
        area: [side, side, side],
      };
      return { ...particleOf(spray, point, light), crumb: [corner(), corner(), layer] };
    });
  }
}

/** A key that the table spells otherwise gives the first state of its block. */
function blockOf(world: World, key: string): BlockDefinition | undefined {
  const [name] = key.split("[");
  const id = world.idOf(key) ?? world.keys.findIndex((each) => each === name || each.startsWith(`${name}[`));
  return world.definitions[id];
}
