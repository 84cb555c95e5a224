local PAD = "green_lamp"

game.on("create", function()
	blocks.fill(vec3(-9, 64, -9), vec3(9, 65, 9), "bricks")
	blocks.fill(vec3(-8, 64, -8), vec3(8, 64, 8), "oak_planks")
	blocks.fill(vec3(-8, 65, -8), vec3(8, 65, 8), "air")
	blocks.fill(vec3(-1, 64, -3), vec3(1, 64, -1), PAD)
end)

game.on("join", function(player, result)
	player:teleport(room.spawn_point(), 0)
	local wins = storage.of(player):get("wins") or 0
	player:set("banner", "text", `Wins: {wins}. Step on the green pad to play.`)
	if result then
		chat.tell(player, "You came <b>{}</b> of {}", result.place, result.of)
	end
end)

game.on("allow_edit", function(player)
	return player:is_operator()
end)

game.on("tick", function()
	for _, player in room.players() do
		local state = player:walk_state()
		if state and state.block == PAD and not player:has_tag("matched") then
			player:add_tag("matched")
			task.spawn(function()
				if not pcall(rooms.match, player, "arena") and player:exists() then
					player:teleport(room.spawn_point())
					player:remove_tag("matched")
					chat.tell(player, "<red>No arena is free; try again")
				end
			end)
		end
	end
end)
