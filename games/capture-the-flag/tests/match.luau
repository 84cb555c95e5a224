local autopilot = require("@kit/autopilot")

local function state(): any
	return nodes.find("kit:match"):get("kit:match")
end

test("a player takes the other flag, and scores by bringing it home", function()
	local ann = bots.join("ann")
	assert(task.wait_for(function()
		return state().is_live
	end, 10))
	task.wait(1)
	-- The bots stand still, so that only the course is tried.
	for _, node in nodes.tagged("class:fighter") do
		node:remove("kit:brain")
	end
	assert(ann:node():team() == 1 and #nodes.tagged("class:fighter") == 7)
	assert(autopilot.run(ann, { "lane_1", "blue_flag" }))
	task.wait(0.3)
	assert(nodes.find("blue_flag"):get("flag", "carrier") == ann:node())
	assert(autopilot.run(ann, { "lane_4", "red_flag" }))
	task.wait(0.3)
	assert(state().teams[1].points == 1 and ann:node():get("kit:score", "score") == 1)
end)

test("shots break sandbags and not the ground, and the next match has them back", function()
	local ann, sandbag = bots.join("ann"), vec3(-13, 65, 14)
	task.wait(1)
	assert(not ann:dig(ann:node():position() - vec3(0, 1, 0)))
	ann:node():teleport(vec3(-12.5, 64, 18.5))
	for _ = 1, 5 do
		task.wait(0.25)
		ann:send("kit:action", { name = "fire", aim = vec3(0, -0.03, -1) })
		task.wait(0.25)
		ann:send("kit:action", { name = "fire", aim = vec3(0, -1, 0) })
	end
	assert(blocks.get(sandbag) == "air" and blocks.get(vec3(-13, 63, 18)) == "grass")
	assert(task.wait_for(function()
		return state().is_live
	end, 10))
	assert(blocks.get(sandbag) == "sandbag")
end)

test("bots play a match to its end, and a snapshot from its middle ends the same", function()
	local first = rooms.create("match", { min_players = 0, captures = 2 }).name
	task.wait(30)
	bots.look(first)
	assert(state().is_live)
	bots.snapshot("copy")

	local endings = {}
	while not (endings[first] and endings.copy) do
		for _, name in { first, "copy" } do
			bots.look(name)
			if state().state == "ended" and not endings[name] then
				local scores = {}
				for _, node in nodes.tagged("kit:contestant") do
					scores[node:name()] = node:get("kit:score")
				end
				endings[name] = { outcome = state(), scores = scores }
			end
		end
		task.wait(1)
	end
	local outcome, kills = endings.copy.outcome, 0
	for _, score in endings.copy.scores do
		kills += score.kills
	end
	assert(outcome.winner ~= "" and outcome.teams[outcome.winning_team].points > outcome.teams[3 - outcome.winning_team].points)
	assert(kills >= 5, `only {kills} kills`)
	assert(json.encode(endings[first]) == json.encode(endings.copy), json.encode(endings))
end)
