// The sky, with the sun, the moon, stars and clouds.

import * as THREE from "three";
import { type Atmosphere, ATMOSPHERE_GLSL } from "./atmosphere";

const VERTEX = /* glsl */ `
varying vec3 vWay;

void main() {
  vWay = vec3(position.x / projectionMatrix[0][0], position.y / projectionMatrix[1][1], -1.0) * mat3(viewMatrix);
  gl_Position = vec4(position.xy, 1.0, 1.0);
}
`;

const FRAGMENT = /* glsl */ `
${ATMOSPHERE_GLSL}
varying vec3 vWay;

void main() {
  vec3 way = normalize(vWay);
  vec3 color = skyColor(way);
  // Terrain fades into the plain sky, so nothing else is drawn down at the horizon.
  float clear = smoothstep(0.0, 0.07, way.y) * clarity * (1.0 - murk.a);
  if (clear > 0.0) {
    float sunward = dot(way, toSun);
    // GLSL leaves smoothstep undefined for edges that fall.
    float night = 1.0 - smoothstep(-0.25, -0.04, toSun.y);
    float halo = max(sunward, 0.0);
    vec3 sky = mix(color, vec3(1.0, 0.96, 0.8) * sunTint, 0.8 * pow(halo, 140.0));
    sky = mix(sky, vec3(1.0, 1.0, 0.96) * mix(sunTint, vec3(1.0), 0.25), smoothstep(0.9989, 0.9993, sunward));
    if (night > 0.0) {
      vec3 cell = floor(way * 170.0);
      vec3 mixed = fract(cell * vec3(0.1371, 0.2713, 0.3917));
      float chance = fract(dot(mixed, mixed.yzx + 31.7) * (mixed.x + mixed.z + 7.3));
      float spot = 1.0 - smoothstep(0.1, 0.5, length(way * 170.0 - cell - 0.5));
      sky += night * (smoothstep(0.985, 1.0, chance) * spot + 0.1 * pow(max(-sunward, 0.0), 200.0));
      sky = mix(sky, vec3(0.88, 0.91, 1.0), night * smoothstep(0.9994, 0.9996, -sunward));
    }
    color = clouded(mix(color, sky, clear), way);
  }
  gl_FragColor = vec4(color, 1.0);
}
`;

export function createSky({ uniforms }: Atmosphere): THREE.Mesh<THREE.BufferGeometry, THREE.Material> {
  const material = new THREE.ShaderMaterial({
    uniforms,
    vertexShader: VERTEX,
    fragmentShader: FRAGMENT,
    depthWrite: false,
  });
  const sky = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material);
  sky.frustumCulled = false;
  // After all that is opaque, so that only the pixels that show it pay for it.
  sky.renderOrder = 1000;
  return sky;
}
