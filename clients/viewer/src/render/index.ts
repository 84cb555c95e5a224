import { startWorkers } from "./workers";

export type { GhostChunk } from "./ghosts";
export type { NodePick } from "./nodes/cast";
export type { Props } from "./props";
export { type Outlined, Stage, type StageStats } from "./stage";

// They start as the page loads, so that they are ready by the time that it has connected.
startWorkers();
