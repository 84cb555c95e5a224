-- Sight and hearing. A node's trait kit:senses has its `range`, its `cone` in degrees, and its `hearing` as a factor.

local ai = require("./ai")
local signals = require("./signals")

local senses = {}

--- Hears `"heard"` with a node, the place of a noise, and its maker.
local on, emit = signals.new({ "heard" })
senses.on = on

local BLOCKS = table.freeze({ groups = 2 ^ 30 })

-- A look for enemies tries this many, nearest first.
local MAX_RAYS = 6

local DEFAULTS = table.freeze({ range = 32, cone = 140 })

-- Who is where, which is read once for all the looks and noises of so many ticks.
local CENSUS_TICKS = 3

type Census = { query: Query, tick: number, nodes: { Node }, teams: { number | false }, xs: { number }, ys: { number }, zs: { number }, ears: { number } }

local function census(trait: string): Census
	return { query = game.watch({ with = { trait } }), tick = -math.huge, nodes = {}, teams = {}, xs = {}, ys = {}, zs = {}, ears = {} }
end

local living, hearers = census("kit:health"), census("kit:senses")

local function read(list: Census): ({ Node }, { number | false }, { number }, { number }, { number })
	if room.tick() >= list.tick + CENSUS_TICKS then
		list.nodes, list.tick = list.query:nodes(), room.tick()
		for place, node in list.nodes do
			local at = node:position()
			list.teams[place], list.xs[place], list.ys[place], list.zs[place] = node:team() or false, at.x, at.y, at.z
			list.ears[place] = if list == hearers then node:get("kit:senses", "hearing") or 0 else 0
		end
	end
	return list.nodes, list.teams, list.xs, list.ys, list.zs
end

--- Whether no block stands between two points. What has not loaded hides all behind it.
function senses.is_clear(from: Vec3, to: Vec3): boolean
	local distance = from:distance(to)
	if distance < 1e-6 then
		return true
	end
	local ok, hit = pcall(physics.ray, from, to - from, distance, BLOCKS)
	return ok and hit == nil
end

local function view_of(node: Node): (Vec3, Vec3, number, number)
	local range, cone = node:get("kit:senses", "range") or DEFAULTS.range, node:get("kit:senses", "cone") or DEFAULTS.cone
	return ai.eye(node), ai.direction(node), range, if cone >= 360 then -2 else math.cos(math.rad(cone / 2))
end

local function is_in_view(other: Node, eye: Vec3, way: Vec3, range: number, least: number): boolean
	local point = ai.middle(other)
	local apart = point - eye
	local distance = apart:length()
	return distance <= range and apart:dot(way) >= least * distance and (senses.is_clear(eye, point) or senses.is_clear(eye, ai.eye(other)))
end

--- Whether another is within its range and its cone, with no block before their middle or else their eye.
function senses.sees(node: Node, other: Node): boolean
	return other:exists() and is_in_view(other, view_of(node))
end

--- The nearest that it sees of the living who are not in its team, and whom `is_wanted` lets by.
function senses.nearest_enemy(node: Node, is_wanted: ((other: Node) -> boolean)?): Node?
	local listed, teams, xs, ys, zs = read(living)
	local eye, way, range, least = view_of(node)
	local team, near, squares = node:team(), {}, {}
	for place, other in listed do
		if teams[place] ~= team and other ~= node then
			local x, y, z = xs[place] - eye.x, ys[place] + 1 - eye.y, zs[place] - eye.z
			local square = x * x + y * y + z * z
			-- With some slack, since this goes by their feet.
			if square <= (range + 2) ^ 2 and x * way.x + y * way.y + z * way.z + 2 >= least * math.sqrt(square) then
				table.insert(near, other)
				table.insert(squares, square)
			end
		end
	end
	local rays = 0
	while rays < MAX_RAYS and #near > 0 do
		local best = 1
		for place, square in squares do
			best = if square < squares[best] then place else best
		end
		local other = table.remove(near, best) :: Node
		table.remove(squares, best)
		if other:exists() and (other:get("kit:health", "points") or 0) > 0 and not other:get("kit:away", "is_spectator") and (not is_wanted or is_wanted(other)) then
			rays += 1
			if is_in_view(other, eye, way, range, least) then
				return other
			end
		end
	end
	return nil
end

--- Makes a noise that carries so many blocks, through walls too. Those in its maker's team pay no heed.
function senses.noise(at: Vec3, loudness: number, maker: Node?)
	local team = maker and maker:team()
	local listed, teams, xs, ys, zs = read(hearers)
	for place, node in listed do
		if teams[place] ~= team and (xs[place] - at.x) ^ 2 + (ys[place] - at.y) ^ 2 + (zs[place] - at.z) ^ 2 <= (loudness * hearers.ears[place]) ^ 2 then
			if node ~= maker and node:exists() and node:has("kit:senses") then
				node:set("kit:senses", "heard", at)
				emit("heard", node, at, maker)
			end
		end
	end
end

--- Where the last noise was that it has heard since the last call.
function senses.take_noise(node: Node): Vec3?
	local at = node:get("kit:senses", "heard")
	if at then
		node:set("kit:senses", "heard", nil)
	end
	return at
end

return senses
