// The light and the air that all materials share: the time of day, fog, and being under water or under ground.
// Colours are as the screen shows them, not linear, which spares every pixel a conversion.

import * as THREE from "three";
import type { Environment, Vec3, World } from "worldd-client";
import { CLOUD_BLOCKS, CLOUDS_GLSL, cloudTexture } from "./clouds";
import { daylightOf } from "./daylight";

/** The shade is never quite black, so that a player can find their way out of a cave. */
const LEAST_LIGHT = 0.09;
const UNDERWATER_SIGHT_BLOCKS = 56;
/** How fast the air dims what is seen through it, by the block. It is clearer where that would hide the horizon. */
const HAZE = 0.0016;
const HAZE_TO_HORIZON = 1.1;
/** Everything that moves by the clock repeats in this time, which keeps the shaders' numbers small. */
export const PERIOD_SECONDS = 1200;

/** For `lightOn`, the normal of what is lit the same from all sides. */
export const EVEN_FACING = "vec3(0.0, 0.8, 0.0)";

const vector = () => ({ value: new THREE.Vector3() });

export interface Outlook {
  /** The camera's place in the world, and the player's in the scene. */
  eye: Vec3;
  center: THREE.Vector3;
  /** How far the horizon's land is drawn. */
  reach: number;
}

export class Atmosphere {
  readonly uniforms = {
    zenith: vector(),
    horizon: vector(),
    glow: vector(),
    sunLight: vector(),
    shadeLight: vector(),
    /** Towards the sun, and towards whichever of the sun and the moon is up. */
    toSun: vector(),
    toLight: vector(),
    sunTint: vector(),
    clarity: { value: 1 },
    leastLight: { value: 0 },
    /** The middle of what is loaded, and how far that reaches. */
    fogCenter: vector(),
    fogEnd: { value: 1 },
    /** How far the horizon's land reaches, and how far the fog has drawn back to there from the edge of the view. */
    landEnd: { value: 1 },
    opening: { value: 0 },
    /** One over the distance at which the room's own fog is complete, or 0. */
    mist: { value: 0 },
    /** A colour that takes the sky's place, and how far it has. */
    murk: { value: new THREE.Vector4() },
    /** How fast the air or the water dims what is seen through it. */
    haze: { value: 0 },
    /** 0 where the sky does not reach the eye, and 1 in the open. */
    exposure: { value: 1 },
    seconds: { value: 0 },
    clouds: { value: cloudTexture() },
    /** The place in the clouds' pattern that is overhead. */
    drift: { value: new THREE.Vector2() },
    /** The width of a pixel at a distance of one block. */
    pixelSize: { value: 0 },
  };
  isUnderwater = false;
  private depth = 0;
  private radius?: number;

  update(world: World, { eye, center, reach }: Outlook, environment: Environment, seconds: number): void {
    const { uniforms } = this;
    uniforms.seconds.value = (uniforms.seconds.value + seconds) % PERIOD_SECONDS;
    const wind = uniforms.seconds.value / PERIOD_SECONDS;
    uniforms.drift.value.set((eye[0] / CLOUD_BLOCKS + wind) % 1, (eye[2] / CLOUD_BLOCKS) % 1);
    const { clarity, ...vectors } = daylightOf(environment);
    for (const [name, value] of Object.entries(vectors)) uniforms[name as keyof typeof vectors].value = value;
    uniforms.clarity.value = clarity;
    uniforms.mist.value = environment.fogDistance && 1 / Math.max(environment.fogDistance, 1);
    uniforms.leastLight.value = THREE.MathUtils.lerp(LEAST_LIGHT, 1, brightness(world.ambient ?? 0));

    const ease = (from: number, to: number) => THREE.MathUtils.damp(from, to, 4, seconds);
    const radius = world.view?.radius;
    if (radius !== undefined) this.radius = ease(this.radius ?? radius, radius);
    uniforms.fogCenter.value.copy(center);
    // The player is seldom in the middle of their chunk, so the nearest edge of the view is nearer than its radius.
    uniforms.fogEnd.value = Math.max(16 * (this.radius ?? 1) - 6, 14);
    const { fogEnd, landEnd, opening } = uniforms;
    // The fog draws back gently, but closes in at once, so that it never bares a gap.
    landEnd.value = Math.max(Math.min(ease(landEnd.value, reach + 1), reach), fogEnd.value);
    opening.value = THREE.MathUtils.smoothstep(landEnd.value / fogEnd.value, 1, 1.5);
    const sky = world.light(eye)?.[0] ?? 15;
    uniforms.exposure.value = ease(uniforms.exposure.value, Math.min(sky / 6, 1));
    this.depth = ease(this.depth, Number(sky === 0 && isFarFromSky(world, eye)));

    const block = world.definition(eye);
    this.isUnderwater = !!block?.liquid && eye[1] - Math.floor(eye[1]) <= topOf(block.quads);
    if (block && this.isUnderwater) {
      const daylight = uniforms.shadeLight.value.y * (0.75 + 0.55 * brightness(sky)) * (1 - 0.8 * this.depth);
      // Water scatters light, so a sea floor is dim and not black.
      uniforms.leastLight.value = Math.max(uniforms.leastLight.value, 0.7 * daylight);
      const light = Math.max(daylight, brightness(Math.max(...block.emission))) / 255;
      uniforms.murk.value.set(block.color[0] * light, block.color[1] * light, block.color[2] * light, 1);
      uniforms.haze.value = block.mode === "translucent" ? 2.5 / UNDERWATER_SIGHT_BLOCKS : 1;
      opening.value = 0;
    } else {
      uniforms.murk.value.set(0.015, 0.018, 0.028, this.depth);
      uniforms.haze.value = Math.min(HAZE, HAZE_TO_HORIZON / landEnd.value);
    }
  }
}

/** How bright a level of light is. The shaders' `brightness` is the same curve. */
function brightness(level: number): number {
  return (level / 15) * (0.6 + (0.4 * level) / 15);
}

function topOf(quads: readonly { corners: readonly Vec3[] }[]): number {
  return Math.max(...quads.flatMap((quad) => quad.corners.map((corner) => corner[1])));
}

/** Whether the chunks around a point have no skylight at all, so that no way out can be in sight near by. */
function isFarFromSky(world: World, [x, y, z]: Vec3): boolean {
  for (let cell = 0; cell < 27; cell++) {
    const along = (at: number, stride: number) => Math.floor(at / 16) + (Math.floor(cell / stride) % 3) - 1;
    if (world.chunk([along(x, 1), along(y, 3), along(z, 9)])?.light?.[0]) return false;
  }
  return true;
}

/** The shaders' side of the uniforms. */
export const ATMOSPHERE_GLSL = /* glsl */ `
uniform vec3 zenith, horizon, glow, sunLight, shadeLight, toSun, toLight, sunTint, fogCenter;
uniform vec4 murk;
uniform float leastLight, fogEnd, landEnd, opening, mist, clarity, haze, exposure, seconds, pixelSize;
${CLOUDS_GLSL}
vec3 skyColor(vec3 way) {
  float low = 1.0 - max(way.y, 0.0);
  low *= low;
  float sunward = 0.5 + 0.5 * dot(way, toSun);
  sunward *= sunward;
  vec3 color = mix(zenith, horizon, low * low * 0.75 + low * 0.25);
  color += (1.0 - color) * glow * sunward * sunward * (0.15 + 0.85 * low * low);
  color.b -= 0.3 * (glow.r - glow.b) * sunward * low * low * low;
  return mix(color, murk.rgb, murk.a);
}

vec4 brightness(vec4 levels) {
  return levels * (0.6 + 0.4 * levels);
}

// The light on a surface, from the levels of sky, red, green and blue there, each from 0 to 1.
vec3 lightOn(vec3 facing, vec4 levels) {
  vec4 bright = brightness(levels);
  float form = 0.84 + 0.16 * facing.y + 0.05 * (facing.z * facing.z - facing.x * facing.x);
  float sunny = smoothstep(0.7, 1.0, levels.x) * clamp(dot(facing, toLight) + 0.12 + 0.14 * facing.y, 0.0, 1.0);
  vec3 day = shadeLight * bright.x * form + sunLight * sunny;
  // A lamp of one colour spills a little into the others, or it would turn most blocks black.
  vec3 lamps = bright.yzw + 0.16 * max(bright.y, max(bright.z, bright.w));
  lamps *= 0.65 + 0.6 * form;
  // White under the noon sun stays just short of the screen's white, so that snow keeps its shading.
  day = min(day, 1.01);
  vec3 light = day + lamps * max(1.0 - day, 0.0);
  return light + leastLight * form * vec3(0.92, 1.0, 1.15) * max(1.0 - light, 0.0);
}

float edgeShare(vec3 point) {
  return smoothstep(0.74, 1.0, distance(point, fogCenter) / fogEnd);
}

// How far a point with a level of skylight belongs to the open air, and not to a cave that the eye is in.
float openShare(float sky) {
  return max(exposure, min(sky * 4.0, 1.0));
}

// How far a point has faded, where the land ends or in the room's own fog. A cave ends with the view.
float fadedShare(vec3 point, float sky) {
  float far = smoothstep(0.7, 1.0, distance(point.xz, fogCenter.xz) / landEnd);
  float edge = mix(edgeShare(point), far, opening * openShare(sky));
  return max(edge, smoothstep(0.0, 1.0, distance(point, fogCenter) * mist));
}

// The colour that a point fades to. From inside a cave, only what the sky lights fades to the sky.
vec3 fogColor(vec3 point, float sky) {
  vec3 way = normalize(point - cameraPosition), open = skyColor(way);
  // A mountain that faded to the bare sky would leave its outline in the clouds.
  float edge = fadedShare(point, sky);
  if (way.y > 0.0 && edge > 0.0) open = mix(open, clouded(open, way), edge * edge);
  return mix(murk.rgb, open, openShare(sky));
}

float fogShare(vec3 point, float sky) {
  return 1.0 - (1.0 - fadedShare(point, sky)) * exp(-haze * distance(point, cameraPosition));
}
`;
