-- Wave after wave of actors. The trait kit:waves says how far a spawner has got.

local actors = require("../actors")
local health = require("../health")
local signals = require("../signals")

local waves = {}

--- Hears `"wave"` and `"cleared"` with a spawner and the wave's number, `"spawned"` with a spawner and a node, and `"finished"`.
local on, emit = signals.new({ "wave", "cleared", "spawned", "finished" })
waves.on = on

--- What a wave has, as a function of its number.
export type Plan = { count: ((wave: number) -> number)?, class: ((wave: number) -> string)? }

local plans: { [string]: Plan } = {}

--- At the top level: has the spawner of a name ask functions, such as a table's curve, in place of its `count` and `classes`.
function waves.plan(name: string, plan: Plan)
	signals.declaring()
	plans[string.lower(name)] = plan
end

local function next_wave(node: Node, args: any)
	local wave, plan = node:get("kit:waves", "wave") + 1, plans[node:name()]
	local count = if plan and plan.count then plan.count(wave) else args.count + args.growth * (wave - 1)
	node:set("kit:waves", { wave = wave, left = math.max(1, math.round(count)) })
	timers.after(0, "kit:spawn", node)
	emit("wave", node, wave)
end

local function spawn_one(node: Node, args: any)
	local state, plan = node:get("kit:waves"), plans[node:name()]
	-- First, so that an error in a class does not end the wave's coming.
	timers.after(args.interval, "kit:spawn", node)
	if state.alive < args.most then
		local origin = #args.points > 0 and actors.find(args.points[math.random(#args.points)]) or node
		local aside = quat(vec3(0, 1, 0), math.random() * 2 * math.pi) * vec3(math.sqrt(math.random()) * args.radius, 0, 0)
		local class = if plan and plan.class then plan.class(state.wave) else args.classes[math.random(#args.classes)]
		local made = actors.spawn(class, { at = origin:position() + aside, turn = math.deg((origin:facing())), maker = node, tags = { "kit:wave", `kit:wave:{node:id()}` } })
		state.left -= 1
		node:set("kit:waves", { left = state.left, alive = state.alive + 1 })
		if state.left == 0 then
			timers.cancel("kit:spawn", node)
		end
		emit("spawned", node, made)
	end
end

local function start(node: Node, args: any)
	if node:get("kit:waves", "wave") == 0 and not timers.left("kit:wave", node) then
		timers.after(args.delay, "kit:wave", node)
	end
end

local function seconds(default: number): any
	return { type = "number", default = default, min = 0, max = 3e7 }
end

actors.class("wave_spawner", {
	help = "Spawns a wave, waits until all of it is dead or gone, and spawns the next. The message activate starts it.",
	args = {
		classes = { type = "list", of = "class", help = "One is picked at random for each." },
		waves = { type = "int", default = 3, min = 0, help = "0 for no end." },
		count = { type = "int", default = 3, min = 1 },
		growth = { type = "number", default = 1, help = "How many more each wave has." },
		most = { type = "int", default = 50, min = 1, help = "Alive at once." },
		delay = seconds(0),
		interval = seconds(1),
		pause = seconds(5),
		points = { type = "list", of = "actor", default = {}, help = "Where they come in. By default at the spawner." },
		radius = { type = "number", default = 0, min = 0, max = 512 },
		runs = { type = "bool", default = true, help = "Whether it starts by itself." },
	},
	check = function(args: any): string?
		return if #args.classes == 0 then "a spawner needs at least one class" else nil
	end,
	tree = { traits = { ["kit:waves"] = {} } },
	begin = function(node: Node, args: any)
		local state = node:get("kit:waves")
		-- It was saved, and those that it had spawned were not.
		if state.alive > 0 and #nodes.tagged(`kit:wave:{node:id()}`) == 0 then
			node:set("kit:waves", { left = state.left + state.alive, alive = 0 })
			timers.after(0, "kit:spawn", node)
		elseif args.runs then
			start(node, args)
		end
	end,
	timers = { ["kit:wave"] = next_wave, ["kit:spawn"] = spawn_one },
	messages = { activate = start },
})

local function count_out(node: Node, reason: any)
	local spawner = node:has_tag("kit:wave") and actors.maker(node)
	if not spawner then
		return
	end
	node:remove_tag("kit:wave")
	local state, args = spawner:get("kit:waves"), actors.args(spawner)
	spawner:set("kit:waves", "alive", math.max(0, state.alive - 1))
	-- A wave that is swept away with its round has not been beaten.
	if state.alive == 1 and state.left == 0 and reason ~= "reset" then
		spawner:set("kit:waves", "is_finished", state.wave == args.waves)
		if state.wave ~= args.waves then
			timers.after(args.pause, "kit:wave", spawner)
		end
		emit("cleared", spawner, state.wave)
		if state.wave == args.waves and spawner:exists() then
			emit("finished", spawner)
		end
	end
end

health.on("died", count_out)
actors.on("ended", count_out)

return waves
