local support = require("./support")

local TEAMS = { { name = "Red" }, { name = "Blue" } }

local function play(rules, ...)
	local name, joined = rooms.create("match", rules).name, {}
	for place, who in { ... } do
		joined[place] = bots.join(who, { world = name })
	end
	return table.unpack(joined)
end

local function state()
	return nodes.find("kit:match"):get("kit:match")
end

local function hear(bot, text, seconds)
	assert(bot:hear(text, seconds), `{text} was not heard`)
end

local function score_of(bot)
	local score = bot:node():get("kit:score")
	return `{score.score} {score.kills} {score.deaths}`
end

test("a match waits for players, is won by score, and starts again", function()
	local ann = play({ min_players = 2, score_to_win = 2 }, "ann")
	assert(not ann:hear("[start", 3))
	local bo = bots.join("bo", { world = ann:room() })
	support.ask(ann, "/hit bo", "dealt 0")
	hear(ann, "[round 1")
	support.ask(ann, "/hit bo", "dealt 100")
	support.ask(ann, "/hit bo", "dealt 0")
	task.wait(1.1)
	support.ask(ann, "/hit bo", "[end ann score]")
	assert(state().winner == "ann" and score_of(ann) == "2 2 0" and score_of(bo) == "0 0 2")
	task.wait(0.1)
	assert(table.concat(nodes.find("kit:hud:all:kit:scoreboard"):get("kit:widget", "rows")[2].cells, " ") == "ann 2 2 0")
	hear(ann, "[waiting")
	hear(ann, "[round 1")
	assert(score_of(ann) == "0 0 0" and bo:node():get("kit:health", "points") == 100)
end)

test("a countdown stops when a player goes, and an empty match is given up", function()
	local ann, bo = play({ min_players = 2, start_delay = 3 }, "ann", "bo")
	local name = ann:room()
	bo:leave()
	assert(not ann:hear("[start", 4))
	bo = bots.join("bo", { world = name })
	hear(ann, "[round 1")
	ann:leave()
	bo:leave()
	task.wait(0.3)
	bots.look(name)
	assert(state().state == "waiting")
end)

test("teams are balanced, start apart, and spare each other unless the rules say", function()
	local a, b, c, d = play({ teams = TEAMS, min_players = 4, start_delay = 2, score_to_win = 1 }, "a", "b", "c", "d")
	hear(a, "[round 1")
	assert(a:node():position().x == -8 and b:node():position().x == 8 and c:node():team() == 1)
	support.ask(a, "/hit c", "dealt 0")
	support.ask(a, "/hit d", "[end 1 score]")
	b:leave()
	d:leave()
	local e, f = bots.join("e", { world = a:room() }), bots.join("f", { world = a:room() })
	assert(e:node():team() == 2 and f:node():team() == 2)

	local w, x, y, z = play({ teams = TEAMS, friendly_fire = true, start_delay = 5 }, "w", "x", "y", "z")
	x:leave()
	z:leave()
	hear(w, "[round 1", 10)
	assert(w:node():team() == 1 and y:node():team() == 2)
	local v = bots.join("v", { world = w:room() })
	support.ask(w, "/hit v", "dealt 100")
	assert(v:node():team() == 1 and score_of(w) == "-1 0 0")
end)

test("at the time limit the leader wins, and a tie is a draw or sudden death", function()
	local ann = play({ time_limit = 3, start_delay = 2 }, "ann", "bo")
	hear(ann, "[round 1")
	ann:say("/score")
	hear(ann, "[end ann time]")
	hear(ann, "[end - time]", 12)

	local cy = play({ teams = TEAMS, time_limit = 2, on_tie = "sudden_death", start_delay = 2 }, "cy", "di")
	hear(cy, "[round 1")
	assert(not cy:hear("[end", 4) and state().is_sudden_death)
	cy:say("/both")
	assert(not cy:hear("[end", 1))
	support.ask(cy, "/score", "[end 1 sudden_death]")
end)

test("the last team standing wins the round, the best of three the match, and latecomers watch", function()
	local ann, bo = play({ teams = TEAMS, min_players = 2, last_standing = true, respawns = false, rounds = 3, late_join = "watch" }, "ann", "bo")
	hear(ann, "[round 1")
	local cy = bots.join("cy", { world = ann:room() })
	assert(cy:node():get("kit:score", "is_out") and cy:node():get("walker", "mode") == "no_clip")
	support.ask(bo, "/hit cy", "dealt 0")
	support.ask(bo, "/hit ann", "[round_end 2 last_standing]")
	hear(ann, "[round 2")
	assert(not cy:node():get("kit:score", "is_out") and cy:node():get("walker", "mode") == "walk")
	support.ask(bo, "/hit ann", "dealt 100")
	task.wait(2)
	assert(ann:node():get("kit:away", "is_spectator") and ann:node():get("walker", "fly_speed") > 0 and state().is_live)
	support.ask(cy, "/hit bo", "[round_end 1 last_standing]")
	hear(ann, "[round 3")
	bo:leave()
	hear(ann, "[end 1 last_standing]")
end)

test("phases follow each other, and a closed match takes nobody", function()
	local ann = play({ phases = { { name = "build", seconds = 1 }, { name = "fight", seconds = 3 } }, late_join = "closed", restarts = false }, "ann")
	hear(ann, "[phase build")
	hear(ann, "[phase fight")
	assert(not pcall(bots.join, "bo", { world = ann:room() }))
	hear(ann, "[end ann time]")
	assert(not ann:hear("[waiting", 5))
end)

test("a deathmatch of one table is played to its end, and its bots give way to players", function()
	local ann = bots.join("ann", { world = "deathmatch" })
	assert(task.wait_for(function()
		return state().is_live and #nodes.tagged("kit:contestant") == 6
	end, 10))
	local bo = bots.join("bo", { world = ann:room() })
	task.wait(0.5)
	local sizes = { 0, 0 }
	for _, node in nodes.tagged("kit:contestant") do
		sizes[node:team()] += 1
	end
	assert(sizes[1] == 3 and sizes[2] == 3 and bo:node():team() == 2)
	assert(task.wait_for(function()
		return state().state == "ended"
	end, 200))
	assert(state().reason == "score" and state().teams[state().winning_team].points >= 15)
end)
