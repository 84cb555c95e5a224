-- Places to start and to go to, and boxes of blocks.

local actors = require("../actors")

local places = {}

local MAX_CELLS, SAFE_DISTANCE = 131072, 24

actors.class("target_point", { help = "A place that scripts and mobs go to." })

actors.class("player_start", {
	help = "Where players come in, facing its way.",
	extends = "target_point",
	args = { team = { type = "int", optional = true, min = 1, help = "The only team that starts here." } },
})

actors.class("blocks", {
	help = "A box of the world's blocks, from its own cell on.",
	args = { block = { type = "block", default = "stone" }, size = { type = "vec3", default = { 1, 1, 1 }, min = 1, max = 512 } },
	check = function(args: any): string?
		return if args.size.x * args.size.y * args.size.z > MAX_CELLS then `a box may have {MAX_CELLS} cells` else nil
	end,
	tree = function(args: any): any
		return { builds = { { min = vec3(0, 0, 0), max = args.size:floor() - vec3(1, 1, 1), block = args.block } } }
	end,
})

type Other = { at: Vec3, is_enemy: boolean }

local function others_than(node: Node): { Other }
	local others, team = {}, node:team()
	for _, other in nodes.tagged("kit:contestant") do
		if other ~= node and other:get("kit:health", "points") ~= 0 then
			table.insert(others, { at = other:position(), is_enemy = not team or other:team() ~= team })
		end
	end
	return others
end

local function safety(at: Vec3, others: { Other }): number
	local least = SAFE_DISTANCE ^ 2
	for _, other in others do
		local square = (other.at.x - at.x) ^ 2 + (other.at.y - at.y) ^ 2 + (other.at.z - at.z) ^ 2
		-- A friend only matters if they stand in the way.
		if square < least and (square < 1 or other.is_enemy) then
			least = square
		end
	end
	return math.sqrt(least) + math.random()
end

--- Puts a node at its checkpoint, or else at the start of its team that is furthest from enemies, or else at the room's spawn.
function places.send_to_start(node: Node)
	local checkpoint = node:get("kit:checkpoint")
	if checkpoint then
		node:teleport(checkpoint.at, checkpoint.yaw)
		return
	end
	local best, safest, others = nil, -1, others_than(node)
	for _, start in actors.of_class("player_start") do
		local team = actors.args(start).team
		local own = if not team or team == node:team() then safety(start:position(), others) else -1
		if own > safest then
			best, safest = start, own
		end
	end
	node:teleport(if best then best:position() else room.spawn_point(), if best then (best:facing()) else 0)
end

return places
