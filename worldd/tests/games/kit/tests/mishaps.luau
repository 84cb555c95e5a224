local support = require("./support")

local function play(options)
	local ann = bots.join("ann", { world = rooms.create("mishaps", options).name })
	assert(ann:hear("live, and the lever has begun: true", 20), "no round has begun after the level's actors")
	return ann
end

local function state()
	return nodes.find("kit:match"):get("kit:match")
end

local function watchers()
	local count = 0
	for _, node in nodes.tagged("kit:contestant") do
		count += if node:get("kit:score", "is_out") then 1 else 0
	end
	return count
end

test("a match of 256 plays its rounds, and the scoreboard has the best of both teams", function()
	local ann = play({ contestants = 256, rules = { rounds = 2, time_limit = 2, round_delay = 1, restart_delay = 1 } })
	task.wait(0.6)
	local rows = nodes.find("kit:hud:all:kit:scoreboard"):get("kit:widget", "rows")
	assert(#nodes.tagged("kit:contestant") == 256 and #rows == 66 and rows[66].cells[1] == "and 192 more")
	local last = nodes.tagged("kit:contestant")[256]
	last:set("kit:score", "score", 9)
	support.ask(ann, "/do hunt", "done")
	task.wait(0.6)
	assert(string.find(json.encode(nodes.find("kit:hud:all:kit:scoreboard"):get("kit:widget", "rows")), last:name(), 1, true))
	assert(ann:hear("live", 20) and state().round == 2 and ann:hear("live", 30) and state().round == 1)
end)

test("with no respawns, bots are no latecomers and keep their places, and one that is destroyed has lost", function()
	local ann = play({ contestants = 10, rules = { respawns = false, last_standing = true } })
	assert(#nodes.tagged("kit:contestant") == 10 and watchers() == 0)
	bots.join("bo", { world = ann:room() })
	task.wait(0.5)
	assert(#nodes.tagged("class:statue") == 9 and watchers() == 1)
	for _, node in nodes.tagged("class:statue") do
		if node:team() == 2 then
			node:destroy()
		end
	end
	task.wait(0.5)
	assert(state().reason == "last_standing" and state().winning_team == 1 and #nodes.tagged("kit:contestant") == 10)
end)

for _, deed in { "die", "spectate" } do
	test(`one who is out uses nothing, takes nothing and is not hurt: {deed}`, function()
		local ann = play({ rules = { respawn_delay = 60 } })
		ann:node():teleport(vec3(0, 64, 10))
		support.ask(ann, "/do chest", "done")
		assert(ann:use(nodes.find("lever")) and ann:hear("pulled"))
		support.ask(ann, `/do {deed}`, "done")
		ann:use(nodes.find("lever"))
		ann:send("kit:action", { name = "shout" })
		ann:send("kit:action", { name = "wave" })
		ann:send("kit:press", { widget = nodes.find(`kit:hud:{ann:node():id()}:kit:chest`), slot = 1 })
		ann:send("kit:action", { name = "wave", phase = "up" })
		assert(ann:hear("ed") == "waved up" and ann:node():get("kit:inventory", "slots")[1].count == 0)
		support.ask(ann, "/do hurt", "done: 0")
	end)
end

test("a mob that a handler destroys as it dies still scores, and an actor goes though its hook fails", function()
	local ann = play({})
	support.ask(ann, "/do hunt", "done")
	assert(ann:node():get("kit:score", "score") == 5)
	support.ask(ann, "/do crack", "done: false")
end)

test("what a team-mate has thrown does no harm after they have gone", function()
	support.ask(play({}), "/do stray", "done: 0")
end)

test("a reload leaves a match alone, unless the teams have changed", function()
	local ann = play({})
	bots.snapshot("same")
	task.wait(0.2)
	assert(state().is_live)
	nodes.find("kit:match"):set("kit:match", "teams", {})
	bots.snapshot("other")
	task.wait(0.2)
	assert(state().state == "waiting" and #state().teams == 2 and ann:node():team() == 1 and ann:hear("live"))
end)

test("a mob that has loaded with no score is entered again", function()
	local ann = play({})
	local mob = nodes.spawn({ at = vec3(0, 64, 0), tags = { "kit:contestant" }, traits = { walker = {} } })
	support.ask(ann, "/do hunt", "done")
	task.wait(0.2)
	assert(mob:get("kit:score", "team") == 2)
end)

test("bots give way to a mob that the game has entered, and never the other way", function()
	local ann = play({ contestants = 2 })
	support.ask(ann, "/do guest", "done")
	bots.join("bo", { world = ann:room() })
	task.wait(0.3)
	assert(nodes.find("guest") and #nodes.tagged("class:statue") == 1)
end)

test("one who is given health where they lie stays there", function()
	local ann = play({})
	ann:node():teleport(vec3(0, 64, 12))
	support.ask(ann, "/do die", "done")
	support.ask(ann, "/do raise", "done")
	task.wait(4)
	assert(ann:node():position().z == 12 and not nodes.find(`kit:hud:{ann:node():id()}:kit:down`))
end)

test("a reload works out attributes anew", function()
	local ann = play({})
	ann:node():set("kit:stats", "values", { { name = "damage_taken", value = 0 } })
	bots.snapshot("copy")
	support.ask(ann, "/do hurt", "done: 10")
end)

test("a spectator is free once the one whom they follow is gone, and nobody takes over the dead", function()
	local ann = play({})
	local function is_free()
		task.wait(0.3)
		local player = ann:node()
		return player:get("kit:away", "is_spectator") and not player:parent() and not player:get("kit:camera")
	end
	support.ask(ann, "/do corpse", "done: false")
	support.ask(ann, "/do follow", "done")
	nodes.find("star"):destroy()
	assert(is_free())
	local bo = bots.join("bo", { world = ann:room() })
	support.ask(ann, "/do follow", "done")
	bo:leave()
	assert(is_free())
end)

test("thousands of actors are swept away before the next round", function()
	local ann = play({})
	support.ask(ann, "/do litter", "done")
	assert(ann:hear("live") and #nodes.tagged("class:world_text") == 0)
end)
