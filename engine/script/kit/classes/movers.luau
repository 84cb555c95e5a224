-- Doors, platforms, joints and vehicles.

local actors = require("../actors")
local hud = require("../hud")
local inventory = require("../inventory")
local looks = require("./looks")
local possession = require("../possession")
local show = require("../show")

local UP = vec3(0, 1, 0)

local function solid(args: any): any
	local traits = { body = { kind = "kinematic", shape = { type = "box", size = args.size } }, ["kit:switch"] = {} }
	return { traits = looks.traits(traits, args, { size = args.size }, UP * -args.size.y / 2) }
end

local function remember_home(node: Node)
	local home, facing = node:local_transform()
	node:set("kit:mover", { home = home, facing = facing })
end

local function seconds(default: number?): any
	return { type = "number", default = default, optional = true, min = 0, max = 3e7 }
end

local function unblock(node: Node)
	if node:has("kit:obstacle") then
		paths.remove(node:get("kit:obstacle", "area"))
		node:remove("kit:obstacle")
	end
end

-- Paths know only the world's blocks, so they are told of a door that is shut.
local function block(node: Node, args: any)
	local at, rotation = node:position(), node:rotation()
	local half = vec3(0, 0, 0)
	for _, axis in { vec3(args.size.x, 0, 0), vec3(0, args.size.y, 0), vec3(0, 0, args.size.z) } do
		local turned = rotation * axis
		half += vec3(math.abs(turned.x), math.abs(turned.y), math.abs(turned.z)) * 0.49
	end
	unblock(node)
	node:set("kit:obstacle", "area", paths.add_area(at - half, at + half))
end

local function swing(is_open: boolean): (node: Node, args: any) -> ()
	return function(node: Node, args: any)
		if node:get("kit:switch", "is_on") ~= is_open then
			node:set("kit:switch", "is_on", is_open)
			actors.set_ticking(node, true)
			show.sound(args.sound, node)
		end
		if is_open and args.closes_after then
			timers.after(args.closes_after, "kit:shut", node)
		end
	end
end
local open, shut = swing(true), swing(false)

local function toggle(node: Node, args: any)
	(if node:get("kit:switch", "is_on") then shut else open)(node, args)
end

actors.class("door", {
	help = "Slides or swings open when it is used, or at the messages open, close, toggle and activate.",
	args = looks.args({
		size = looks.size(2, 3, 0.25),
		slide = { type = "vec3", optional = true, help = "In its own frame. By default it rises by its height, unless it swings." },
		swing = { type = "number", default = 0, min = -180, max = 180, help = "Degrees about its west edge." },
		seconds = { type = "number", default = 0.8, min = 0.01 },
		key = { type = "item", optional = true, help = "The item that unlocks it for good." },
		takes_key = { type = "bool", default = true },
		usable = { type = "bool", default = true, help = "If not, only messages move it." },
		closes_after = seconds(),
		sound = "asset?",
	}, "#9a6b3f"),
	tree = solid,
	construct = remember_home,
	-- Its first tick tells the paths of it, and hundreds of those at once would spend the budget.
	begin = function(node: Node)
		actors.set_ticking(node, false)
		timers.after((1 + node:id() % 12) / 60, "kit:settle", node)
	end,
	ended = unblock,
	tick = function(node: Node, args: any, passed: number)
		local mover, goal = node:get("kit:mover"), if node:get("kit:switch", "is_on") then 1 else 0
		local share = mover.distance + math.clamp(goal - mover.distance, -passed / args.seconds, passed / args.seconds)
		local turn, hinge = quat(UP, math.rad(args.swing) * share), vec3(-args.size.x / 2, 0, 0)
		local slide = args.slide or UP * (if args.swing == 0 then args.size.y else 0)
		node:set("kit:mover", "distance", share)
		node:set_local_transform(mover.home + mover.facing * (slide * share + hinge - turn * hinge), mover.facing * turn)
		if math.abs(share - goal) < 1e-9 then
			actors.set_ticking(node, false);
			(if goal == 0 then block else unblock)(node, args)
		end
	end,
	use = function(node: Node, args: any, player: Node)
		if not args.usable then
			return
		elseif args.key and node:get("kit:switch", "count") == 0 then
			if not (if args.takes_key then inventory.remove(player, args.key) else inventory.count(player, args.key) > 0) then
				hud.announce(player, `This needs: {inventory.item(args.key).label}`)
				return
			end
			node:set("kit:switch", "count", 1)
		end
		toggle(node, args)
	end,
	timers = {
		["kit:shut"] = shut,
		["kit:settle"] = function(node: Node)
			actors.set_ticking(node, true)
		end,
	},
	messages = { open = open, activate = open, close = shut, toggle = toggle },
})

-- Its route, from its home and in its own frame, with the distance along it of each point.
local function route_of(args: any): ({ Vec3 }, { number })
	local points, marks = { vec3(0, 0, 0), table.unpack(args.points) }, { 0 }
	if args.mode == "loop" then
		table.insert(points, points[1])
	end
	for place = 2, #points do
		marks[place] = marks[place - 1] + points[place]:distance(points[place - 1])
	end
	return points, marks
end

local function set_running(is_on: boolean): (node: Node) -> ()
	return function(node: Node)
		node:set("kit:switch", "is_on", is_on)
		actors.set_ticking(node, is_on and not timers.left("kit:go_on", node))
	end
end

local function go_on(node: Node)
	set_running(node:get("kit:switch", "is_on"))(node)
end

actors.class("moving_platform", {
	help = "Carries what stands on it along some points. The messages activate and stop switch it.",
	args = looks.args({
		size = looks.size(3, 0.5, 3),
		points = { type = "list", of = "vec3", default = { { 0, 4, 0 } }, help = "From where it is placed, in its own frame." },
		speed = { type = "number", default = 2, min = 0.01, max = 100 },
		pause = seconds(1),
		mode = { type = "enum", choices = { "to_and_fro", "loop", "once" }, default = "to_and_fro" },
		runs = { type = "bool", default = true, help = "Whether it starts by itself." },
	}, "#8fa3b8"),
	check = function(args: any): string?
		return if #args.points == 0 or #args.points > 256 then "a platform takes 1 to 256 points" else nil
	end,
	tree = solid,
	construct = function(node: Node, args: any)
		remember_home(node)
		node:set("kit:switch", "is_on", args.runs)
	end,
	begin = go_on,
	tick = function(node: Node, args: any, passed: number)
		local mover, points, marks = node:get("kit:mover"), route_of(args)
		local length = marks[#marks]
		local distance = math.clamp(mover.distance + args.speed * passed * (if mover.is_returning then -1 else 1), 0, length)
		local place = 2
		while place < #marks and marks[place] < distance do
			place += 1
		end
		local leg = marks[place] - marks[place - 1]
		local point = points[place - 1]:lerp(points[place], if leg > 0 then (distance - marks[place - 1]) / leg else 0)
		node:set_local_transform(mover.home + mover.facing * point)
		node:set("kit:mover", "distance", distance)
		if distance == (if mover.is_returning then 0 else length) then
			node:set("kit:mover", if args.mode == "loop" then { distance = 0 } else { is_returning = not mover.is_returning })
			timers.after(args.pause, "kit:go_on", node)
			set_running(args.mode ~= "once")(node)
		end
	end,
	timers = { ["kit:go_on"] = go_on },
	messages = { activate = set_running(true), stop = set_running(false) },
})

local function amount(default: number?): any
	return { type = "number", default = default, optional = true }
end

actors.class("joint", {
	help = "Joins a body to another, or to the world, at its own place.",
	args = {
		kind = { type = "enum", choices = { "hinge", "slider", "fixed" }, default = "hinge" },
		body = "actor",
		to = { type = "actor", optional = true, help = "Without, the world." },
		axis = { type = "vec3", default = { 0, 1, 0 }, help = "In its own frame." },
		least = amount(), greatest = amount(), motor_speed = amount(), motor_force = amount(1000), stiffness = amount(), damping = amount(10),
	},
	check = function(args: any): string?
		if (args.least == nil) ~= (args.greatest == nil) or args.least and args.least > args.greatest then
			return "limits take both least and greatest, in that order"
		end
		return if args.axis:length() == 0 then "the axis can't be zero" else nil
	end,
	begin = function(node: Node, args: any)
		local body, to = actors.find(args.body), actors.find(args.to)
		if node:has("joint") or not body or args.to and not to then
			return
		end
		local anchor, axis = node:position(), node:rotation() * args.axis
		if to then
			local back = table.clone(to:rotation())
			back.w = -back.w
			anchor, axis = back * (anchor - to:position()), back * axis
		end
		-- A hinge's numbers are given in degrees.
		local unit = if args.kind == "hinge" then math.pi / 180 else 1
		node:set("joint", {
			kind = args.kind, a = to, b = body, anchor = anchor, axis = axis,
			limits = args.least and { args.least * unit, args.greatest * unit },
			motor = args.motor_speed and { speed = args.motor_speed * unit, max_force = args.motor_force },
			spring = args.stiffness and { rest = 0, stiffness = args.stiffness, damping = args.damping },
		})
	end,
})

actors.class("vehicle", {
	help = "A player who uses it drives it, and gets off by crouching.",
	args = looks.args({
		drive = { type = "enum", choices = { "wheels", "fly", "walk" }, default = "wheels" },
		speed = { type = "number", default = 12, min = 0, max = 100 },
		turn = { type = "number", default = 140, min = 0, help = "Degrees a second." },
		width = { type = "number", default = 1.4, min = 0.1, max = 8 },
		height = { type = "number", default = 0.8, min = 0.1, max = 16 },
		seat = { type = "vec3", default = { 0, 0.8, 0 } },
	}, "#d9663b"),
	tree = function(args: any): any
		local walker = { width = args.width, height = args.height, eye_height = args.height + 0.8, step_height = 1.05, ground_drag = 3 }
		walker.walk_speed, walker.sprint_speed, walker.fly_speed, walker.may_fly = args.speed, args.speed, args.speed, args.drive == "fly"
		local traits = { walker = walker, ["kit:pawn"] = { drive = args.drive, turn = math.rad(args.turn), seat = args.seat }, ["kit:style"] = { shadow = args.width * 0.7 } }
		return { traits = looks.traits(traits, args, { size = vec3(args.width, args.height, args.width), offset = UP * args.height / 2 }) }
	end,
	use = function(node: Node, _: any, player: Node)
		possession.take(player, node)
	end,
})

return {}
