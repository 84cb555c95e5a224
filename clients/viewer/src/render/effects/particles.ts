// All particles in the air, with one draw for each picture.

import * as THREE from "three";
import type { World } from "worldd-client";
import type { Lease, Library } from "../assets/library";
import { loadPicture, type Picture } from "../assets/picture";
import { type Atmosphere, EVEN_FACING } from "../atmosphere";
import type { Frame } from "../frame";
import { openSky } from "../materials";
import { ORDER } from "../order";
import { lightAround } from "../probes";
import type { Tiles } from "../tiles";
import { Batch, type BatchKind } from "./batch";
import { advance, type Particle, sizeOf } from "./particle";

export const MAX_PARTICLES = 4096;
/** Particles with yet another picture are squares. */
const MAX_PICTURES = 32;
/** How long a picture's batch outlasts its last particle. */
const LINGER_SECONDS = 10;
/** A crumb's share of its tile's side. */
export const CRUMB_SHARE = 0.25;
/** The keys of the flocks that have no picture. No path is like them. */
const [SQUARES, CRUMBS] = ["", "/crumbs"];

const KIND: BatchKind = {
  // The middle and the size; the colour; the levels of light; and a crumb's place in the tiles, with whether it glows.
  attributes: ["place", "shade", "levels", "crumb"],
  capacity: MAX_PARTICLES,
  order: ORDER.effects,
  shared: "varying vec4 vColor, vFog;\nvarying vec3 vSpot;",
  vertex: /* glsl */ `
void main() {
  vec4 seen = viewMatrix * vec4(place.xyz, 1.0);
  gl_Position = projectionMatrix * (seen + vec4(position.xy * place.w, 0.0, 0.0));
  vColor = vec4(shade.rgb * mix(lightOn(${EVEN_FACING}, levels), vec3(1.0), crumb.w), shade.a);
  // One at the eye would fill the view.
  vColor.a *= smoothstep(0.15, 0.3 + 2.0 * place.w, -seen.z);
  vFog = vec4(fogColor(place.xyz, levels.x), fogShare(place.xyz, levels.x));
  vSpot = vec3(0.5 + position.x, 0.5 - position.y, 0.0);
  #ifdef CRUMBS
  vSpot = crumb.xyz + vSpot * ${CRUMB_SHARE};
  #endif
}`,
  fragment: /* glsl */ `
uniform sampler2D map;
uniform mediump sampler2DArray tiles;

void main() {
  vec4 color = vColor;
  #if defined(CRUMBS)
  color *= texture(tiles, vSpot);
  #elif defined(MAP)
  color *= texture(map, vSpot.xy);
  #endif
  if (color.a < 0.02) discard;
  gl_FragColor = vec4(mix(color.rgb, vFog.rgb, vFog.a), color.a);
}`,
};

/** The particles of one picture. */
interface Flock {
  readonly batch: Batch;
  readonly picture: Lease<Picture>;
  particles: Particle[];
  idleSeconds: number;
}

export class Particles {
  readonly object = new THREE.Group();
  /** How many there are. */
  count = 0;
  private readonly flocks = new Map<string, Flock>();

  constructor(
    private readonly world: World,
    private readonly atmosphere: Atmosphere,
    private readonly tiles: Tiles,
    private readonly library: Library,
  ) {}

  /** The light for particles that begin at a point of the world. */
  lightAt(point: THREE.Vector3): THREE.Vector4 {
    return lightAround(this.world, point.toArray()) ?? openSky().value;
  }

  /** Adds as many as there is room for. */
  add(count: number, make: (index: number) => Particle): void {
    for (let index = 0; index < count && this.count < MAX_PARTICLES; index++, this.count++) {
      const particle = make(index);
      this.flockOf(particle.crumb ? CRUMBS : particle.spray.sprite).particles.push(particle);
    }
  }

  update({ origin, seconds }: Frame): void {
    this.count = 0;
    for (const [key, flock] of this.flocks) {
      const { batch, picture } = flock;
      // They wait for their picture, or the first burst of each kind would not be seen.
      if (!picture.isPending) {
        flock.particles = flock.particles.filter((particle) => advance(particle, seconds, this.world));
        for (const particle of flock.particles) list(particle, batch, origin);
        setMap(batch.object.material, picture.value?.texture);
      }
      batch.flush();
      this.count += flock.particles.length;
      flock.idleSeconds = flock.particles.length > 0 ? 0 : flock.idleSeconds + seconds;
      if (flock.idleSeconds > LINGER_SECONDS && key !== SQUARES && key !== CRUMBS) this.drop(key);
    }
  }

  clear(): void {
    for (const key of this.flocks.keys()) this.drop(key);
    this.count = 0;
  }

  private flockOf(key: string): Flock {
    let flock = this.flocks.get(key);
    if (flock) return flock;
    const hasPicture = key !== SQUARES && key !== CRUMBS;
    if (hasPicture && this.flocks.size >= MAX_PICTURES) return this.flockOf(SQUARES);
    const uniforms = { map: { value: undefined }, tiles: this.tiles.texture };
    const look = key === CRUMBS ? { defines: { CRUMBS: "" }, depthWrite: true } : {};
    const batch = new Batch(this.atmosphere, KIND, { uniforms, ...look });
    flock = { batch, picture: this.library.lease(loadPicture), particles: [], idleSeconds: 0 };
    if (hasPicture) flock.picture.hold(key);
    this.flocks.set(key, flock);
    this.object.add(batch.object);
    return flock;
  }

  private drop(key: string): void {
    const { batch, picture } = this.flocks.get(key)!;
    batch.dispose();
    picture.release();
    this.flocks.delete(key);
  }
}

function list(particle: Particle, batch: Batch, origin: Frame["origin"]): void {
  const { position, spray, light, crumb } = particle;
  const share = particle.age / spray.seconds;
  const shade = (at: number) => THREE.MathUtils.lerp(spray.color[at]!, spray.endColor[at]!, share);
  batch
    .add(position.x - origin[0], position.y - origin[1], position.z - origin[2], sizeOf(particle))
    .add(shade(0), shade(1), shade(2), shade(3) * particle.opacity)
    .add(light.x, light.y, light.z, light.w)
    .add(crumb?.[0] ?? 0, crumb?.[1] ?? 0, crumb?.[2] ?? 0, Number(spray.glows));
}

function setMap(material: THREE.ShaderMaterial, map: THREE.Texture | undefined): void {
  if (material.uniforms.map!.value === map) return;
  material.uniforms.map!.value = map;
  Object.assign(material, { defines: map ? { MAP: "" } : {}, needsUpdate: true });
}
