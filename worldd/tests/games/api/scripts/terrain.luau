-- Grass at the height 3 on stone, with samples of what a generator can do at the bottom of each chunk.

local check = require("./check")
local hills = noise({ seed = 3, scale = 8 })

return {
	blocks = { "stone", "grass", "sand", "bricks" },
	lowest = 0,
	highest = 3,
	spawn = function(seed: number): Vec3
		return vec3(seed + 1, 4, 8)
	end,
	generate = function(chunk: NewChunk)
		check.equal({ chunk.seed, chunk.origin.y, chunk:id("air"), chunk:id("grass") }, { 7, 0, 0, 2 })
		check.equal({ blocks, nodes, room, task }, {})
		check.fails("not among the generator's blocks", chunk.set, chunk, 0, 0, 0, "dirt")

		chunk:fill(vec3(-5, -5, -5), vec3(20, 2, 20), "stone")
		chunk:fill(vec3(0, 3, 0), vec3(15, 3, 15), "grass")
		chunk:fill(vec3(5, 9, 5), vec3(6, 8, 6), "bricks")
		chunk:set(16, 3, 0, "bricks")
		buffer.writeu32(chunk.cells, 4 * (1 + 16 * 2 + 256 * 2), chunk:id("bricks"))
		chunk:set(math.random(0, 15), 1, 0, "sand")
		local plane = hills:plane(chunk.origin)
		for x = 0, 15 do
			chunk:set(x, 0, 0, if buffer.readf32(plane, 4 * x) > 0 then "sand" else "stone")
		end
	end,
}
