-- The trees of nodes and the blocks that classes are made of.

local arguments = require("./arguments")

local prefabs = {}

export type Box = { min: Vec3, max: Vec3, block: string }

--- As `nodes.spawn` takes it, with `children`. A child with a `class` is an actor of its own. `builds` go into the world.
export type Tree = {
	at: Vec3?,
	turn: (number | { number })?,
	name: string?,
	tags: { string }?,
	traits: { [string]: any }?,
	blocks: { Box }?,
	builds: { Box }?,
	children: { Tree }?,
	visibility: Visibility?,
	always_relevant: boolean?,
	class: string?,
	args: { [string]: any }?,
}

local KEYS = {}
for _, key in { "at", "turn", "name", "tags", "traits", "blocks", "builds", "children", "visibility", "always_relevant", "class", "args" } do
	KEYS[key] = true
end
local LISTS = { tags = true, blocks = true, builds = true, children = true }

local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)

--- The rotation of a yaw in degrees, or of a yaw, a pitch and a roll.
function prefabs.rotation(turn: any): Quat?
	if type(turn) == "table" then
		local yaw, pitch, roll = turn.x or turn[1], turn.y or turn[2], turn.z or turn[3]
		return quat(Y, math.rad(yaw)) * quat(X, math.rad(pitch)) * quat(Z, math.rad(roll))
	end
	return turn and quat(Y, math.rad(turn))
end

--- Lays one tree over another, which it changes. Lists are joined, and traits are merged by their fields.
function prefabs.merge(tree: any, over: Tree): Tree
	for key, value in over :: any do
		if LISTS[key] then
			local list = tree[key] or {}
			tree[key] = table.move(value, 1, #value, #list + 1, list)
		elseif key == "traits" then
			tree.traits = tree.traits or {}
			for name, fields in value do
				tree.traits[name] = tree.traits[name] or {}
				for field, held in fields do
					tree.traits[name][field] = held
				end
			end
		elseif KEYS[key] or arguments.known(KEYS, key, "key of a tree") then
			tree[key] = value
		end
	end
	return tree
end

local function fill(boxes: { Box }, block: string?)
	for _, box in boxes do
		blocks.fill(box.min, box.max, block or box.block)
	end
end

--- Puts boxes into the world, counted from a node's cell and turned by its nearest quarter turn.
function prefabs.build(node: Node, boxes: { Box })
	local origin, quarters, placed = (node:position() + vec3(1, 1, 1) * 1e-6):floor(), math.round(node:facing() / (math.pi / 2)) % 4, {}
	local function cell(own: Vec3): Vec3
		for _ = 1, quarters do
			own = vec3(own.z, own.y, -own.x)
		end
		return origin + own
	end
	for place, box in boxes do
		placed[place] = { min = cell(box.min), max = cell(box.max), block = box.block }
	end
	node:set("kit:built", "boxes", placed)
	fill(placed)
end

--- Puts back what a node has built, or with `"air"` takes it away.
function prefabs.rebuild(node: Node, block: string?)
	fill(node:get("kit:built", "boxes") or {}, block)
end

--- About how many steps that takes.
function prefabs.cost(node: Node): number
	local steps = 0
	for _, box in node:get("kit:built", "boxes") or {} do
		local size = box.max - box.min
		local x, y, z = math.abs(size.x) + 1, math.abs(size.y) + 1, math.abs(size.z) + 1
		steps += x * y * z + 1000 * (x / 16 + 1) * (y / 16 + 1) * (z / 16 + 1)
	end
	return steps
end

return prefabs
