local check = require("../scripts/check")
local support = require("./support")

test("single cells, and the events that they cause", function()
	local ann = support.join("ann")
	local at = vec3(2, 4, 2)
	check.equal({ blocks.get(at), blocks.get(vec3(2.9, 3.9, -0.1)) }, { "air", "grass" })
	blocks.set(at, "oak_slab[type=bottom]")
	check.equal(blocks.get(at), "oak_slab[type=bottom]")
	for _, block in { "oak_slab[type=top]", "air" } do
		task.wait()
		blocks.set(at, block)
	end
	blocks.set(vec3(3, 4, 3), "oak_slab[type=top]", true)
	blocks.fill(vec3(1, 9, 1), vec3(0, 8, 0), "sand")
	task.wait()
	check.equal(support.journal(ann), {
		"block built 2,4,2 air oak_slab[type=bottom] nil nil",
		"block changed 2,4,2 oak_slab[type=bottom] oak_slab[type=top] nil nil",
		"block broken 2,4,2 oak_slab[type=top] air nil nil",
	})
	check.equal({ blocks.get(vec3(0, 9, 1)), blocks.get(vec3(0, 10, 1)) }, { "sand", "air" })
	check.equal(blocks.get(vec3(3, 4, 3)), blocks.key(blocks.id("oak_slab[type=top]")))
	check.equal({ blocks.id("air"), blocks.key(blocks.id("stone")) }, { 0, "stone" })

	check.fails('did you mean "stone"', blocks.set, at, "stoen")
	check.fails("must be a string", blocks.set, at, nil)
	check.fails("a vec3", blocks.get, 5)
	check.fails("a number", blocks.get, { 1, 2, 3 })
	check.fails("no place in the world", blocks.get, vec3(0 / 0, 0, 0))
	check.fails("outside the world", blocks.set, vec3(0, 1e5, 0), "stone")
	check.fails("a vec3", blocks.fill, at, nil, "stone")
	check.fails("no block has the id", blocks.key, 1e6)
	check.fails("whole number", blocks.key, -1)
	check.fails("whole number", blocks.key, 1.5)
end)

test("chunks, and their buffers", function()
	support.ground()
	local chunk = blocks.chunk(vec3(5, 20.5, 15))
	check.equal({ chunk.origin, blocks.chunk(vec3(-0.5, 0, 16)).origin }, { vec3(0, 16, 0), vec3(-16, 0, 16) })
	chunk:set(1, 2, 3, "bricks")
	check.equal({ chunk:get(1, 2, 3), blocks.get(vec3(1, 18, 3)) }, { "bricks", "bricks" })

	local cells = chunk:read()
	check.equal(buffer.readu32(cells, 4 * (1 + 16 * 3 + 256 * 2)), blocks.id("bricks"))
	buffer.writeu32(cells, 4 * (4 + 16 * 6 + 256 * 5), blocks.id("glass"))
	check.equal(chunk:get(4, 5, 6), "air")
	chunk:write(cells)
	task.wait()
	check.equal({ chunk:get(4, 5, 6), chunk:get(1, 2, 3), chunk:get(0, 0, 0) }, { "glass", "bricks", "air" })

	check.fails("not in a chunk", chunk.get, chunk, 16, 0, 0)
	check.fails("not in a chunk", chunk.set, chunk, 0, -1, 0, "stone")
	check.fails("16384 bytes", chunk.write, chunk, buffer.create(4))
	check.fails("a buffer", chunk.write, chunk, "cells")
	buffer.writeu32(cells, 4, 1e6)
	check.fails("the cell 1,0,0 holds 1000000", chunk.write, chunk, cells)
	local far = blocks.chunk(vec3(900, 0, 900))
	check.equal(far:get(0, 0, 0), nil)
	check.fails("blocks.load loads a place", far.read, far)
end)

test("a place loads on request, and a write waits for that", function()
	local min, max = vec3(900, 0, 900), vec3(901, 9, 901)
	check.equal({ blocks.is_loaded(min, max), blocks.get(min) }, { false })
	blocks.set(max, "bricks")
	blocks.load(min, max)
	blocks.load(min, max)
	task.wait(1)
	check.equal({ blocks.is_loaded(min, max), blocks.get(max) }, { true, "bricks" })
	blocks.release(min, max)
	check.fails("a vec3", blocks.release, min)
	check.fails("outside the world", blocks.load, min, vec3(900, 5000, 900))
	check.fails("not finite", blocks.is_loaded, min, vec3(math.huge, 0, 0))
end)

test("bulk edits, pastes and undos", function()
	local ann = support.join("ann")
	local ball = blocks.edit({
		{ op = "sphere", center = vec3(8, 12, 8), radius = 1, pattern = "glass" },
		{ op = "set", at = { 8, 12, 8 }, block = "bricks" },
	})
	check.equal({ ball.changed, blocks.get(vec3(8, 12, 8)), blocks.get(vec3(9, 12, 8)) }, { 19, "bricks", "glass" })
	check.equal({ blocks.undo(ball.edit).changed, blocks.get(vec3(8, 12, 8)) }, { 19, "air" })

	-- The hut is three bricks along x with glass on the first, and the node "lantern".
	blocks.set(vec3(1, 9, 0), "sand", true)
	task.wait()
	blocks.paste("scenes/hut.scene", vec3(0, 8, 0), { skip_air = true })
	check.equal({ blocks.get(vec3(2, 8, 0)), blocks.get(vec3(0, 9, 0)) }, { "bricks", "glass" })
	check.equal({ blocks.get(vec3(1, 9, 0)), nodes.find("lantern"):position() }, { "sand", vec3(2.5, 9.5, 0.5) })
	blocks.paste("scenes/hut.scene", vec3(0, 8, 4), { rotate = 90 })
	check.equal({ blocks.get(vec3(0, 8, 6)), blocks.get(vec3(2, 8, 4)) }, { "bricks", "air" })

	check.refused("unknown_block", blocks.edit, {
		{ op = "set", at = vec3(8, 12, 8), block = "stone" },
		{ op = "set", at = vec3(8, 13, 8), block = "stoen" },
	})
	check.equal(blocks.get(vec3(8, 12, 8)), "air")
	check.fails("blob", blocks.edit, { { op = "blob" } })
	check.fails('did you mean "scenes/hut.scene"', blocks.paste, "scenes/hat.scene", vec3(0, 8, 0))
	check.fails('did you mean "rotate"', blocks.paste, "scenes/hut.scene", vec3(0, 8, 0), { rotat = 90 })
	check.refused("invalid", blocks.paste, "scenes/hut.scene", vec3(0, 8, 0), { rotate = 45 })
	support.probe(ann, "edits")
	check.equal(support.journal(ann), {})
end)

test("the generator's terrain", function()
	local function sample(): { string? }
		blocks.load(vec3(-16, 0, 0), vec3(15, 15, 15))
		local row = {}
		for x = -16, 15 do
			table.insert(row, blocks.get(vec3(x, 1, 0)))
		end
		return row
	end
	local row, hills = sample(), noise({ seed = 3, scale = 8 })
	check.equal(room.spawn_point(), vec3(8.5, 4, 8.5))
	check.equal({ blocks.get(vec3(-15, 2, 2)), blocks.get(vec3(0, 3, 1)) }, { "bricks", "grass" })
	check.equal({ blocks.get(vec3(5, 9, 5)), blocks.get(vec3(5, 8, 5)) }, { "air", "air" })
	for x = -16, 15 do
		check.equal(blocks.get(vec3(x, 0, 0)), if hills:flat(x, 0) > 0 then "sand" else "stone")
	end
	check.equal(select(2, string.gsub(table.concat(row), "sand", "")), 2)
	bots.restart()
	check.equal(sample(), row)
end)

test("structures", function()
	support.ground()
	local raft = nodes.spawn({
		at = vec3(4, 10, 4),
		blocks = { { min = vec3(0, 0, 0), max = vec3(1, 0, 2), block = "bricks" } },
	})
	raft:fill(vec3(0, 1, 0), vec3(0, 1, 0), "glass")
	check.equal({ raft:block(vec3(1, 0, 2)), raft:block(vec3(0, 1, 0)), raft:block(vec3(2, 0, 0)) }, { "bricks", "glass", "air" })
	check.equal({ raft:stamp() }, { vec3(4, 10, 4), vec3(5, 11, 6) })
	check.equal({ raft:exists(), blocks.get(vec3(4, 11, 4)), blocks.get(vec3(5, 10, 6)) }, { false, "glass", "bricks" })

	local cut = blocks.cut(vec3(4, 10, 4), vec3(5, 11, 6))
	check.equal({ blocks.get(vec3(4, 11, 4)), cut:is_persistent(), cut:get("body", "kind") }, { "air", true, "kinematic" })
	check.equal({ cut:position(), cut:block(vec3(0, 1, -1)) }, { vec3(4, 10, 5), "glass" })
	cut:set_position(vec3(4, 3, 5))
	check.fails("in the way", cut.stamp, cut)

	check.fails("no blocks to cut", blocks.cut, vec3(0, 20, 0), vec3(1, 21, 1))
	check.fails("loaded", blocks.cut, vec3(900, 0, 900), vec3(901, 1, 901))
	check.fails("a structure", cut.stamp, nodes.spawn({}))
	check.fails("block is missing", nodes.spawn, { blocks = { { min = vec3(0, 0, 0), max = vec3(0, 0, 0) } } })
	check.fails("stoen", cut.fill, cut, vec3(0, 0, 0), vec3(0, 0, 0), "stoen")
end)
