local course = require("./course")

local checkpoints = {}
for _, pad in course do
	if string.find(pad.block, "lamp") then
		table.insert(checkpoints, pad)
	end
end

local function show_board(best)
	local lines = {}
	for place, entry in best or {} do
		lines[place] = string.format("%d. %s %.2f s", place, entry.name, entry.seconds)
	end
	local board = nodes.find("board") or nodes.spawn({ name = "board", always_relevant = true })
	board:set("board", "lines", lines)
end

local function build()
	for _, pad in course do
		local half = vec3(pad.radius, 0, pad.radius)
		blocks.fill(pad.at - half, pad.at + half, pad.block)
	end
	blocks.fill(vec3(-16, 55, -48), vec3(20, 55, 16), "lava")
	show_board((storage.game:get("best")))
end

game.on("start", build)
game.on("reload", build)

local function put_back(player: Node)
	local pad = checkpoints[player:get("run", "checkpoint") + 1]
	player:teleport(pad.at + vec3(0.5, 1, 0.5), 0)
end

local function restart(player: Node)
	player:set("run", { checkpoint = 0, is_running = false })
	put_back(player)
end

local function finish(player: Node)
	local entry = { id = player:player_id(), name = player:name(), seconds = player:get("run", "seconds") }
	chat.say("<green>{}</green> has finished in <b>{}</b> s", entry.name, string.format("%.2f", entry.seconds))
	restart(player)
	show_board(storage.game:update("best", function(best)
		local kept = { entry }
		for _, other in best or {} do
			if other.id ~= entry.id then
				table.insert(kept, other)
			elseif other.seconds <= entry.seconds then
				return nil
			end
		end
		table.sort(kept, function(a, b)
			return a.seconds < b.seconds
		end)
		return table.move(kept, 1, 10, 1, {})
	end))
end

local function is_on(cell: Vec3?, pad): boolean
	return cell ~= nil and cell.y == pad.at.y and math.max(math.abs(cell.x - pad.at.x), math.abs(cell.z - pad.at.z)) <= pad.radius
end

game.on("join", restart)

game.trait("run", {
	after_physics = function(player, seconds)
		local run, state = player:get("run"), player:walk_state()
		local cell = state and state.cell
		if player:position().y < 57 then
			put_back(player)
		elseif run.checkpoint == 0 and is_on(cell, checkpoints[1]) then
			player:set("run", "is_running", false)
		elseif not run.is_running and cell then
			player:set("run", { is_running = true, seconds = 0 })
		elseif run.is_running then
			player:set("run", "seconds", run.seconds + seconds)
		end
		if run.is_running and is_on(cell, checkpoints[run.checkpoint + 2]) then
			player:set("run", "checkpoint", run.checkpoint + 1)
			analytics.funnel(player, "course", run.checkpoint + 1)
			if run.checkpoint + 2 == #checkpoints then
				finish(player)
			else
				chat.tell(player, "<cyan>Checkpoint {}", run.checkpoint + 1)
			end
		end
	end,
})

game.on("allow_edit", function(player)
	return player:is_operator()
end)

chat.command("restart", { help = "Goes back to the start." }, restart)
