import { test } from "vitest";
import type { Chunk, ChunkIds, LightChannel } from "../../src/index.js";
import type { Node } from "../../src/mirror/node.js";
import { CELLS, valueAt } from "../../src/wire/chunk.js";
import { HIDINGS, MODES } from "../../src/wire/definitions.js";
import { Stage } from "../support/stage.js";
import { CHANNELS, expectError, expectSame, mapValues, named, sessions, unhex } from "../support/vectors.js";

function summary(cells: ChunkIds | LightChannel): number[] {
  let digest = 0;
  for (let index = 0; index < CELLS; index++) digest = (digest * 31 + valueAt(cells, index)) % 1_000_000_007;
  return [...[0, 1, 16, 256, 4095].map((index) => valueAt(cells, index)), digest];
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
  const stage = new Stage();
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
