// A game with every kind of widget, actions, cameras and sounds. It tells a player all that they send it.

import { PNG } from "pngjs";

const MANIFEST = `
format = 1
name = "Shop"
kit = true

[world]
generator = "flat"

[commands.cue]
from = "client"
fields.name = "text"

[commands.heard]
from = "server"
fields.json = "text"
`;

const SCRIPT = `
local GEM = "assets/gem.png"
local widgets, body = {}, nil

local function widget(id, fields, at)
	fields.id = id
	widgets[id] = nodes.spawn({ at = at, always_relevant = true, traits = { ["kit:widget"] = fields } })
end

local function slots(count)
	local all = { { icon = GEM, label = "Gem", count = 12 }, { icon = "", label = "Rope", count = 1 } }
	for at = 3, count do
		all[at] = { icon = "", label = "", count = 0 }
	end
	return all
end

local function tell(player, what)
	room.send(player, "heard", { json = json.encode(what) })
end

game.on("start", function()
	widget("clock", { anchor = "top", text = "Ends in {time}", ends = room.time() + 600, panel = true })
	widget("gems", { text = "<b>12</b>", asset = GEM })
	widget("map", { kind = "image", order = 1, asset = GEM, size = { 32, 32 } })
	widget("health", { kind = "bar", anchor = "bottom_left", value = 75, max = 100, text = "75", color = "#e5484d" })
	widget("ready", { kind = "button", anchor = "bottom_right", text = "Ready" })
	widget("belt", { kind = "grid", anchor = "bottom", slots = slots(4), selected = 1 })
	widget("scores", { kind = "list", anchor = "top_right", rows = { { cells = { "Ada", "3" }, color = "" } } })
	widget("bag", { kind = "grid", anchor = "center", key = "KeyE", label = "Bag", slots = slots(12), columns = 6, panel = true })
	widget("flag", { anchor = "node", text = "Flag", pinned = true }, vec3(0.5, 2.6, -9))
	widget("sign", { anchor = "node", text = "Sign" }, vec3(3, 2.6, -9))
end)

game.on("join", function(player)
	player:set("kit:controls", {
		builds = false,
		actions = {
			{ name = "fire", key = "Mouse0", label = "Fire", icon = "", repeats = true },
			{ name = "reload", key = "KeyQ", label = "Reload", icon = "", repeats = false },
		},
	})
end)

game.on("allow_use", function(player, use)
	tell(player, { used = use.block })
end)

game.command("kit:action", function(player, it)
	tell(player, { name = it.name, phase = it.phase, aim = { it.aim.x, it.aim.y, it.aim.z } })
end)

game.command("kit:press", function(player, it)
	local onto = it.onto and it.onto:get("kit:widget", "id")
	tell(player, { widget = it.widget:get("kit:widget", "id"), slot = it.slot, onto = onto, onto_slot = it.onto_slot })
end)

game.on("tick", function()
	local player = body and body:children()[1]
	if player then
		body:walk(player:last_command())
	end
end)

local cues = {}

function cues.hurt(player)
	widgets.health:set("kit:widget", "value", 20)
	widgets.scores:destroy()
	room.send(player, "kit:flash", { is_screen = true, color = "#ff0000", seconds = 10 })
	room.send(player, "kit:shake", { strength = 1, seconds = 10 })
end

for _, rig in { "third", "top" } do
	cues[rig] = function(player)
		player:set("kit:camera", { rig = rig, distance = 6 })
	end
end

function cues.turn(player)
	player:teleport(vec3(0.5, 1, 0.5), 2)
end

function cues.possess(player)
	body = nodes.spawn({ name = "body", at = vec3(6.5, 1, 0.5), traits = { walker = { height = 1 } } })
	player:teleport(body:position(), 0)
	player:attach(body)
	player:set("kit:camera", { rig = "first", target = body, fov = 90 })
end

function cues.watch(player)
	local post = nodes.spawn({ at = vec3(0, 5, 8), rotation = quat(vec3(1, 0, 0), -0.5) })
	player:set("kit:camera", { rig = "fixed", target = post })
end

function cues.noise(player)
	local at = player:position()
	nodes.spawn({ at = at + vec3(4, 0, 0), traits = { ["kit:sound"] = { asset = "assets/hum.wav" } } })
	local cave = { fog = "#ff0000", fog_distance = 4, ambience = "assets/wind.wav", echo = 0.5, size = vec3(40, 40, 40) }
	nodes.spawn({ at = at, traits = { ["kit:volume"] = cave } })
	room.send(player, "kit:play", { asset = "assets/missing.wav" })
	room.send(player, "kit:play", { asset = "assets/bang.wav", at = at - vec3(4, 0, 0) })
end

game.command("cue", function(player, cue)
	cues[cue.name](player)
end)
`;

export const SHOP_GAME = {
  "game.toml": MANIFEST,
  "scripts/main.luau": SCRIPT,
  "assets/gem.png": gem(),
  "assets/hum.wav": tone(110),
  "assets/wind.wav": tone(220),
  "assets/bang.wav": tone(330),
  "assets/sounds/grass.step.1.wav": tone(440),
  "assets/sounds/stone.place.wav": tone(550),
  "assets/sounds/stone.dig.wav": tone(660),
};

function gem(): Uint8Array {
  const image = new PNG({ width: 16, height: 16 });
  for (let at = 0; at < 256; at++) {
    const [x, y] = [(at % 16) - 7.5, Math.floor(at / 16) - 7.5];
    image.data.set([60, x < y ? 170 : 230, 255, Math.abs(x) + Math.abs(y) <= 8 ? 255 : 0], 4 * at);
  }
  return PNG.sync.write(image);
}

/** Four seconds of a note, which is long enough for a slow test to find it playing. */
function tone(hertz: number): Uint8Array {
  const [rate, length] = [8000, 32_000];
  const file = Buffer.alloc(44 + length);
  file.write("RIFF....WAVEfmt ");
  file.write("data", 36);
  // PCM with one channel, and then one byte of 8 bits for each sample.
  const words = { 4: 36 + length, 16: 16, 20: 0x1_0001, 24: rate, 28: rate, 32: 0x8_0001, 40: length };
  for (const [at, word] of Object.entries(words)) file.writeUInt32LE(word, Number(at));
  for (let at = 0; at < length; at++) file[44 + at] = 128 + 60 * Math.sin((2 * Math.PI * hertz * at) / rate);
  return file;
}
