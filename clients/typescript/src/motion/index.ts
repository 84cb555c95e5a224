/**
 * The walking controller, rays through blocks, prediction and the clock, as `docs/prediction.md` specifies them.
 * This folder never knows the mirror or the connection, and is told the time.
 */

export { type BlockShape, type ShapeDefinition, Shapes } from "./block-shape.js";
export { Clock } from "./clock.js";
export { type Collider, colliderOf } from "./collider.js";
export { COMMAND_RATE, type WalkCommand, isIdle, packCommand, toward, unpackCommand } from "./command.js";
export { MAX_ERROR, errorLeft } from "./pose.js";
export { Predictor, type Scene, isLater } from "./predictor.js";
export { type BlockHit, castRay } from "./ray.js";
export { DEFAULT_SETTINGS, type WalkSettings, heightOf, settingsFrom } from "./settings.js";
export { type Form, NO_SOLIDS, type Solid, type Solids } from "./solid.js";
export { type Body, type Footing, type Place, type Stance, WalkState } from "./state.js";
export { takeState } from "./state-bytes.js";
export { type BlockSource, type Terrain, WORLD_BORDER } from "./terrain.js";
export type { Box, Quat, Vec3 } from "./vector.js";
export { step } from "./walk/step.js";
