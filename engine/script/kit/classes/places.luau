-- Places to start and to go to, and boxes of blocks.

local actors = require("../actors")
local teams = require("../teams")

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

local function safety(start: Node, node: Node, others: { Node }): number
	local least = SAFE_DISTANCE
	for _, other in others do
		local distance = other:position():distance(start:position())
		-- A friend only matters if they stand in the way.
		if other ~= node and other:get("kit:health", "points") ~= 0 and (distance < 1 or teams.are_enemies(node, other)) then
			least = math.min(least, distance)
		end
	end
	return least + math.random()
end

--- Puts a node at its checkpoint, or else at the start of its team that is furthest from enemies, or else at the room's spawn.
function places.send_to_start(node: Node)
	local checkpoint = node:get("kit:checkpoint")
	if checkpoint then
		node:teleport(checkpoint.at, checkpoint.yaw)
		return
	end
	local best, safest, others = nil, -1, nodes.tagged("kit:contestant")
	for _, start in actors.of_class("player_start") do
		local team = actors.args(start).team
		local own = if not team or team == node:team() then safety(start, node, others) else -1
		if own > safest then
			best, safest = start, own
		end
	end
	node:teleport(if best then best:position() else room.spawn_point(), if best then (best:facing()) else 0)
end

return places
