-- Calls the functions of the API with arguments of every sort, most of which make no sense.

local NAN, INF = 0 / 0, math.huge
local NUMBERS = { 0, 1, 2, -1, 0.5, 15, 1e-300, 2 ^ 31, -2 ^ 31, 2 ^ 53, 3e7, 999999999, 1e300, -1e300, INF, -INF, NAN }
local WORDS = { "", "stone", "health", "points", "body", "walker", "held", "news", "all", "start", "\xff", "é", "a b" }
local KEYS = string.split(
	"at rotation name tags parent traits team owner min max block within budget max_drop slack forward yaw pitch cost "
		.. "groups except seen_by time day_seconds fog_distance points mass friction shape gravity height linear scale seed",
	" "
)
local METHODS = string.split(
	"destroy duplicate set_name add_tag attach detach set_position teleport set_rotation set_local_transform "
		.. "set_persistent set_owner set_team set_visibility has get set remove block fill stamp apply_force apply_impulse "
		.. "apply_torque apply_angular_impulse velocity mass fault walk navigate go_to walk_state knock_back look facing",
	" "
)

local function pick(list: { any }): any
	return list[math.random(#list)]
end

local function number(): number
	return if math.random(3) == 1 then pick(NUMBERS) else math.random(0, 9)
end

local function point(): Vec3
	return if math.random(3) == 1 then vec3(number(), number(), number()) else vec3(math.random(9), 1, math.random(9))
end

local function shape(): Shape
	return if math.random(2) == 1 then { type = "sphere", radius = number() } else { type = "box", size = point() }
end

local function node(): Node
	local all = nodes.tagged("mine")
	if #all < 8 then
		local traits = { { walker = {} }, { body = { kind = "dynamic", shape = { type = "sphere", radius = 1 } } }, {} }
		return nodes.spawn({ at = vec3(4, 2, 4), tags = { "mine" }, traits = pick(traits) })
	end
	return if math.random(5) == 1 then room.players()[1] else pick(all)
end

local function word(): string
	return pick(WORDS)
end

local function rotation(): Quat
	return { x = number(), y = number(), z = number(), w = number() }
end

local makers = { number, number, point, point, point, word, word, node, shape, rotation, function() end }
local function any(): any
	return (pick(makers)())
end
table.insert(makers, function()
	return { [pick(KEYS)] = any() }
end)

local calls = {}
for prefix, library in { blocks = blocks, nodes = nodes, physics = physics, paths = paths, timers = timers, room = room,
	rooms = rooms, chat = chat, analytics = analytics, json = json, storage = storage } do
	for name, call in library do
		if type(call) == "function" then
			table.insert(calls, { name = `{prefix}.{name}`, call = call })
		end
	end
end
for _, name in METHODS do
	table.insert(calls, { name = name, call = function(...)
		local it = node()
		return it[name](it, ...)
	end })
end
table.insert(calls, { name = "noise", call = function(a, b, c)
	return noise({ scale = a }):solid(b, c, 0)
end })
table.insert(calls, { name = "chunk", call = function(at)
	blocks.chunk(at):write(buffer.create(16384))
	return blocks.chunk(at):read()
end })

local works = {}
local function try()
	local it = pick(calls)
	if pcall(it.call, unpack({ any(), any(), any(), any() }, 1, math.random(0, 4))) and not works[it] then
		works[it] = true
		print(`works: {it.name}`)
	end
end

game.on("tick", function()
	-- With ticks of rest, so that the sandbox is not rebuilt.
	for _ = 1, if room.tick() % 4 == 0 then 0 else 40 do
		task.spawn(try)
	end
end)
