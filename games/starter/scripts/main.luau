-- Save this file while `worldd dev` runs, and the change is in the game at once.

game.on("join", function(player)
	chat.say("<green>{}</green> has joined", player:name())
end)

game.on("block", function(event)
	local player = event.player
	if player and event.kind == "built" then
		player:set("score", "built", (player:get("score", "built") or 0) + 1)
	end
end)

chat.command("score", { help = "Tells how many blocks you have placed." }, function(player)
	chat.tell(player, "You have placed <b>{}</b> blocks", player:get("score", "built") or 0)
end)

chat.command("crate", { help = "Drops a crate in front of you." }, function(player)
	nodes.spawn({
		at = player:position() + player:look() * 4 + vec3(0, 5, 0),
		blocks = { { min = vec3(0, 0, 0), max = vec3(0, 0, 0), block = "oak_planks" } },
		traits = { body = { kind = "dynamic", shape = { type = "blocks" } } },
	})
end)
