local actors = require("@kit/actors")
local controls = require("@kit/controls")
local fighters = require("@kit/fighters")
local health = require("@kit/health")
local hud = require("@kit/hud")
local match = require("@kit/match")
local show = require("@kit/show")
local waves = require("@kit/classes/waves")
require("@kit/classes")
require("./heroes")
require("./monsters")

match.rules({
	level = "graveyard",
	teams = { { name = "Defenders" } },
	-- A room's options may change this, as in `worldd rooms create match --options '{"min_players": 0}'`.
	min_players = room.options.min_players or 1,
	phases = { { name = "get_ready", seconds = 8 }, { name = "defend_the_crystal" } },
	last_standing = true,
	mob_score = 10,
	respawn_delay = 8,
	shield = 2,
})
controls.forbid_building()
fighters.fill(3, "companion")

actors.class("crystal", {
	help = "What the monsters come for.",
	args = { health = { type = "number", default = 600, min = 1 } },
	tree = { traits = {
		body = { shape = { type = "box", size = vec3(0.8, 1.6, 0.8) } },
		["kit:model"] = { asset = "assets/models/crystal.glb", offset = vec3(0, -0.7, 0) },
		["kit:style"] = { glow = 0.8 },
		["kit:motion"] = { spin = vec3(0, 1, 0), bob = 0.08 },
	} },
	construct = function(crystal: Node, args: any)
		crystal:set_team(1)
		health.give(crystal, args.health)
	end,
	messages = { died = function(crystal: Node)
		show.burst(crystal:position(), 200, { color = "#9ff0ff", scatter = 9, gravity = 12, seconds = 2, glows = true })
		actors.destroy(crystal)
		match.finish(nil, "the crystal broke")
	end },
})

health.on("changed", function(node: Node)
	local held, is_crystal = node:get("kit:health"), actors.is_a(node, "crystal")
	if is_crystal then
		hud.show("all", "crystal", { kind = "bar", anchor = "top", order = 2, size = { 260, 18 }, text = "Crystal", color = "#4fc3e8", value = held.points, max = held.max })
	elseif node:team() == 2 then
		local bar = { kind = "bar", size = { 44, 6 }, color = "#e5484d", value = held.points, max = held.max, hidden = held.points == 0 }
		bar.over, bar.height = node, node:get("walker", "height") + 0.3
		hud.show("all", `life:{node:id()}`, bar)
	end
end)
health.on("damaged", function(node: Node)
	show.sound(`assets/sounds/{if node:team() == 2 then "hit" elseif health.is_alive(node) then "hurt" else "down"}.wav`, node)
end)

match.on("phase", function(phase: string)
	for _, spawner in if phase == "defend_the_crystal" then actors.of_class("wave_spawner") else {} do
		actors.send(spawner, "activate")
	end
end)
waves.on("wave", function(spawner: Node, wave: number)
	local text = `Wave {wave} of {actors.args(spawner).waves}`
	hud.announce("all", text, "#ffb454")
	hud.show("all", "wave", { anchor = "top_left", panel = true, text = text, color = "#ffb454" })
	show.sound("assets/sounds/horn.wav")
end)
waves.on("finished", function()
	match.finish(1, "dawn")
end)
match.on("waiting", function()
	hud.hide("all", "wave")
end)
match.on("end", function(winner: number?)
	room.set_environment({ time = if winner then 7 else 0 })
	show.sound(`assets/sounds/{if winner then "win" else "lose"}.wav`)
end)
