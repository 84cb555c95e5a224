local FLOOR, RADIUS, COUNTDOWN = 64, 7, 5

local match = game.state("match", { phase = "waiting", players = 0 })

local function announce(text: string)
	for _, player in room.players() do
		player:set("banner", "text", text)
	end
end

local function standing(): { Node }
	return nodes.tagged("standing")
end

game.on("create", function()
	local edge = RADIUS + 1
	blocks.fill(vec3(-edge, FLOOR - 14, -edge), vec3(edge, FLOOR - 14, edge), "lava")
	blocks.fill(vec3(-RADIUS, FLOOR, -RADIUS), vec3(RADIUS, FLOOR, RADIUS), "snow")
	for _, corner in { vec3(-edge, 0, -edge), vec3(edge, 0, -edge), vec3(-edge, 0, edge), vec3(edge, 0, edge) } do
		blocks.fill(corner + vec3(0, FLOOR - 14, 0), corner + vec3(0, FLOOR + 3, 0), "obsidian")
		blocks.set(corner + vec3(0, FLOOR + 4, 0), "red_lamp")
	end
	room.set_environment({ time = 16.5, fog = "#e8b088" })
end)

game.on("join", function(player)
	-- Each faces the middle, from a side of their own.
	local yaw = ({ 0, 2, 1, 3 })[#room.players()] * math.pi / 2
	player:teleport(vec3(0.5 + 5 * math.sin(yaw), FLOOR + 1, 0.5 + 5 * math.cos(yaw)), yaw)
	if match.phase ~= "waiting" then
		rooms.leave(player)
	elseif #room.players() < 2 then
		announce("Waiting for a rival. /leave goes back.")
	else
		timers.after(COUNTDOWN, "begin")
	end
end)

game.on("tick", function()
	local left = timers.left("begin")
	if left then
		announce(`{#room.players()} players. It starts in {math.ceil(left)}.`)
	end
end)

game.timer("begin", function()
	if #room.players() < 2 then
		return announce("Waiting for a rival. /leave goes back.")
	end
	match.phase, match.players = "playing", #room.players()
	for _, player in room.players() do
		player:add_tag("standing")
		analytics.progress(player, "spleef", "start")
	end
	announce("Dig!")
	chat.say("<yellow>The match has begun")
	rooms.lock(true)
end)

game.on("allow_edit", function(player, edit)
	return player:has_tag("standing") and edit.before == "snow" and edit.after == "air"
end)

-- Returns their place.
local function knock_out(player: Node): number
	local place = #standing()
	player:remove_tag("standing")
	chat.say("<red>{}</red> is out", player:name())
	analytics.progress(player, "spleef", "fail")
	if place == 2 then
		local winner = standing()[1]
		winner:remove_tag("standing")
		local values = storage.of(winner)
		values:set("wins", (values:get("wins") or 0) + 1)
		analytics.progress(winner, "spleef", "complete")
		announce(`{winner:name()} wins`)
		timers.after(3, "end")
	end
	return place
end

game.on("fell_out", function(player)
	if player:has_tag("standing") then
		rooms.leave(player, { place = knock_out(player), of = match.players })
	end
end)

game.on("leave", function(player)
	if player:has_tag("standing") then
		knock_out(player)
	end
end)

game.timer("end", function()
	for _, player in room.players() do
		task.spawn(rooms.leave, player, { place = 1, of = match.players })
	end
end)
