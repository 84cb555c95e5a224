require("@kit/shooter").setup({
	rules = {
		level = "pit",
		teams = { { name = "Red", color = "#ff6b5e" }, { name = "Blue", color = "#5eb0ff" } },
		score_to_win = 15,
		time_limit = 180,
		on_tie = "sudden_death",
	},
	gun = { damage = 12, shots = 6, spread = 9, range = 24, cooldown = 0.8 },
	contestants = 6,
	bot = { reach = 14 },
	breakable = { oak_planks = 60 },
})
