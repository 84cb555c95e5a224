// The sky, with the sun, the moon, stars and clouds.

import * as THREE from "three";
import type { Vec3 } from "worldd-client";
import { type Atmosphere, ATMOSPHERE_GLSL, PERIOD_SECONDS } from "./atmosphere";

const CLOUD_PIXELS = 128;
/** The width of the clouds' pattern, and their height above the eye, in blocks. */
const CLOUD_BLOCKS = 2400;
const CLOUD_HEIGHT = 220;

const VERTEX = /* glsl */ `
varying vec3 vWay;

void main() {
  vWay = vec3(position.x / projectionMatrix[0][0], position.y / projectionMatrix[1][1], -1.0) * mat3(viewMatrix);
  gl_Position = vec4(position.xy, 1.0, 1.0);
}
`;

const FRAGMENT = /* glsl */ `
${ATMOSPHERE_GLSL}
uniform sampler2D clouds;
uniform vec2 drift;
varying vec3 vWay;

void main() {
  vec3 way = normalize(vWay);
  vec3 color = skyColor(way);
  // Terrain fades into the plain sky, so nothing else is drawn down at the horizon.
  float clear = smoothstep(0.0, 0.07, way.y) * (1.0 - murk.a);
  if (clear > 0.0) {
    float sunward = dot(way, toSun);
    float night = smoothstep(-0.04, -0.25, toSun.y);
    float halo = max(sunward, 0.0);
    vec3 sky = mix(color, vec3(1.0, 0.96, 0.8), 0.8 * pow(halo, 140.0));
    sky = mix(sky, vec3(1.0, 1.0, 0.96), smoothstep(0.9989, 0.9993, sunward));
    if (night > 0.0) {
      vec3 cell = floor(way * 170.0);
      vec3 mixed = fract(cell * vec3(0.1371, 0.2713, 0.3917));
      float chance = fract(dot(mixed, mixed.yzx + 31.7) * (mixed.x + mixed.z + 7.3));
      float spot = smoothstep(0.5, 0.1, length(way * 170.0 - cell - 0.5));
      sky += night * (smoothstep(0.985, 1.0, chance) * spot + 0.1 * pow(max(-sunward, 0.0), 200.0));
      sky = mix(sky, vec3(0.88, 0.91, 1.0), night * smoothstep(0.9994, 0.9996, -sunward));
    }
    vec2 at = drift + way.xz / (way.y + 0.09) * ${CLOUD_HEIGHT / CLOUD_BLOCKS};
    float thickness = 0.8 * textureLod(clouds, at, 0.0).r + 0.2 * textureLod(clouds, at * 5.0, 0.0).r;
    vec3 lit = shadeLight * 0.88 + sunLight * 0.8 + glow * 0.16 * halo * halo;
    vec3 cloud = mix(lit, mix(shadeLight, horizon, 0.5) * 1.08, smoothstep(0.56, 0.74, thickness));
    sky = mix(sky, cloud, 0.92 * smoothstep(0.51, 0.6, thickness) * smoothstep(0.02, 0.22, way.y));
    color = mix(color, sky, clear);
  }
  gl_FragColor = vec4(color, 1.0);
}
`;

export class Sky {
  readonly object: THREE.Mesh<THREE.BufferGeometry, THREE.ShaderMaterial>;
  private readonly clouds = cloudTexture();
  private readonly drift = new THREE.Vector2();

  constructor(private readonly atmosphere: Atmosphere) {
    const material = new THREE.ShaderMaterial({
      uniforms: { ...atmosphere.uniforms, clouds: { value: this.clouds }, drift: { value: this.drift } },
      vertexShader: VERTEX,
      fragmentShader: FRAGMENT,
      depthWrite: false,
    });
    this.object = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material);
    this.object.frustumCulled = false;
    // After all that is opaque, so that only the pixels that show it pay for it.
    this.object.renderOrder = 1000;
  }

  update([x, , z]: Vec3): void {
    const wind = this.atmosphere.uniforms.seconds.value / PERIOD_SECONDS;
    this.drift.set((x / CLOUD_BLOCKS + wind) % 1, (z / CLOUD_BLOCKS) % 1);
  }

  dispose(): void {
    for (const part of [this.clouds, this.object.geometry, this.object.material]) part.dispose();
  }
}

/** Noise that repeats at its edges. */
function cloudTexture(): THREE.DataTexture {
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
