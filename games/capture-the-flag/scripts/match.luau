local actors = require("@kit/actors")
local avatars = require("@kit/avatars")
local controls = require("@kit/controls")
local match_hud = require("@kit/match_hud")
local shooter = require("@kit/shooter")
local weapons = require("@kit/weapons")

local function sound(name: string): string
	return `assets/sounds/{name}.wav`
end

actors.class("grenade", {
	extends = "projectile",
	life = 1.6,
	defaults = { model = "assets/models/grenade.vox", speed = 17, gravity = 20, bounce = 0.4, radius = 3.5, damage = 110, push = 7, sound = sound("blast") },
})
weapons.define("grenade", { kind = "throw", projectile = "grenade", cooldown = 6, innate = true, sound = sound("throw") })
controls.action("grenade", { key = "KeyG", label = "Grenade", icon = "assets/icons/grenade.png", ability = "grenade" })
match_hud.ability("grenade", "G", "assets/icons/grenade.png")

local offered = {}
for place, name in { "soldier", "scout", "robot" } do
	offered[place] = { name = name, model = `assets/avatars/{name}.glb`, icon = `assets/avatars/{name}.png` }
end
avatars.offer(offered)

require("./flags")
require("./bots")

shooter.setup({
	-- A room's options may change these, as in `worldd rooms create match --options '{"min_players": 0}'`.
	rules = {
		level = "arena",
		teams = { { name = "Red", color = "#ff6b5e" }, { name = "Blue", color = "#5eb0ff" } },
		min_players = room.options.min_players or 1,
		score_to_win = room.options.captures or 3,
		time_limit = 300,
		on_tie = "sudden_death",
		kill_score = 0,
		respawn_delay = 5,
		shield = 1.5,
	},
	gun = { damage = 18, cooldown = 0.2, spread = 1.5, sound = sound("shot") },
	model = "assets/models/blaster.glb",
	contestants = 8,
	bot = { tree = "raider", spread = 12, reach = 24, sight = 26 },
	breakable = { sandbag = 70, crate = 35 },
	sounds = { hit = sound("hit"), hurt = sound("hurt"), down = sound("down"), start = sound("start"), finish = sound("win") },
})
