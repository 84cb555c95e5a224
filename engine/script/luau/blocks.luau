--# Blocks

local blocks = {}
G.blocks = blocks

local block_ids: { [string]: number } = {}
local block_keys: { [number]: string } = {}
local get_block, set_block = native.get_block, native.set_block

--- The world's number for a block, as a chunk's buffer holds it.
function blocks.id(block: string): number
	local id = block_ids[block]
	if id == nil then
		expect(block, "string", "a block")
		id = native.block_id(block)
		block_ids[block] = id
	end
	return id
end

--- A block's key with all of its properties. It fails if the game has no such block, and needs no room.
blocks.check = native.check_block :: (block: string) -> string

--- The block that a number stands for.
function blocks.key(id: number): string
	local key = block_keys[id]
	if key == nil then
		key = native.block_key(id)
		block_keys[id] = key
	end
	return key
end

--- The block in the cell that holds a point, with the script's own writes so far, or `nil` if it has not loaded.
function blocks.get(at: Vec3): string?
	local x, y, z = xyz(at)
	local id = get_block(x, y, z)
	return id and (block_keys[id] or blocks.key(id))
end

--- Sets a cell, and the hook `block` hears of that unless it is `quiet`. Where nothing has loaded, the write waits.
function blocks.set(at: Vec3, block: string, quiet: boolean?)
	local x, y, z = xyz(at)
	set_block(x, y, z, block_ids[block] or blocks.id(block), not quiet)
end

--- Sets a box, both corners included, with no events. Each cell is a step of the budget; `blocks.edit` takes any size.
function blocks.fill(min: Vec3, max: Vec3, block: string)
	native.fill(min, max, blocks.id(block))
end

--- What a bulk edit gives, once it is durable.
type Edited = { edit: number, changed: number }

--- Applies the operations of [bulk edits](editing.md), as tables, all or none. It waits.
function blocks.edit(ops: { { [string]: any } }): Edited
	return await(native.edit, ops)
end

--- Pastes one of the game's scene files, with its nodes. It waits.
function blocks.paste(path: string, at: Vec3, options: { rotate: number?, skip_air: boolean? }?): Edited
	return await(native.paste, path, at, options)
end

--- Takes back one of those edits. It waits.
function blocks.undo(edit: number): Edited
	return await(native.undo, edit)
end

--- Whether all of a box has loaded, with its persistent nodes.
blocks.is_loaded = native.is_loaded :: (min: Vec3, max: Vec3) -> boolean

--- Keeps a box loaded with no player near, and waits until it is. Nothing moves in a place that has not loaded.
function blocks.load(min: Vec3, max: Vec3)
	waiter()
	native.keep_loaded(min, max)
	while not native.is_loaded(min, max) do
		sleep(1)
	end
end

--- Takes back `blocks.load` of the same box.
blocks.release = native.let_unload :: (min: Vec3, max: Vec3) -> ()

--- Takes a loaded box's blocks out of the world, as a persistent structure with a kinematic body.
function blocks.cut(min: Vec3, max: Vec3): Node
	return native.cut(min, max)
end

--- 16³ cells, which are counted from 0 to 15 from `origin`.
type Chunk = { origin: Vec3 }

local Chunk = {}
Chunk.__index = Chunk

--- The chunk that holds a point.
function blocks.chunk(at: Vec3): Chunk
	local x, y, z = xyz(at)
	return table.freeze(setmetatable({ origin = new(x // 16 * 16, y // 16 * 16, z // 16 * 16) }, Chunk))
end

local function within(chunk: Chunk, x: number, y: number, z: number): (number, number, number)
	if not (math.min(x, y, z) >= 0 and math.max(x, y, z) < 16) then
		refuse(`{x},{y},{z} is not in a chunk, whose cells run from 0 to 15`)
	end
	local origin = chunk.origin
	return origin.x + x, origin.y + y, origin.z + z
end

--- As `blocks.get`.
function Chunk.get(self: Chunk, x: number, y: number, z: number): string?
	local id = get_block(within(self, x, y, z))
	return id and (block_keys[id] or blocks.key(id))
end

--- As `blocks.set`.
function Chunk.set(self: Chunk, x: number, y: number, z: number, block: string, quiet: boolean?)
	x, y, z = within(self, x, y, z)
	set_block(x, y, z, block_ids[block] or blocks.id(block), not quiet)
end

--- A copy of a loaded chunk's cells: a `u32` from `blocks.id` at the byte `4 * (x + 16 * z + 256 * y)`.
function Chunk.read(self: Chunk): buffer
	return native.read_chunk(self.origin)
end

--- Writes all of its cells from such a buffer, with no events.
function Chunk.write(self: Chunk, cells: buffer)
	native.write_chunk(self.origin, cells)
end

table.freeze(Chunk)
