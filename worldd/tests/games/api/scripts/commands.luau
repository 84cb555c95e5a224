local note = require("./journal")

game.command("ping", function(player, value)
	note("ping", player:name(), value.count)
	room.send(player, "pong", { count = value.count + 1, at = value.at * 2 })
end)

chat.command("typed", {
	help = "Takes one of each",
	args = {
		{ name = "int", type = "int" },
		{ name = "number", type = "number" },
		{ name = "word", choices = { "left", "right" } },
		{ name = "bool", type = "bool" },
		{ name = "player", type = "player" },
		{ name = "block", type = "block" },
		{ name = "position", type = "position" },
		{ name = "text", type = "text", optional = true },
	},
}, function(player, it)
	note(player:name(), it.int + 1, it.number * 2, it.word, not it.bool, it.player:name(), it.block, it.position, it.text)
end)

chat.command("guarded", { permission = "operator" }, function(player)
	note("guarded", player:name())
end)
