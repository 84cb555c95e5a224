// The surface of water, which is the same near by and on the horizon.

import { PERIOD_SECONDS } from "./atmosphere";

/** It follows the atmosphere's code. */
export const WATER_GLSL = /* glsl */ `
// Adds waves, the sky and the sun to a colour. At a depth of 1, nothing shows through.
vec4 waterSurface(vec4 color, vec3 point, float shine, float depth) {
  // Whole numbers of waves fit in 64 blocks and in the clock's period, so neither a new origin nor a new period shows.
  vec4 phases = (point.x * vec4(13, -7, 23, 5) + point.z * vec4(6, 17, -11, -29)) * ${(2 * Math.PI) / 64};
  // Each wave bends another, which breaks up their rows.
  phases += 1.6 * sin(phases.yzwx);
  vec4 waves = sin(phases + seconds * vec4(230, 290, 370, 410) * ${(2 * Math.PI) / PERIOD_SECONDS});
  vec3 sight = point - cameraPosition;
  float far = length(sight);
  vec2 slope = vec2(dot(waves, vec4(1, -0.5, 0.8, 0.2)), dot(waves, vec4(0.5, 1, -0.4, -0.8))) / (26.0 + 0.6 * far);
  // Waves of less than a few pixels would only shimmer.
  slope *= 1.0 - smoothstep(150.0, 400.0, far);
  vec3 bounce = reflect(sight / far, normalize(vec3(slope.x, 1.0, slope.y)));
  float grazing = 1.0 - abs(bounce.y);
  float mirror = shine * (0.06 + 0.74 * grazing * grazing * grazing);
  float glint = shine * pow(max(dot(bounce, toLight), 0.0), 180.0);
  color = mix(color * vec4(1.0, 1.0, 1.0, 0.88), vec4(0.8 * color.rgb, 1.0), depth);
  return mix(color, vec4(skyColor(bounce), 1.0), mirror) + vec4(sunLight * 1.6, 0.5) * glint;
}
`;
