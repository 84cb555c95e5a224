// The shaders of blocks. Light is worked out for each vertex, since a pixel costs most in software.

import * as THREE from "three";
import { type Atmosphere, ATMOSPHERE_GLSL, EVEN_FACING } from "./atmosphere";
import { SLANTED, UP } from "./mesh/faces";
import { ENCLOSED_BIT, LIGHT_STEPS, LIQUID_BIT, POSITION_STEPS, UV_STEPS } from "./mesh/quads";
import { MAX_ANIMATIONS, type Tiles } from "./tiles";
import { WATER_GLSL } from "./water";

/** The levels of sky, red, green and blue light around a thing that has none of its own, each from 0 to 1. */
export interface Surroundings {
  value: THREE.Vector4;
}

export function openSky(): Surroundings {
  return { value: new THREE.Vector4(1, 0, 0, 0) };
}

/** The uniforms of a node's style, at values that change nothing. */
export function unstyled() {
  return {
    dye: { value: new THREE.Vector3(1, 1, 1) },
    shine: { value: 0 },
    flash: { value: new THREE.Vector4(0, 0, 0, 0) },
    opacity: { value: 1 },
  };
}

export type StyleUniforms = ReturnType<typeof unstyled>;

const BLOCK_SHARED = /* glsl */ `
uniform mediump sampler2DArray tiles;
varying vec3 vTile, vLight, vFog, vPoint;
varying float vSky;
#ifdef TRANSLUCENT
varying float vMirror, vSheets;
#endif
`;

const BLOCK_VERTEX = /* glsl */ `
${ATMOSPHERE_GLSL}
${BLOCK_SHARED}
uniform vec4 surroundings, flash, shifts[${MAX_ANIMATIONS / 4}];
uniform vec3 dye;
uniform float shine;
attribute vec4 place, levels, tint, style;
attribute vec2 tileUv;

void main() {
  ivec3 bits = ivec3(style.xyz);
  int face = bits.x & 7;
  vec3 facing = vec3(equal(ivec3(face >> 1), ivec3(0, 1, 2))) * float(2 * (face & 1) - 1);
  facing = face == ${SLANTED} ? ${EVEN_FACING} : mat3(modelMatrix) * facing;

  vec4 point = modelMatrix * vec4(place.xyz / ${POSITION_STEPS}.0, 1.0);
  // Where a merged face meets smaller ones, rounding leaves pinholes. An eighth of a pixel more closes them.
  ivec3 signs = ivec3(bits.z) >> ivec3(0, 2, 4);
  vec3 outward = vec3((signs & 1) - ((signs >> 1) & 1));
  point.xyz += mat3(modelMatrix) * outward * (0.125 + style.w / 3.0) * pixelSize * distance(point.xyz, cameraPosition);
  gl_Position = projectionMatrix * (viewMatrix * point);

  vec4 level = levels / ${15 * LIGHT_STEPS}.0;
  level = vec4(min(level.x, surroundings.x), max(level.yzw, surroundings.yzw));
  vec3 light = lightOn(facing, level) * (1.0 - 0.17 * tint.a);
  float own = float(bits.x >> 4) / 15.0;
  vLight = mix(light, max(light, vec3(1.08)), clamp(own * 1.4, shine, 1.0)) * tint.rgb / 255.0;
  vLight = mix(vLight * dye, 2.5 * flash.rgb, flash.a);
  vTile = vec3(tileUv / ${UV_STEPS}.0, place.w + shifts[bits.y >> 2][bits.y & 3]);
  vFog = fogColor(point.xyz, level.x);
  vPoint = point.xyz;
  vSky = level.x;
  #ifdef CUTOUT
  // Inside leaves without holes, a face could only show as a seam. A tile's smallest copy has its mean alpha.
  if ((bits.z & ${ENCLOSED_BIT}) != 0 && textureLod(tiles, vTile, 4.0).a > 0.998) gl_Position = vec4(0.0, 0.0, 2.0, 1.0);
  #endif
  #ifdef TRANSLUCENT
  vMirror = (bits.x & ${LIQUID_BIT | 7}) == ${LIQUID_BIT | UP} ? level.x * level.x : 0.0;
  // The top of ice stands in for the water under it too.
  vSheets = (bits.x & ${LIQUID_BIT | 7}) == ${UP} ? 1.0 : 0.0;
  #endif
}
`;

const BLOCK_FRAGMENT = /* glsl */ `
${ATMOSPHERE_GLSL}
${BLOCK_SHARED}
${WATER_GLSL}
uniform float opacity;

void main() {
  vec4 texel = texture(tiles, vTile);
  #ifdef CUTOUT
  if (texel.a < 0.5) discard;
  #endif
  vec4 color = vec4(texel.rgb * vLight, 1.0);

  #ifdef TRANSLUCENT
  color.a = texel.a + vSheets * 0.7 * texel.a * (1.0 - texel.a);
  // Seen whole, a lake would show the grid of its tile.
  if (vMirror > 0.0) color.rgb = mix(color.rgb, textureLod(tiles, vTile, 4.0).rgb * vLight, 0.85);
  if (vMirror > 0.0 && !gl_FrontFacing) color.rgb += 0.3 * shadeLight;
  if (vMirror > 0.0 && gl_FrontFacing) {
    // The bed may be past the edge of the view, where it would show as sky.
    float depth = edgeShare(vPoint + normalize(vPoint - cameraPosition) * 0.25 * fogEnd);
    color = waterSurface(color, vPoint, vMirror, depth);
  }
  #endif

  float fog = fogShare(vPoint, vSky);
  gl_FragColor = vec4(mix(color.rgb, vFog, fog), color.a * opacity);
}
`;

export class Materials {
  constructor(
    private readonly atmosphere: Atmosphere,
    private readonly tiles: Tiles,
  ) {}

  /** For a grid's opaque, cut-out and translucent blocks. An `opacity` under 1 makes a ghost of them. */
  blocks(
    surroundings: Surroundings,
    opacity = 1,
    style: Partial<StyleUniforms> = {},
  ): THREE.ShaderMaterial[] {
    const { texture: tiles, shifts } = this.tiles;
    const uniforms = {
      ...this.atmosphere.uniforms,
      tiles,
      shifts,
      surroundings,
      ...unstyled(),
      opacity: { value: opacity },
      ...style,
    };
    return ["OPAQUE_BLOCKS", "CUTOUT", "TRANSLUCENT"].map(
      (pass) =>
        new THREE.ShaderMaterial({
          uniforms,
          defines: { [pass]: "" },
          vertexShader: BLOCK_VERTEX,
          fragmentShader: BLOCK_FRAGMENT,
          transparent: opacity < 1 || pass === "TRANSLUCENT",
          depthWrite: pass !== "TRANSLUCENT",
          forceSinglePass: true,
          // A ghost wins over the blocks whose faces it shares.
          polygonOffset: opacity < 1,
          polygonOffsetFactor: -1,
          polygonOffsetUnits: -2,
        }),
    );
  }
}
