local grid = require("./grid")

return {
	blocks = { "stone", "dirt", "grass", "gravel", "bricks", "lamp" },
	lowest = 48,
	highest = grid.GROUND,
	spawn = function()
		return vec3(2, grid.GROUND + 1, 2)
	end,
	generate = function(chunk)
		chunk:fill(vec3(0, 0, 0), vec3(15, 11, 15), "stone")
		chunk:fill(vec3(0, 12, 0), vec3(15, 14, 15), "dirt")
		for x = 0, 15 do
			for z = 0, 15 do
				local across, along = (chunk.origin.x + x) % grid.PERIOD, (chunk.origin.z + z) % grid.PERIOD
				local function is_kerb(offset)
					return offset == 0 or offset >= grid.ROAD - 1
				end
				local top = "gravel"
				if across >= grid.ROAD and along >= grid.ROAD then
					top = "grass"
				elseif is_kerb(across) and is_kerb(along) then
					top = if math.max(across, along) < grid.ROAD then "lamp" else "bricks"
				end
				chunk:set(x, 15, z, top)
			end
		end
	end,
}
