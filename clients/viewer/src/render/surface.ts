// The shader of all that is drawn of a node but its blocks. It has the world's light and fog, and the node's style.

import * as THREE from "three";
import { ATMOSPHERE_GLSL, type Atmosphere, EVEN_FACING } from "./atmosphere";

/** How one mesh looks. Colours are as the screen shows them, in pictures too. */
export interface Finish {
  map?: THREE.Texture;
  /** Multiplies the light that its vertices give off. */
  emissiveMap?: THREE.Texture;
  /** Pixels with less alpha are holes. */
  cutoff?: number;
  blends?: boolean;
  isDoubleSided?: boolean;
  /** `even` is the same from all sides, for what turns to the camera. */
  lighting?: "even" | "none";
  /** Whether its vertices have a `color`, and a `trim`: the light that they give off, and whether they take a tint. */
  vertices?: "colored" | "trimmed";
  /** Whether it takes the colour that the viewer picks for its node, unless that has a tint. */
  isPlain?: boolean;
  /** Whether it has no inside, and may lie on a face of a block. */
  isFlat?: boolean;
  /** Whether it shows one frame of its map. */
  isFramed?: boolean;
  hasNoOutline?: boolean;
  throughWalls?: boolean;
}

type Uniforms = Record<string, THREE.IUniform>;

const SHARED = /* glsl */ `
${ATMOSPHERE_GLSL}
uniform vec4 surroundings, paint, flash, outline;
varying vec4 vColor;
varying vec3 vLight, vBackLight, vEmitted, vFog, vPoint;
varying vec2 vUv;
`;

const VERTEX = /* glsl */ `
${SHARED}
#include <morphtarget_pars_vertex>
#include <skinning_pars_vertex>
uniform vec3 dye;
uniform vec2 shift;
uniform float shine;
#ifdef COLORED
attribute vec4 color;
#endif
#ifdef TRIMMED
attribute vec4 trim;
#endif

vec3 lightFrom(vec3 facing) {
  #if defined(UNLIT)
  return vec3(1.0);
  #elif defined(EVEN)
  facing = ${EVEN_FACING};
  #endif
  // What shines keeps a trace of its form.
  return mix(lightOn(facing, surroundings), vec3(1.04 + 0.06 * facing.y), shine);
}

void main() {
  vec3 transformed = position, objectNormal = normal;
  #include <morphtarget_vertex>
  #include <skinbase_vertex>
  #include <skinnormal_vertex>
  #include <skinning_vertex>
  vPoint = (modelMatrix * vec4(transformed, 1.0)).xyz;
  vec4 seen = modelViewMatrix * vec4(transformed, 1.0);
  #ifdef OUTLINE
  seen.xy -= shift * max(0.003, 1.2 * pixelSize) * seen.z;
  seen.xyz *= 1.004;
  #endif
  gl_Position = projectionMatrix * seen;

  vec4 own = vec4(0.0, 0.0, 0.0, 1.0);
  vColor = paint;
  #ifdef COLORED
  vColor *= color;
  #endif
  #ifdef TRIMMED
  own = trim;
  #endif
  vec3 tint = mix(vec3(1.0), dye, own.a);
  vColor.rgb *= tint;
  vEmitted = own.rgb * tint;
  vec3 facing = normalize((normalMatrix * objectNormal) * mat3(viewMatrix));
  vLight = lightFrom(facing);
  #ifdef DOUBLE_SIDED
  vBackLight = lightFrom(-facing);
  #endif
  vFog = fogColor(vPoint, surroundings.x);
  vUv = uv;
}
`;

const FRAGMENT = /* glsl */ `
${SHARED}
uniform sampler2D map, emissiveMap;
uniform vec4 frame;
uniform float opacity, cutoff;

void main() {
  vec4 color = vColor;
  vec3 light = vLight, emitted = vEmitted;
  vec2 spot = vUv;
  #ifdef FRAMED
  // Smooth edges are sampled from outside the triangle, where the next frame is.
  spot = frame.xy + clamp(spot, 0.001, 0.999) * frame.zw;
  #endif
  #ifdef MAP
  color *= texture(map, spot);
  #endif
  #ifdef EMISSIVE_MAP
  emitted *= texture(emissiveMap, spot).rgb;
  #endif
  #ifdef CUTOUT
  if (color.a < cutoff) discard;
  #endif
  #ifdef DOUBLE_SIDED
  if (!gl_FrontFacing) light = vBackLight;
  #endif
  #ifndef BLENDS
  color.a = 1.0;
  #endif

  color.rgb = mix(min(color.rgb * light + emitted, 1.0), flash.rgb, flash.a);
  #ifdef OUTLINE
  color = outline;
  #endif
  #ifndef THROUGH_WALLS
  color.rgb = mix(color.rgb, vFog, fogShare(vPoint, surroundings.x));
  #endif
  gl_FragColor = vec4(color.rgb, color.a * opacity);
}
`;

export class Surfaces {
  /** The first material of each program. three.js would drop that with its last user, and stall on the next bullet. */
  private readonly keepers = new Map<string, THREE.Material>();
  private readonly kept = new Set<THREE.Material>();

  constructor(private readonly atmosphere: Atmosphere) {}

  /** With a `shift`, it draws the mesh's shape in the outline's colour, a little to that side on the screen. */
  make(finish: Finish, uniforms: Uniforms, shift?: THREE.Vector2): THREE.ShaderMaterial {
    const { map, emissiveMap, cutoff, lighting, vertices, isFlat = false } = finish;
    const flags = {
      MAP: map,
      EMISSIVE_MAP: emissiveMap,
      CUTOUT: cutoff,
      BLENDS: finish.blends,
      EVEN: lighting === "even",
      UNLIT: lighting === "none",
      COLORED: vertices,
      TRIMMED: vertices === "trimmed",
      FRAMED: finish.isFramed,
      THROUGH_WALLS: finish.throughWalls,
      OUTLINE: shift,
    };
    const ownSide = finish.isDoubleSided ? THREE.DoubleSide : THREE.FrontSide;
    const material = new THREE.ShaderMaterial({
      uniforms: {
        ...this.atmosphere.uniforms,
        ...uniforms,
        map: { value: map },
        emissiveMap: { value: emissiveMap },
        cutoff: { value: cutoff ?? 0 },
        shift: { value: shift ?? new THREE.Vector2() },
      },
      defines: Object.fromEntries(
        Object.entries(flags).flatMap(([name, isOn]) => (isOn ? [[name, ""]] : [])),
      ),
      vertexShader: VERTEX,
      fragmentShader: FRAGMENT,
      // An outline must stay behind its mesh: as the far side of a solid, or by the slope of what is flat.
      side: shift && !isFlat ? THREE.BackSide : ownSide,
      // A face that shows from both sides may lie on a block, and must win over that.
      polygonOffset: shift ? isFlat : isFlat || ownSide === THREE.DoubleSide,
      polygonOffsetFactor: shift ? 10 : -1,
      polygonOffsetUnits: shift ? 0 : -4,
      depthTest: !finish.throughWalls,
      forceSinglePass: true,
    });
    material.onBeforeCompile = ({ defines, skinning, morphTargetsCount, opaque }) => {
      const key = JSON.stringify([defines, skinning, morphTargetsCount, opaque, material.side]);
      if (this.keepers.has(key)) return;
      this.keepers.set(key, material);
      this.kept.add(material);
    };
    return material;
  }

  release(material: THREE.ShaderMaterial): void {
    if (!this.kept.has(material)) return material.dispose();
    for (const name of ["map", "emissiveMap"]) material.uniforms[name]!.value = undefined;
  }

  dispose(): void {
    for (const material of this.kept) material.dispose();
  }
}
