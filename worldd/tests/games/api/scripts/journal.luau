-- What the game has heard. `/journal` hands it to a test, and empties it.

local state = game.state("journal", { lines = {} })

chat.command("journal", { help = "Sends what the game has heard" }, function(player)
	room.send(player, "journal", { lines = state.lines })
	state.lines = {}
end)

return function(...: any)
	local parts = table.pack(...)
	for index = 1, parts.n do
		parts[index] = tostring(parts[index])
	end
	table.insert(state.lines, table.concat(parts, " "))
end
