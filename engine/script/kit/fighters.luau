-- Mobs that fight: the class `fighter`, the leaves of its tree, and bots that fill a match.

local abilities = require("./abilities")
local actors = require("./actors")
local ai = require("./ai")
require("./classes/places")
local arguments = require("./arguments")
local avatars = require("./avatars")
local contestants = require("./contestants")
local health = require("./health")
local match = require("./match")
local senses = require("./senses")
local trees = require("./trees")
local weapons = require("./weapons")

local fighters = {}

type Memory = trees.Memory

local SHOOTING_REACH = 5

local NAMES = { "Ash", "Bolt", "Cinder", "Dash", "Echo", "Flint", "Gale", "Haze", "Iris", "Jet", "Kite", "Lark", "Moss", "Nova", "Onyx", "Pike" }

--- Keeps the enemy that it sees in `memory.enemy`, and where it last saw or heard one in `memory.lead`. It always succeeds.
function fighters.look(node: Node, memory: Memory)
	local enemy = memory.enemy
	if not (health.is_alive(enemy) and senses.sees(node, enemy)) then
		memory.lead = if health.is_alive(enemy) then enemy:position() else memory.lead
		enemy = senses.nearest_enemy(node)
		-- It takes a thought to bring a weapon round.
		memory.is_ready = false
	else
		memory.is_ready = true
	end
	memory.enemy, memory.lead = enemy, if enemy then nil else senses.take_noise(node) or memory.lead
	ai.focus(node, enemy)
end

--- Uses its weapon on that enemy, if they are within its reach. It always succeeds.
function fighters.attack(node: Node, memory: Memory)
	local args = actors.args(node)
	if memory.enemy and memory.is_ready and args.weapon and node:position():distance(memory.enemy:position()) <= args.reach then
		abilities.use(node, args.weapon, weapons.scatter(ai.direction(node), args.spread))
	end
end

--- Closes in on that enemy, and once it is near enough to shoot, steps from side to side. It fails if there is none.
function fighters.chase(node: Node, memory: Memory): trees.Status
	local enemy, reach = memory.enemy, actors.args(node).reach
	local apart = enemy and enemy:exists() and enemy:position() - node:position()
	if not apart or reach < SHOOTING_REACH or apart:length() > reach * 0.7 then
		memory.footing = nil
		return apart and ai.move_to(node, enemy, { within = reach * 0.6 }) ~= false and "running" or false
	end
	if not memory.footing or ai.move_to(node, memory.footing, { within = 1 }) ~= "running" then
		memory.footing = node:position() + vec3(apart.z, 0, -apart.x):unit() * (math.random() * 8 - 4)
	end
	return "running"
end

--- Goes to its lead. It fails if there is none.
function fighters.investigate(node: Node, memory: Memory): trees.Status
	if memory.lead and ai.move_to(node, memory.lead, { within = 2 }) ~= "running" then
		memory.lead = nil
	end
	return memory.lead ~= nil and "running"
end

--- Goes from one target point or player start to another, at random. It fails if the room has none.
function fighters.roam(node: Node, memory: Memory): trees.Status
	if not memory.place then
		local places = actors.of_class("target_point")
		memory.place = if #places > 0 then places[math.random(#places)] else nil
	end
	if not memory.place then
		return false
	elseif ai.move_to(node, memory.place:position(), { within = 2 }) ~= "running" then
		memory.place = nil
	end
	return "running"
end

trees.define("fighter", trees.parallel(fighters.look, fighters.attack, trees.selector(fighters.chase, fighters.investigate, fighters.roam)))

actors.class("fighter", {
	help = "A mob that looks for enemies and fights them.",
	args = {
		health = { type = "number", default = 100, min = 1e-9 },
		speed = { type = "number", default = 4.5, min = 0, max = 70 },
		height = { type = "number", default = 1.8, min = 0.25, max = 8 },
		team = { type = "int", optional = true, min = 0 },
		weapon = "ability?",
		reach = { type = "number", default = 20, min = 0, max = 512, help = "How near it must be to use its weapon." },
		spread = { type = "number", default = 8, min = 0, max = 180, help = "How badly it aims, in degrees." },
		sight = { type = "number", default = 32, min = 0, max = 512 },
		cone = { type = "number", default = 160, min = 0, max = 360 },
		tree = { type = "tree", default = "fighter" },
		model = "asset?",
	},
	tree = function(args: any): any
		local width = math.min(args.height / 3, 0.95)
		local walker = { walk_speed = args.speed, sprint_speed = args.speed * 1.3, width = width, height = args.height, eye_height = args.height * 0.9 }
		return {
			traits = {
				walker = walker,
				["kit:health"] = { points = args.health, max = args.health },
				["kit:senses"] = { range = args.sight, cone = args.cone },
				["kit:avatar"] = { asset = args.model },
				["kit:style"] = { shadow = width * 0.8 },
			},
		}
	end,
	construct = function(node: Node, args: any)
		node:set_team(args.team or node:team())
		if args.weapon then
			abilities.grant(node, args.weapon)
		end
	end,
	begin = function(node: Node, args: any)
		if not node:has("kit:brain") then
			trees.start(node, args.tree)
		end
	end,
	timers = {
		["kit:decay"] = function(node: Node)
			actors.destroy(node, "died")
		end,
	},
	messages = {
		damaged = function(node: Node, _: any, attacker: Node?)
			if attacker and attacker ~= node then
				node:set("kit:senses", "heard", attacker:position())
			end
		end,
		died = function(node: Node)
			if node:has("kit:avatar") then
				node:set("kit:avatar", "pose", "down")
			end
			if not contestants.has(node) then
				node:set("kit:style", { opacity = 0, fade = 1.5 })
				timers.after(1.5, "kit:decay", node)
			end
		end,
	},
})

--- At the top level: has bots of a class make a match up to so many contestants, and give way as players come.
function fighters.fill(count: number, class: string?, args: { [string]: any }?)
	local wanted = arguments.check({ type = "int", min = 0, max = 256 }, count, "the contestants")
	local name = arguments.check("class", class or "fighter", "")
	game.timer("kit:fill", function()
		-- Where latecomers watch, a bot keeps its place until the round is over.
		if match.is_live() and (match.settings().late_join ~= "play" or not match.settings().respawns) then
			return
		end
		local mobs = nodes.tagged("kit:bot")
		local seats = if match.state().state == "waiting" then 0 else math.max(0, wanted - (#contestants.all() - #mobs))
		if #mobs > seats then
			local spare, sizes = mobs[#mobs], {}
			for _, node in contestants.all() do
				sizes[node:team() or 0] = (sizes[node:team() or 0] or 0) + 1
			end
			for _, mob in mobs do
				spare = if sizes[mob:team() or 0] >= sizes[spare:team() or 0] then mob else spare
			end
			actors.destroy(spare, "replaced")
		elseif #mobs < seats then
			local number = 1
			local function called(): string
				return `{NAMES[(number - 1) % #NAMES + 1]}{if number > #NAMES then ` {number}` else ""} (bot)`
			end
			while nodes.find(called()) do
				number += 1
			end
			local bot = actors.spawn(name, { name = called(), args = args, tags = { "kit:bot" }, at = room.spawn_point() })
			if not actors.args(bot).model then
				avatars.wear(bot)
			end
			match.enter(bot)
		end
		-- One a tick.
		if #mobs ~= seats then
			timers.after(0, "kit:fill")
		end
	end)
	local function soon()
		timers.after(0, "kit:fill")
	end
	game.on("join", soon)
	game.on("leave", soon)
	match.on("waiting", soon)
	match.on("start", soon)
	match.on("round_end", soon)
	game.on("reload", soon)
end

match.on("spawn", function(node: Node)
	if node:has("kit:brain") then
		ai.stop(node)
		trees.start(node, node:get("kit:brain", "tree"))
	end
end)

return fighters
