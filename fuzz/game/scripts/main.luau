local run = game.state("run", { beats = 0, list = { 1.5, "two", true }, at = vec3(1, 2, 3) })

game.on("start", function()
	blocks.load(vec3(4, 0, 4), vec3(12, 8, 12))
	local ball = nodes.spawn({
		at = vec3(5, 3, 5),
		name = "ball",
		tags = { "round" },
		persistent = true,
		traits = { body = { kind = "dynamic", shape = { type = "sphere", radius = 0.5 } }, every = { list = { 1, 2 } } },
	})
	nodes.spawn({ parent = ball, at = vec3(0, 1, 0), traits = { every = { node = ball } } })
	nodes.spawn({
		at = vec3(8, 4, 8),
		persistent = true,
		blocks = { { min = vec3(0, 0, 0), max = vec3(1, 0, 0), block = "oak_planks" } },
		traits = { body = { kind = "dynamic", shape = { type = "blocks" } } },
	})
	run.mob = nodes.spawn({ at = vec3(4.5, 1, 10.5), traits = { walker = {} } })
	run.mob:navigate(vec3(11.5, 1, 10.5))
	timers.every(0.05, "beat")
end)

game.timer("beat", function()
	run.beats += math.random(3)
end)

game.command("ping", function() end)

local args = {}
for _, kind in { "word", "int", "number", "bool", "player", "block", "position", "text" } do
	table.insert(args, { name = kind, type = kind })
end
chat.command("every", { args = args }, function(player, given)
	chat.tell(player, given.text)
end)
