// The colours of the sky and of its light, from a room's environment. They are as the screen shows them, from 0 to 1.

import * as THREE from "three";
import type { Environment, Rgb } from "worldd-client";

const { lerp, smoothstep } = THREE.MathUtils;

/** Colours by the height of the sun, from -1 to 1: overhead, at the horizon, around the sun, of its light, and of the shade. */
const PALETTES: [
  height: number,
  zenith: number,
  horizon: number,
  glow: number,
  sun: number,
  shade: number,
][] = [
  [-0.3, 0x050919, 0x111b35, 0x000000, 0x1c2234, 0x353f62],
  [-0.1, 0x131d48, 0x45406a, 0x6e2c18, 0x000000, 0x4a4a6c],
  [0.02, 0x32488a, 0xb08a9c, 0xff8410, 0xb05c1c, 0x827a94],
  [0.16, 0x426cb8, 0xc8b8bc, 0xf09420, 0xac7634, 0x9896ac],
  [0.42, 0x3f7fdc, 0xbcd8f2, 0x605030, 0x6c5a38, 0xadb6ca],
];
/** Below this height of the sun, the light is the moon's. */
const MOONLIT = PALETTES[1]![0];
const NOON = paletteAt(1);
const UP = new THREE.Vector3(0, 1, 0);

/** Fog that ends within the first distance hides most of the sky too, and beyond the second none of it. */
const VEIL_BLOCKS = [16, 64] as const;
const THICKEST_VEIL = 0.9;

type Palette = Record<"zenith" | "horizon" | "glow" | "sunLight" | "shadeLight", THREE.Vector3>;

export interface Daylight extends Palette {
  /** Towards the sun, and towards whichever of the sun and the moon is up. */
  toSun: THREE.Vector3;
  toLight: THREE.Vector3;
  /** What the sun's disc is multiplied by. */
  sunTint: THREE.Vector3;
  /** How much of the sun, the stars and the clouds shows through the fog. */
  clarity: number;
}

export function daylightOf({ time, sunBearing, sky, fog, sun, fogDistance }: Environment): Daylight {
  // The sun rises in the east at 6, and passes to the south of the zenith.
  const angle = ((time - 6) / 12) * Math.PI;
  const toSun = new THREE.Vector3(Math.cos(angle), 0.88 * Math.sin(angle), 0.47 * Math.sin(angle));
  const height = toSun.normalize().applyAxisAngle(UP, sunBearing).y;
  const toLight = toSun.clone().multiplyScalar(height < MOONLIT ? -1 : 1);
  const palette = paletteAt(height);
  const { zenith, horizon, glow, sunLight, shadeLight } = palette;

  if (sky) zenith.copy(dimmed(sky, zenith, NOON.zenith));
  const low = fog ?? (sky && paled(sky));
  if (low) {
    horizon.copy(dimmed(low, horizon, NOON.horizon));
    // The glow is the air's, so a black sky has none. By day it would only wash the room's colour out.
    glow.multiplyScalar((Math.max(...low) / 255) * lerp(1, 0.25, smoothstep(height, 0.16, 0.42)));
  }

  const white = new THREE.Vector3(1, 1, 1);
  const sunTint = sun ? shares(sun) : white;
  const tint = white.clone().lerp(sunTint, smoothstep(height, MOONLIT, 0.02));
  sunLight.multiply(tint);
  glow.multiply(tint);
  // Most of the light on the ground is the shade's, so that takes on some of the colour too.
  shadeLight.multiply(tint.lerp(white, 0.5));

  const clarity = fogDistance ? lerp(1 - THICKEST_VEIL, 1, smoothstep(fogDistance, ...VEIL_BLOCKS)) : 1;
  zenith.lerp(horizon, 1 - clarity);
  glow.multiplyScalar(clarity);
  return { ...palette, toSun, toLight, sunTint, clarity };
}

/** The colour of a room's fog at noon. */
export function fogOf({ fog, sky }: Environment): Rgb {
  return fog ?? (sky ? paled(sky) : NOON.horizon.clone().multiplyScalar(255).toArray());
}

export function rgb(hex: number): THREE.Vector3 {
  return shares([hex >> 16, (hex >> 8) & 255, hex & 255]);
}

function shares(color: Rgb): THREE.Vector3 {
  return new THREE.Vector3(...color).divideScalar(255);
}

function paletteAt(height: number): Palette {
  const above = PALETTES.findIndex(([from]) => from > height);
  const high = PALETTES.at(above)!;
  const low = PALETTES[above - 1] ?? high;
  const share = low === high ? 1 : (height - low[0]) / (high[0] - low[0]);
  const color = (at: number) => rgb(low[at]!).lerp(rgb(high[at]!), share);
  return { zenith: color(1), horizon: color(2), glow: color(3), sunLight: color(4), shadeLight: color(5) };
}

/** A colour of noon, made as much darker as the viewer's own is by now. */
function dimmed(color: Rgb, now: THREE.Vector3, atNoon: THREE.Vector3): THREE.Vector3 {
  return shares(color).multiplyScalar(Math.min(now.length() / atNoon.length(), 1));
}

/** A sky's colour at the horizon: nearer to grey, and no brighter, so that a dark sky stays dark. */
function paled([red, green, blue]: Rgb): Rgb {
  const pale = (level: number) => lerp(level, Math.max(red, green, blue), 0.5);
  return [pale(red), pale(green), pale(blue)];
}
