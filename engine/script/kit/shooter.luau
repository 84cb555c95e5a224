-- A whole shooter from one table: a match, a gun for everyone, the HUD, and bots.

local arguments = require("./arguments")
local avatars = require("./avatars")
local controls = require("./controls")
local fighters = require("./fighters")
local health = require("./health")
local match = require("./match")
local match_rules = require("./match_rules")
local show = require("./show")
local weapons = require("./weapons")
require("./classes")
require("./match_hud")

local shooter = {}

--- `gun` is as `weapons.define` takes it, and `model` is how it looks. `contestants` is the number that bots fill up to.
export type Setup = {
	rules: match_rules.Rules,
	gun: { [string]: any }?,
	model: string?,
	contestants: number?,
	bot: { [string]: any }?,
	breakable: { [string]: number }?,
	sounds: { hit: string?, hurt: string?, down: string?, start: string?, finish: string? }?,
}

local SETUP = {
	rules = "table",
	gun = { type = "table", default = {} },
	model = "asset?",
	contestants = { type = "int", default = 0 },
	bot = { type = "table", default = {} },
	breakable = { type = "table", default = {} },
	sounds = { type = "record", default = {}, fields = { hit = "asset?", hurt = "asset?", down = "asset?", start = "asset?", finish = "asset?" } },
}

--- At the top level. The gun is the ability `fire`, on the left mouse button.
function shooter.setup(given: Setup)
	local setup = arguments.read(SETUP, given, "the shooter")
	local gun, bot, sounds = table.clone(setup.gun), table.clone(setup.bot), setup.sounds
	gun.innate, bot.weapon = true, bot.weapon or "fire"
	match.rules(setup.rules)
	weapons.define("fire", gun)
	weapons.breakable(setup.breakable)
	controls.forbid_building()
	controls.action("fire", { key = "Mouse0", label = "Fire", repeats = true, ability = "fire" })
	fighters.fill(setup.contestants, "fighter", bot)

	match.on("spawn", function(node: Node)
		if not node:has("kit:avatar") then
			avatars.wear(node)
		end
		node:set("kit:avatar", "pose", "aiming")
		node:set("kit:style", "shadow", 0.5)
		show.hold(node, "hand_right", setup.model)
	end)
	match.on("round", function()
		weapons.mend()
		show.sound(sounds.start)
	end)
	match.on("end", function()
		show.sound(sounds.finish)
	end)
	health.on("damaged", function(node: Node, hit: health.Hit)
		show.sound(if health.is_alive(node) then sounds.hurt else sounds.down, node)
		if hit.instigator and hit.instigator ~= node and hit.instigator:exists() and hit.instigator:player_id() then
			show.sound(sounds.hit, nil, { to = hit.instigator })
		end
	end)
end

return shooter
