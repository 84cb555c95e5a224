-- Times Luanti at the work of the benchmarks, in CPU time of the whole process, and writes the figures of one phase.

local low, high = vector.new(-192, -32, -192), vector.new(207, 127, 207)

-- The share of the box's mapblocks that hold one kind of node, and the number of kinds in it.
local function variety()
	local seen, kinds, blocks, uniform, cells = {}, 0, 0, 0, {}
	for x = low.x, high.x, 16 do
		for y = low.y, high.y, 16 do
			for z = low.z, high.z, 16 do
				local corner, same = vector.new(x, y, z), true
				minetest.get_voxel_manip(corner, vector.add(corner, 15)):get_data(cells)
				for index = 1, 4096 do
					local id = cells[index]
					same = same and id == cells[1]
					if not seen[id] then
						seen[id], kinds = true, kinds + 1
					end
				end
				blocks, uniform = blocks + 1, uniform + (same and 1 or 0)
			end
		end
	end
	return blocks, uniform / blocks, kinds
end

-- Units per CPU-second, where `round` does so many and leaves the map as it found it.
local function rate(units, round)
	round()
	local started, rounds = os.clock(), 0
	repeat
		rounds = rounds + 1
		round()
	until os.clock() - started > 1
	return rounds * units / (os.clock() - started)
end

-- Writes per CPU-second, with every cell of a box set to one node and then to another.
local function write_rate(write, from, to, first, second, lit)
	return rate(2 * VoxelArea:new({ MinEdge = from, MaxEdge = to }):getVolume(), function()
		write(from, to, first, lit)
		write(from, to, second, lit)
	end)
end

local function one_by_one(from, to, name)
	local node, at = { name = name }, vector.new()
	for z = from.z, to.z do
		for y = from.y, to.y do
			for x = from.x, to.x do
				at.x, at.y, at.z = x, y, z
				minetest.set_node(at, node)
			end
		end
	end
end

-- The box must be made of whole mapblocks.
local buffer = {}
local function in_bulk(from, to, name, lit)
	local manipulator, id = minetest.get_voxel_manip(from, to), minetest.get_content_id(name)
	for index = 1, VoxelArea:new({ MinEdge = from, MaxEdge = to }):getVolume() do
		buffer[index] = id
	end
	manipulator:set_data(buffer)
	manipulator:write_to_map(lit)
end

minetest.register_node("baseline:lamp", { paramtype = "light", light_source = 14 })

-- Each arena is a cube of 80 blocks, of which the middle 48 are built in.
local sky, deep = vector.new(-32, 1008, -32), vector.new(-32, -352, -32)

local function measure_light(figures)
	local floor, cave = vector.add(sky, 16), vector.add(deep, 16)
	in_bulk(sky, vector.offset(sky, 79, 15, 79), "default:stone", true)
	assert(minetest.get_node_light(floor, 0.5) == 15, "the floor is not in the sun")
	figures.sunlit_single_writes = write_rate(one_by_one, floor, vector.add(floor, 31), "default:stone", "air")
	figures.sunlit_bulk_writes = write_rate(in_bulk, floor, vector.add(floor, 47), "default:stone", "air", true)

	in_bulk(deep, vector.add(deep, 79), "default:stone", true)
	in_bulk(cave, vector.add(cave, 47), "air", true)
	local middle, lamp, air = vector.add(cave, 24), { name = "baseline:lamp" }, { name = "air" }
	minetest.set_node(middle, lamp)
	assert(minetest.get_node_light(vector.offset(middle, 5, 0, 0), 0) == 9, "the lamp gives no light")
	figures.cave_lamps = rate(1, function()
		minetest.set_node(middle, lamp)
		minetest.set_node(middle, air)
	end)
end

local function emerge(from, to)
	local driver, started = coroutine.running(), os.clock()
	minetest.emerge_area(from, to, function(_, _, remaining)
		if remaining == 0 then
			local seconds = os.clock() - started
			minetest.after(0, function()
				assert(coroutine.resume(driver, seconds))
			end)
		end
	end)
	return coroutine.yield()
end

local open = assert(minetest.request_insecure_environment()).io.open

local function resident_bytes()
	local status = assert(open("/proc/self/status"))
	local kibibytes = status:read("*a"):match("VmRSS:%s*(%d+)")
	status:close()
	return kibibytes * 1024
end

local phases = {}

-- The map is saved as the server stops.
function phases.generate()
	return { seconds = emerge(low, high) }
end

function phases.load()
	local blocks, before = VoxelArea:new({ MinEdge = low, MaxEdge = high }):getVolume() / 4096, resident_bytes()
	local seconds = emerge(low, high)
	return { chunks_loaded = blocks / seconds, chunk_bytes = (resident_bytes() - before) / blocks }
end

function phases.work()
	local generating_seconds = emerge(low, high)
	local blocks, one_block_share, kinds = variety()
	-- Underground, where no light has to move.
	local from, to = vector.new(-64, -32, -64), vector.new(63, -17, 63)
	local figures = {
		version = minetest.get_version().string,
		chunks_generated = blocks / generating_seconds,
		one_block_share = one_block_share,
		kinds = kinds,
		single_writes = write_rate(one_by_one, from, to, "default:cobble", "default:brick"),
		bulk_writes = write_rate(in_bulk, from, to, "default:cobble", "default:brick", false),
	}
	emerge(sky, vector.add(sky, 79))
	emerge(deep, vector.add(deep, 79))
	measure_light(figures)
	return figures
end

minetest.after(0, coroutine.wrap(function()
	local phase = minetest.settings:get("baseline_phase")
	minetest.safe_file_write(minetest.get_worldpath() .. "/" .. phase .. ".json", minetest.write_json(phases[phase]()))
	minetest.request_shutdown()
end))
