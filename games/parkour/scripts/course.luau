-- The course runs north. Each pad is a square, and those with a lamp are checkpoints.

return {
	{ at = vec3(0, 64, 0), radius = 2, block = "lamp" },
	{ at = vec3(0, 64, -5), radius = 1, block = "oak_planks" },
	{ at = vec3(0, 64, -9), radius = 1, block = "oak_planks" },
	{ at = vec3(0, 64, -13), radius = 1, block = "blue_lamp" },
	{ at = vec3(4, 64, -13), radius = 1, block = "cobblestone" },
	{ at = vec3(4, 65, -16), radius = 1, block = "cobblestone" },
	{ at = vec3(4, 66, -19), radius = 1, block = "cobblestone" },
	{ at = vec3(4, 66, -23), radius = 1, block = "blue_lamp" },
	{ at = vec3(4, 66, -26), radius = 0, block = "bricks" },
	{ at = vec3(4, 66, -28), radius = 0, block = "bricks" },
	{ at = vec3(2, 66, -28), radius = 0, block = "bricks" },
	{ at = vec3(2, 66, -32), radius = 2, block = "green_lamp" },
}
