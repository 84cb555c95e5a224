export type { GhostChunk } from "./ghosts";
export type { NodePick } from "./nodes/cast";
export { type Outlined, Stage, type StageStats } from "./stage";
export { startWorkers } from "./workers";
