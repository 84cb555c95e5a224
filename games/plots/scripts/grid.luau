-- Square plots, with roads between them.

local grid = { GROUND = 63, PERIOD = 32, ROAD = 6 }

-- The name of the plot that holds a point, and its lowest corner on the ground, or nil on a road.
function grid.plot(at: Vec3): (string?, Vec3?)
	local x, z = at.x // grid.PERIOD, at.z // grid.PERIOD
	if at.x % grid.PERIOD < grid.ROAD or at.z % grid.PERIOD < grid.ROAD then
		return nil, nil
	end
	return `{x + 0}:{z + 0}`, vec3(x * grid.PERIOD + grid.ROAD, grid.GROUND, z * grid.PERIOD + grid.ROAD)
end

return grid
