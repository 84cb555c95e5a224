-- Volumes that act on those who come into them.

local actors = require("../actors")
local health = require("../health")
local looks = require("./looks")
local places = require("./places")
local show = require("../show")
local signals = require("../signals")

local triggers = {}

--- Hears `"enter"` and `"exit"` with a trigger and a node that it lets by, and `"checkpoint"` likewise.
local on, emit = signals.new({ "enter", "exit", "checkpoint" })
triggers.on = on

--- For the kit: the traits of a sensor.
function triggers._sensor(shape: Shape): { [string]: any }
	return { body = { kind = "kinematic", sensor = true, shape = shape } }
end

local function lets_by(args: any, other: Node): boolean
	local is_of_kind = args.who == "anything" or other:has(if args.who == "players" then "player" else "walker")
	return is_of_kind and (not args.team or other:team() == args.team) and (not args.tag or other:has_tag(args.tag))
end

local function tell(args: any, message: string?, other: Node)
	for _, target in if message then args.targets else {} do
		actors.send(actors.find(target), message :: string, if other:exists() then other else nil)
	end
end

local function fire(node: Node, args: any, other: Node)
	if actors.is_present(other) and lets_by(args, other) and not (args.once and node:get("kit:switch", "is_on")) then
		node:set("kit:switch", { is_on = true, count = node:get("kit:switch", "count") + 1 })
		emit("enter", node, other)
		tell(args, args.message, other)
	end
end

actors.class("trigger", {
	help = "Sends its targets a message as somebody comes in, and perhaps another when the last has gone.",
	args = {
		who = { type = "enum", choices = { "players", "walkers", "anything" }, default = "players" },
		team = { type = "int", optional = true, min = 0 },
		tag = "name?",
		once = { type = "bool", default = false },
		targets = { type = "list", of = "actor", default = {} },
		message = { type = "name", default = "activate" },
		exit_message = "name?",
	},
	tree = { traits = { ["kit:switch"] = {}, body = triggers._sensor({ type = "box", size = vec3(1, 1, 1) }).body } },
	enter = fire,
	exit = function(node: Node, args: any, other: Node)
		if args.once or not node:get("kit:switch", "is_on") or other:exists() and not lets_by(args, other) then
			return
		elseif other:exists() then
			emit("exit", node, other)
		end
		for _, inside in if node:exists() then actors.inside(node) else {} do
			if actors.is_present(inside) and lets_by(args, inside) then
				return
			end
		end
		if node:exists() then
			node:set("kit:switch", "is_on", false)
		end
		tell(args, args.exit_message, other)
	end,
})

local function length(default: number): any
	return { type = "number", default = default, min = 0.01, max = 512 }
end

actors.class("box_trigger", {
	extends = "trigger",
	args = { size = looks.size(2, 2, 2) },
	tree = function(args: any): any
		return { traits = { body = { shape = { type = "box", size = args.size } } } }
	end,
})

actors.class("sphere_trigger", {
	extends = "trigger",
	args = { radius = length(1) },
	tree = function(args: any): any
		return { traits = { body = { shape = { type = "sphere", radius = args.radius } } } }
	end,
})

actors.class("capsule_trigger", {
	extends = "trigger",
	args = { radius = length(0.5), height = length(2) },
	check = function(args: any): string?
		return if args.height < 2 * args.radius then "a capsule's height is at least twice its radius" else nil
	end,
	tree = function(args: any): any
		return { traits = { body = { shape = { type = "capsule", radius = args.radius, height = args.height } } } }
	end,
})

actors.class("kill_volume", {
	help = "Kills those who come in. A player who has no health goes back to their start.",
	args = { size = looks.size(8, 2, 8), type = { type = "name", default = "void" } },
	tree = function(args: any): any
		return { traits = triggers._sensor({ type = "box", size = args.size }) }
	end,
	enter = function(node: Node, args: any, other: Node)
		if not actors.is_present(other) then
			return
		elseif other:has("kit:health") then
			health.kill(other, { type = args.type, cause = node })
		elseif other:player_id() then
			places.send_to_start(other)
		elseif other:has("kit:actor") and (other:has("walker") or other:mass()) then
			actors.destroy(other, "killed")
		end
	end,
})

actors.class("checkpoint", {
	help = "Where a player who has come by starts again, unless they have passed a later one.",
	args = { radius = length(1.5), order = { type = "int", default = 0 }, sound = "asset?" },
	tree = function(args: any): any
		return { traits = triggers._sensor({ type = "sphere", radius = args.radius }) }
	end,
	enter = function(node: Node, args: any, other: Node)
		local last = other:get("kit:checkpoint")
		if other:player_id() and actors.is_present(other) and not (last and (last.order > args.order or last.at == node:position())) then
			other:set("kit:checkpoint", { at = node:position(), yaw = (node:facing()), order = args.order })
			show.sound(args.sound, nil, { to = other })
			emit("checkpoint", node, other)
		end
	end,
})

actors.class("launch_pad", {
	help = "Throws what steps on it.",
	args = looks.args({ velocity = { type = "vec3", default = { 0, 14, 0 }, min = -240, max = 240, help = "In its own frame." }, sound = "asset?" }, "#ffb020"),
	tree = function(args: any): any
		local mesh = { shape = "cylinder", size = vec3(1.4, 0.12, 1.4), offset = vec3(0, 0.06, 0) }
		return { traits = looks.traits(triggers._sensor({ type = "box", size = vec3(1.2, 0.6, 1.2) }), args, mesh) }
	end,
	enter = function(node: Node, args: any, other: Node)
		local change = node:rotation() * args.velocity - other:velocity()
		if other:has("walker") and not other:parent() and actors.is_present(other) then
			other:knock_back(change)
		elseif other:mass() then
			other:apply_impulse(change * (other:mass() :: number))
		else
			return
		end
		show.sound(args.sound, node)
	end,
})

return triggers
