// A flat layer of clouds, which is always at the same height above the eye.

import * as THREE from "three";

const CLOUD_PIXELS = 128;
/** The width of the clouds' pattern, and their height above the eye, in blocks. */
export const CLOUD_BLOCKS = 2400;
const CLOUD_HEIGHT = 220;

/** It is a part of the atmosphere's code, whose uniforms it reads. */
export const CLOUDS_GLSL = /* glsl */ `
uniform sampler2D clouds;
uniform vec2 drift;

// The colour of the sky in an upward direction, with the clouds before it.
vec3 clouded(vec3 sky, vec3 way) {
  vec2 at = drift + way.xz / (way.y + 0.09) * ${CLOUD_HEIGHT / CLOUD_BLOCKS};
  float thickness = 0.8 * textureLod(clouds, at, 0.0).r + 0.2 * textureLod(clouds, at * 5.0, 0.0).r;
  float sunward = max(dot(way, toSun), 0.0);
  vec3 lit = min(shadeLight * 0.88 + sunLight * 0.8 + glow * 0.16 * sunward * sunward, 1.0);
  vec3 cloud = mix(lit, mix(shadeLight, horizon, 0.5) * 1.08, smoothstep(0.56, 0.74, thickness));
  float cover = smoothstep(0.51, 0.6, thickness) * smoothstep(0.02, 0.22, way.y);
  return mix(sky, cloud, 0.92 * clarity * cover * (1.0 - murk.a));
}
`;

/** Noise that repeats at its edges. */
export function cloudTexture(): THREE.DataTexture {
  const pixels = new Float32Array(CLOUD_PIXELS ** 2);
  let seed = 7;
  for (const [side, weight] of [
    [8, 0.5],
    [16, 0.28],
    [32, 0.14],
    [64, 0.08],
  ] as const) {
    const knots = Float32Array.from(
      { length: side * side },
      () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff,
    );
    const knot = (x: number, y: number) => knots[(y & (side - 1)) * side + (x & (side - 1))]!;
    const { lerp, smoothstep } = THREE.MathUtils;
    for (let at = 0; at < pixels.length; at++) {
      const x = ((at % CLOUD_PIXELS) * side) / CLOUD_PIXELS;
      const y = (Math.floor(at / CLOUD_PIXELS) * side) / CLOUD_PIXELS;
      const across = smoothstep(x % 1, 0, 1);
      const near = lerp(knot(x, y), knot(x + 1, y), across);
      const far = lerp(knot(x, y + 1), knot(x + 1, y + 1), across);
      pixels[at]! += 255 * weight * lerp(near, far, smoothstep(y % 1, 0, 1));
    }
  }
  const texture = new THREE.DataTexture(new Uint8Array(pixels), CLOUD_PIXELS, CLOUD_PIXELS, THREE.RedFormat);
  texture.wrapS = texture.wrapT = THREE.RepeatWrapping;
  texture.magFilter = texture.minFilter = THREE.LinearFilter;
  texture.needsUpdate = true;
  return texture;
}
