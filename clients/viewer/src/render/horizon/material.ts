// The shader of the horizon's land.

import * as THREE from "three";
import { type Atmosphere, ATMOSPHERE_GLSL } from "../atmosphere";
import { UP } from "../mesh/faces";
import type { Tiles } from "../tiles";
import { WATER_GLSL } from "../water";
import { DARK, FLOOR, FOLIAGE, HEIGHT_STEPS, KEEPS_HEIGHT, WATER } from "./quads";

const SHARED = /* glsl */ `
${ATMOSPHERE_GLSL}
uniform mediump sampler2DArray tiles;
varying vec3 vPoint, vLight;
// A place on the face, in blocks.
varying vec2 vUv;
varying float vLayer, vSky, vMirror;
`;

const VERTEX = /* glsl */ `
${SHARED}
uniform float landFloor;
attribute vec4 place, look;

void main() {
  ivec4 low = ivec4(look) & 255, high = (ivec4(look) >> 8) & 255;
  int face = low.z, flags = low.w;
  vec3 facing = vec3(equal(ivec3(face >> 1), ivec3(0, 1, 2))) * float(2 * (face & 1) - 1);

  bool isFloor = place.y == ${FLOOR * HEIGHT_STEPS}.0;
  float y = isFloor ? landFloor * ${HEIGHT_STEPS}.0 : place.y;
  vec4 point = modelMatrix * vec4(place.x, y, place.z, 1.0);
  // As with blocks, an eighth of a pixel more closes the pinholes where a merged face meets smaller ones.
  ivec3 signs = ivec3(high.z) >> ivec3(0, 2, 4);
  point.xyz += vec3((signs & 1) - ((signs >> 1) & 1)) * 0.125 * pixelSize * distance(point.xyz, cameraPosition);
  gl_Position = projectionMatrix * (viewMatrix * point);
  // A wall under a seam must lose to the land on it. So it steps back by a few steps of the depth buffer, and by as
  // much as its depth changes in a third of a pixel.
  float slant = max(abs(dot(facing, normalize(point.xyz - cameraPosition))), 0.01);
  if (face != ${UP}) gl_Position.z += 5e-7 * gl_Position.w - projectionMatrix[3][2] * pixelSize / (3.0 * slant);
  // The floor is behind all land, and only just before the sky.
  else if (isFloor) gl_Position.z = min(gl_Position.z + 1e-5 * gl_Position.w, 0.999999 * gl_Position.w);
  vPoint = point.xyz;

  // From the open, a dark face shows only where a chunk lacks its neighbour, and should look like the land there.
  vSky = (flags & ${DARK}) != 0 ? exposure : 1.0;
  bool isWater = (flags & ${WATER}) != 0;
  // A wall under a seam in water looks like the surface, so that no trace of it shows.
  if (isWater && (flags & ${KEEPS_HEIGHT}) != 0) facing = vec3(0.0, 1.0, 0.0);
  vMirror = isWater && facing.y > 0.0 ? vSky : 0.0;
  vec4 level = vec4(vSky, 0.0, 0.0, 0.0);
  // As blocks do, the ground shades a wall's foot, and leaves shade each other.
  bool isFoot = (signs.y & 2) != 0;
  float shade = isWater ? 1.0 : (isFoot ? 0.8 : 1.0) * ((flags & ${FOLIAGE}) != 0 ? 0.9 : 1.0);
  vec3 light = lightOn(facing, level) * shade;
  light = mix(light, max(light, vec3(1.08)), min(float(high.y) / 15.0 * 1.4, 1.0));
  vLight = light * vec3(low.x, high.x, low.y) / 255.0;
  vec3 within = mat3(modelMatrix) * vec3(place.x, y, place.z);
  vUv = facing.y != 0.0 ? within.xz : vec2(within.x + within.z, -within.y);
  vLayer = place.w;
}
`;

const FRAGMENT = /* glsl */ `
${SHARED}
${WATER_GLSL}

// Makes squares of a size lighter or darker by chance, for as long as they are over a pixel wide.
float grain(float size, float pixel) {
  vec2 mixed = fract(floor(vUv / size) * vec2(0.1371, 0.2713) + 0.31);
  float chance = fract(dot(mixed, mixed.yx + 31.7) * (mixed.x + mixed.y + 7.3));
  return (chance - 0.5) * (1.0 - smoothstep(0.3, 1.0, pixel / size));
}

void main() {
  vec2 pixel = fwidth(vUv);
  // Water takes its tile's smallest copy, which is its mean.
  vec3 color = texture(tiles, vec3(vUv, round(vLayer)), 8.0 * vMirror).rgb * vLight;
  if (vMirror > 0.0) color = waterSurface(vec4(color, 1.0), vPoint, vMirror, 1.0).rgb;
  else color *= 1.0 + 0.09 * grain(1.0, max(pixel.x, pixel.y)) + 0.06 * grain(4.0, max(pixel.x, pixel.y));
  gl_FragColor = vec4(mix(color, fogColor(vPoint, vSky), fogShare(vPoint, vSky)), 1.0);
}
`;

export function landMaterial({ uniforms }: Atmosphere, tiles: Tiles): THREE.ShaderMaterial {
  return new THREE.ShaderMaterial({
    uniforms: { ...uniforms, tiles: tiles.texture, landFloor: { value: 0 } },
    vertexShader: VERTEX,
    fragmentShader: FRAGMENT,
  });
}
