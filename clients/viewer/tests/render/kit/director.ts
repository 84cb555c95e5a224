// A game that does as its player says, so that a test can set any scene.

import type { Page } from "playwright-core";
import type { Vec3 } from "worldd-client";
import { frames } from "../../support";

const MANIFEST = `
format = 1
name = "Scenes"
kit = true

[world]
generator = "flat"

[commands.direct]
from = "client"
max_bytes = 65536
fields.steps = { type = "text", max = 60000 }

[commands.done]
from = "server"
`;

const SCRIPT = `
game.command("direct", function(player, value)
  local function find(name)
    return if name == "me" then player else nodes.find(name)
  end
  local function read(value, key)
    if key == "node" or key == "parent" then return find(value) end
    if value == "now" then return room.time() end
    if type(value) ~= "table" then return value end
    if #value == 3 then return vec3(value[1], value[2], value[3]) end
    for name, each in value do value[name] = read(each, name) end
    return value
  end
  for _, text in json.decode(value.steps) do
    local step = read(text)
    if step.spawn then
      step.spawn.tags = { "directed" }
      nodes.spawn(step.spawn)
    end
    if step.set then for trait, fields in step.set do step.node:set(trait, fields) end end
    if step.remove then step.node:remove(step.remove) end
    if step.walk then step.node:walk(step.walk) end
    if step.environment then room.set_environment(step.environment) end
    if step.send then room.send("all", step.send, step.value) end
    if step.clear then
      for _, node in nodes.tagged("directed") do
        if node:exists() then node:destroy() end
      end
    end
  end
  room.send("all", "done")
end)
`;

export const GAME = { "game.toml": MANIFEST, "scripts/main.luau": SCRIPT };

type Traits = Record<string, object>;

/** Nodes go by their names, and the player's by `me`. A moment may be `now`. */
export type Step =
  | { spawn: { name?: string; at?: Vec3; parent?: string; traits: Traits } }
  | { node: string; set?: Traits; remove?: string; walk?: object }
  | { send: string; value: object }
  | { environment: object }
  | { clear: true };

/** Has the game take some steps, and waits until the page has drawn what came of them, with its assets. */
export async function direct(page: Page, ...steps: Step[]): Promise<void> {
  await page.evaluate(async (steps) => {
    const { client } = window.worldd!;
    const stops: (() => void)[] = [];
    await new Promise<void>((resolve, reject) => {
      stops.push(
        client.on("command", ({ name }) => name === "done" && resolve()),
        client.on("fault", ({ fault }) => fault && reject(new Error(fault.message))),
        client.on("refused", ({ refusal }) => reject(refusal)),
      );
      client.send("direct", { steps });
    }).finally(() => stops.forEach((stop) => stop()));
  }, JSON.stringify(steps));
  await frames(page);
  await page.waitForFunction(() => window.worldd!.stage.stats.isSettled);
}
