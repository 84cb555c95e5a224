--# Generators

--- What a generator's script returns. It fills chunks from the height `lowest` to `highest`, with the `blocks` that it lists.
type Generator = {
	blocks: { string },
	lowest: number,
	highest: number,
	spawn: ((seed: number) -> Vec3)?,
	generate: (chunk: NewChunk) -> (),
}

--- A chunk of air, to fill. `origin` is its lowest corner. `cells` has a `u32` id at the byte `4 * (x + 16 * z + 256 * y)`.
type NewChunk = { origin: Vec3, seed: number, cells: buffer }

local NewChunk = {}
NewChunk.__index = NewChunk
local ids: { [string]: number } = {}

--- The id of one of the generator's blocks. That of air is 0.
function NewChunk.id(self: NewChunk, block: string): number
	return ids[block] or refuse(`{block} is not among the generator's blocks`)
end

--- Sets a cell, counted from the origin. One outside the chunk is left out, so a tree can cross a border.
function NewChunk.set(self: NewChunk, x: number, y: number, z: number, block: string)
	x, y, z = x // 1, y // 1, z // 1
	if math.min(x, y, z) >= 0 and math.max(x, y, z) < 16 then
		buffer.writeu32(self.cells, 4 * (x + 16 * z + 256 * y), ids[block] or NewChunk.id(self, block))
	end
end

--- Sets a box, both corners included, likewise. It is empty if `min` is above `max` along an axis.
function NewChunk.fill(self: NewChunk, min: Vec3, max: Vec3, block: string)
	local cells, id = self.cells, NewChunk.id(self, block)
	for y = math.max(min.y // 1, 0), math.min(max.y, 15) do
		for z = math.max(min.z // 1, 0), math.min(max.z, 15) do
			for x = math.max(min.x // 1, 0), math.min(max.x, 15) do
				buffer.writeu32(cells, 4 * (x + 16 * z + 256 * y), id)
			end
		end
	end
end

table.freeze(NewChunk)
publish()

-- The script is run anew for each call, so that nothing is left of one chunk when the next is made.
local function with_generator(use: (Generator) -> any): any
	modules = {}
	local thread = create(function()
		local generator = load_module(setup.script)
		if type(generator) ~= "table" or type(generator.generate) ~= "function" or type(generator.blocks) ~= "table" then
			refuse("a generator must return a table with blocks, lowest, highest and the function generate")
		end
		return use(generator)
	end)
	local ok, result = resume(thread)
	if not ok or coroutine.status(thread) ~= "dead" then
		report(thread, if ok then "a generator can't yield" else result)
		return nil
	end
	return result
end

return {
	describe = function(seed: number): any
		return with_generator(function(generator)
			local spawn = generator.spawn and generator.spawn(seed)
			return { blocks = generator.blocks, lowest = generator.lowest, highest = generator.highest, spawn = spawn }
		end)
	end,
	generate = function(seed: number, x: number, y: number, z: number): buffer?
		return with_generator(function(generator)
			ids = { air = 0 }
			for id, block in ipairs(generator.blocks) do
				ids[block] = id
			end
			local cells = buffer.create(4 * 4096)
			generator.generate(table.freeze(setmetatable({ origin = new(x, y, z), seed = seed, cells = cells }, NewChunk)))
			return cells
		end)
	end,
}
