-- For a game's tests: walks a bot through a course by the walking commands that players have, and nothing else.

local arguments = require("./arguments")

local autopilot = {}

--- A point, an actor's name, or a table with one as `to`. By default the bot finds a path there; `by` has it go
--- `"straight"`, or `"jump"` at the first edge or wall, or `"ride"` until it is there. First it waits until `when` gives something
--- true; last it uses the node, with `use`.
export type Waypoint = Vec3 | string | {
	to: Vec3 | string,
	by: string?,
	within: number?,
	sprint: boolean?,
	when: (() -> any)?,
	use: boolean?,
	seconds: number?,
}

local WAYPOINT = {
	to = "any",
	by = { type = "enum", choices = { "path", "straight", "jump", "ride" }, default = "path" },
	within = { type = "number", default = 0.6, min = 0.05 },
	sprint = "bool?",
	when = "function?",
	use = "bool?",
	seconds = { type = "number", default = 20, min = 0 },
}

-- A command takes some ticks to act, so a jump is asked for this long before the edge.
local LEAD_SECONDS = 0.1

local function place_of(to: any): (Vec3?, Node?)
	local node = if type(to) == "string" then nodes.find(to) else nil
	return if type(to) == "string" then node and node:position() else to, node
end

local function should_jump(node: Node, way: Vec3): boolean
	local feet, speed = node:position(), node:velocity():length()
	local ahead = feet + way * math.max(speed * LEAD_SECONDS, 0.2) + vec3(0, 0.3, 0)
	local options = { except = { node } }
	return physics.ray(ahead, vec3(0, -1, 0), 1, options) == nil or physics.ray(feet + vec3(0, 0.6, 0), way, 0.9, options) ~= nil
end

local function steer(bot: Bot, node: Node, point: any): boolean
	local deadline = room.time() + point.seconds
	while room.time() < deadline and node:exists() do
		local goal, state = place_of(point.to), node:walk_state()
		if not goal or not state then
			break
		end
		local apart = goal - node:position()
		local level = vec3(apart.x, 0, apart.z)
		if level:length() <= point.within and math.abs(apart.y) <= 1.5 and (state.on_ground or point.by == "straight") then
			bot:hold()
			return true
		end
		-- In the air it steers against what its speed would overshoot by.
		local velocity = node:velocity()
		local way = if state.on_ground then level else level - vec3(velocity.x, 0, velocity.z) * 0.15
		local jump = point.by == "jump" and state.on_ground and level:length() > 1 and should_jump(node, level:unit())
		bot:hold(if point.by == "ride" then nil else { forward = math.min(1, way:length() * 1.5), yaw = math.atan2(-way.x, -way.z), sprint = point.sprint, jump = jump })
	end
	bot:hold()
	return false
end

--- Returns whether the bot got through, and else a sentence on where it did not. So `assert(autopilot.run(bot, course))`.
function autopilot.run(bot: Bot, course: { Waypoint }): (boolean, string?)
	for place, given in course do
		local own: any = if type(given) == "table" and (given :: any).x == nil then given else { to = given }
		local point, node = arguments.read(WAYPOINT, own, `waypoint {place}`), bot:node()
		local function failure(what: string): (boolean, string)
			local at = if node:exists() then ` at {node:position():floor()}` else ""
			return false, `{bot.name}{at} {what} waypoint {place}, {point.to}`
		end
		if point.when and not task.wait_for(point.when, point.seconds) then
			return failure("waited in vain before")
		end
		local goal, target = place_of(point.to)
		if not goal then
			return failure("found no node for")
		elseif point.by == "path" then
			if not bot:walk_to(goal, { within = if point.use then math.max(point.within, 2.5) else point.within, sprint = point.sprint, budget = 16384 }) then
				return failure("found no way to")
			end
		elseif not steer(bot, node, point) then
			return failure("did not reach")
		end
		if point.use and not bot:use(target or goal) then
			return failure("could not use")
		end
	end
	return true, nil
end

return autopilot
