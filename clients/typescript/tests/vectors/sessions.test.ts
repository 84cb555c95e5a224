import { test } from "vitest";
import type { Chunk, HorizonPatch } from "../../src/index.js";
import type { Node } from "../../src/mirror/node.js";
import { HIDINGS, MODES } from "../../src/wire/definitions.js";
import { MemoryCache } from "../support/memory.js";
import { Stage } from "../support/stage.js";
import {
  CHANNELS,
  expectError,
  expectSame,
  mapValues,
  named,
  sessions,
  summary,
  unhex,
} from "../support/vectors.js";

function patchJson({ level, x, z, ids, heights }: HorizonPatch) {
  const fourfold = (spots: Uint32Array) => summary(new Uint32Array(4096).map((_, at) => spots[at % 1024]!));
  return [[level, x, z].join(), [ids, ids.map((id, at) => id && heights[at]! + 2048)].map(fourfold)];
}

function byPosition(chunks: Iterable<Chunk>, part = (chunk: Chunk): unknown => summary(chunk.ids)) {
  return Object.fromEntries(
    [...chunks].map((it) => [it.position.join(), part(it)]).filter(([, part]) => part),
  );
}

function nodeJson(node: Node) {
  const { name, tags, isOurs, parent, carrier, localTransform, transform, traits } = node;
  return {
    ...{ name, tags, owned: isOurs, parent: parent?.id, carrier: carrier?.id, traits },
    ...{ transform: localTransform, position: transform.position },
    blocks: node.structure && { whole: node.hasBlocks, chunks: byPosition(node.chunks()) },
  };
}

test.each(named(sessions()))("%s", (_, { steps }) => {
  const stage = new Stage({ cache: new MemoryCache() });
  const { world, session } = stage;
  const commands: unknown[] = [];
  session.events.on("command", (command) => commands.push(command));
  const parts: Record<string, () => unknown> = {
    keys: () => world.keys,
    definitions: () =>
      world.definitions.map(({ mode, hiding, quads, color }) => {
        return { mode: MODES.indexOf(mode), hiding: HIDINGS.indexOf(hiding), quads: quads.length, color };
      }),
    view: ({ view } = world) => view && { center: view.center, radius: view.radius, missing: view.missing },
    chunks: () => byPosition(world.chunks()),
    light: () => byPosition(world.chunks(), ({ light }) => light?.map(summary)),
    patches: () => Object.fromEntries([...world.patches()].map(patchJson)),
    player: () => session.mirror.ownTransform.position,
    commands: () => commands,
    nodes: () => mapValues(Object.fromEntries(world.nodes), nodeJson),
  };
  for (const { channel, frame, error, expect } of steps) {
    const give = () => stage.give(CHANNELS.indexOf(channel), unhex(frame));
    if (expect)
      expectSame(
        mapValues(expect, (_, part) => parts[part]!()),
        expect,
      );
    else if (error) expectError(give);
    else give();
  }
});
