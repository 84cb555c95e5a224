-- Where a mob goes and what it faces, on top of the navigation layer.

local arguments = require("./arguments")
local health = require("./health")
local signals = require("./signals")

local ai = {}

--- Hears `"arrived"` and `"failed"` with a mob.
local on, emit = signals.new({ "arrived", "failed" })
ai.on = on

local TIMER, STEER_SECONDS = "kit:steer", 0.25
local OPTIONS = { within = { type = "number", default = 0.5, min = 0, max = 4096 }, sprint = { type = "bool", default = false } }

--- Where a node sees from.
function ai.eye(node: Node): Vec3
	local state = node:player_id() and not node:parent() and node:walk_state()
	return if state then state.eye else node:position() + vec3(0, node:get("walker", "eye_height") or 0, 0)
end

--- Where others aim at it.
function ai.middle(node: Node): Vec3
	return node:position() + vec3(0, (node:get("walker", "height") or 0) * 0.65, 0)
end

--- The direction to what it is focused on, or else that in which it looks.
function ai.direction(node: Node): Vec3
	local target = node:get("kit:focus", "node")
	local point = if target and target:exists() then ai.middle(target) else node:get("kit:focus", "point")
	local way = point and (point - ai.eye(node))
	return if way and way:length() > 1e-6 then way:unit() else node:look()
end

local function keep_steering(node: Node)
	if not timers.left(TIMER, node) then
		timers.after(STEER_SECONDS, TIMER, node)
	end
end

local function turn(node: Node)
	local way = ai.direction(node)
	node:walk({ yaw = math.atan2(-way.x, -way.z), pitch = math.asin(math.clamp(way.y, -1, 1)) })
end

--- Has it face a node or a point, or with `nil` the way that it walks. Its senses point there too.
function ai.focus(node: Node, target: (Node | Vec3)?)
	local is_node = type(target) == "userdata"
	if not target then
		node:remove("kit:focus")
	elseif not is_node or node:get("kit:focus", "node") ~= target then
		node:remove("kit:focus")
		node:set("kit:focus", if is_node then "node" else "point", target)
		keep_steering(node)
	end
end

--- Drops its goal, and has it stand.
function ai.stop(node: Node)
	if node:has("kit:goal") then
		node:remove("kit:goal")
		node:walk({})
	end
end

local function navigate(node: Node, goal: any)
	node:navigate(goal.point, { within = goal.within, sprint = goal.sprint })
end

--- Sends a mob to a point, or after a node. It gives `"running"`, then `true` once it is there or `false` if there is no way,
--- so it can be called again and again, as a leaf of a tree.
function ai.move_to(node: Node, target: Node | Vec3, options: { within: number?, sprint: boolean? }?): boolean | string
	local goal, old = arguments.read(OPTIONS, options, "move_to"), node:get("kit:goal")
	if type(target) == "userdata" then
		goal.node, goal.point = target, (target :: any):position()
	else
		goal.point = target
	end
	if old and old.node == goal.node and (goal.node or old.point == goal.point) and old.within == goal.within and old.sprint == goal.sprint then
		return if old.outcome == "running" then "running" else old.outcome == "arrived"
	end
	navigate(node, goal)
	node:remove("kit:goal")
	node:set("kit:goal", goal)
	timers.after(STEER_SECONDS, TIMER, node)
	return "running"
end

game.timer(TIMER, function(node: Node)
	if not node:exists() or not node:has("walker") or node:player_id() or node:has("kit:driven") then
		return
	end
	local goal = node:get("kit:goal")
	if not goal then
		local target = node:get("kit:focus", "node")
		if node:has("kit:focus") then
			turn(node)
		end
		if target and target:exists() then
			keep_steering(node)
		end
		return
	end
	local progress, is_lost = node:progress(), goal.node and not goal.node:exists()
	local outcome = if is_lost or progress == "stuck" or progress == "unreachable" then "failed" elseif progress == "arrived" then "arrived" else "running"
	local point = if goal.node and not is_lost then goal.node:position() else goal.point
	-- A mob that has loaded again has lost its path.
	if not progress or point ~= goal.point then
		goal.point = point
		node:set("kit:goal", "point", point)
		navigate(node, goal)
		outcome = if outcome == "arrived" and node:position():distance(point) > goal.within + 1 then "running" else outcome
	end
	if is_lost then
		ai.stop(node)
	elseif goal.node or outcome ~= "arrived" then
		keep_steering(node)
	end
	if outcome ~= goal.outcome then
		if not is_lost then
			node:set("kit:goal", "outcome", outcome)
		end
		if outcome ~= "running" then
			emit(outcome, node)
		end
	end
end)

health.on("died", function(node: Node)
	ai.focus(node, nil)
	ai.stop(node)
end)

return ai
