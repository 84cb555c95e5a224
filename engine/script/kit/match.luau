-- A match: waiting, in progress through its rounds and phases, ended, and waiting again. Its state is the trait kit:match.

local actors = require("./actors")
local arguments = require("./arguments")
local contestants = require("./contestants")
local health = require("./health")
local levels = require("./levels")
local match_rules = require("./match_rules")
local signals = require("./signals")
local teams = require("./teams")

local match = {}

--- docs/matches.md lists these, with what each is given.
local on, emit = signals.new({ "waiting", "start", "round", "phase", "round_end", "end", "spawn", "kill", "changed" })
match.on = on
match.contestants = contestants.all

local TRAIT, ROUND_TIMERS = "kit:match", { "kit:start", "kit:time", "kit:phase", "kit:round", "kit:muster", "kit:judge", "kit:restart" }

-- These keep a large match within a tick's budget.
local RESPAWNS_PER_TICK, SWEPT_PER_TICK = 8, 100

local rules: any = nil

-- Those who are still to be put at a start, the last round's actors, and the rules' level as it was at the last reload.
local kept = game.state(TRAIT, { due = {} :: { Node }, stale = {} :: { Node }, level = "" })

local function own(): Node
	return nodes.find(TRAIT) or nodes.spawn({ name = TRAIT, always_relevant = true, traits = { [TRAIT] = { teams = match.settings().teams } } })
end

--- A copy of the trait kit:match.
function match.state(): any
	return own():get(TRAIT)
end

--- Whether a round is being played. Only then do points count, and can contestants be hurt.
function match.is_live(): boolean
	return own():get(TRAIT, "is_live")
end

--- The rules, with their defaults.
function match.settings(): any
	return rules or arguments.fail("", "call match.rules first")
end

local function write(fields: { [string]: any })
	own():set(TRAIT, fields)
	emit("changed")
end

local function sides(): { match_rules.Side }
	return match_rules.sides(own():get(TRAIT, "teams"), contestants.all())
end

local function stop_timers()
	for _, name in ROUND_TIMERS do
		timers.cancel(name)
	end
end

local function count_down(seconds: number?, timer: string): number
	if seconds then
		timers.after(seconds, timer)
	end
	return if seconds then room.time() + seconds else 0
end

local function lock(is_locked: boolean)
	if rules.late_join == "closed" then
		task.spawn(pcall, rooms.lock, is_locked)
	end
end

local function judge_soon()
	-- All that happens in one tick counts, so two can reach the score together.
	if not timers.left("kit:judge") then
		timers.after(0, "kit:judge")
	end
end

--- Brings a contestant back at a start, at once.
function match.respawn(node: Node)
	if not contestants.has(node) then
		arguments.fail("", "only a contestant can respawn; give a mob to match.enter first")
	end
	contestants.revive(node, rules)
	emit("spawn", node)
	emit("changed")
end

local function respawn_all()
	kept.due = contestants.all()
	timers.after(0, "kit:muster")
end

local function sweep()
	kept.stale = {}
	for _, node in actors.all() do
		if node:get("kit:actor", "level") == "" and not (node:parent() or node:is_persistent() or contestants.has(node)) then
			table.insert(kept.stale, node)
		end
	end
	timers.after(0, "kit:sweep")
end

local function sweep_some()
	if #kept.stale > 0 then
		timers.after(0, "kit:sweep")
	end
	for _ = 1, SWEPT_PER_TICK do
		if #kept.stale > 0 then
			actors.destroy(table.remove(kept.stale) :: Node, "reset")
		end
	end
end

local function reset_scores(keys: { string })
	local held = own():get(TRAIT, "teams")
	for _, key in keys do
		for _, team in held do
			team[key] = team[key] and 0
		end
		for _, node in contestants.all() do
			node:set("kit:score", key, 0)
		end
	end
	own():set(TRAIT, "teams", held)
end

local function consider_starting()
	if match.state().state ~= "waiting" then
		return
	elseif #contestants.split() < rules.min_players or levels.is_editing() then
		timers.cancel("kit:start")
		write({ ends = 0 })
	elseif not timers.left("kit:start") then
		write({ ends = count_down(rules.start_delay, "kit:start") })
	end
end

--- Gives up any match, and waits for the next.
function match.restart()
	match.settings()
	stop_timers()
	lock(false)
	sweep()
	own():set(TRAIT, "teams", rules.teams)
	reset_scores({ "score", "points", "wins", "kills", "deaths" })
	write({ state = "waiting", is_live = false, round = 0, phase = "", ends = 0, is_sudden_death = false, winner = "", winning_team = 0, reason = "" })
	if not levels.is_editing() then
		respawn_all()
	end
	consider_starting()
	emit("waiting")
end

--- Goes to one of the rules' phases.
function match.set_phase(name: string)
	for _, phase in rules.phases do
		if phase.name == name then
			timers.cancel("kit:phase")
			local ends, limit = count_down(phase.seconds, "kit:phase"), timers.left("kit:time")
			write({ phase = name, ends = if limit and (ends == 0 or room.time() + limit < ends) then room.time() + limit else ends })
			emit("phase", name)
			return
		end
	end
	arguments.fail("", `the rules have no phase "{name}"`)
end

local function is_round_due(): boolean
	local state = match.state()
	return state.state == "in_progress" and state.round > 0 and not state.is_live and state.reason == ""
end

local function begin_round()
	write({ is_live = true, ends = count_down(rules.time_limit, "kit:time"), sides = match_rules.count(sides(), "members") })
	emit("round", match.state().round)
	if rules.phases[1] and match.is_live() then
		match.set_phase(rules.phases[1].name)
	end
end

-- Its timer is set first, so an error in a handler of `spawn` holds up nobody else.
local function muster()
	timers.after(0, "kit:muster")
	for _ = 1, RESPAWNS_PER_TICK do
		local node = table.remove(kept.due, 1)
		if node and contestants.has(node) then
			node:remove("kit:checkpoint")
			match.respawn(node)
		end
	end
	-- The bots of `fighters.fill` come one a tick, and are no latecomers.
	if #kept.due == 0 and #kept.stale == 0 and not timers.left("kit:fill") then
		timers.cancel("kit:muster")
		if is_round_due() then
			begin_round()
		end
	end
end

local function next_round()
	sweep()
	contestants.balance(rules)
	reset_scores({ "points" })
	write({ round = match.state().round + 1, phase = "", ends = 0, is_sudden_death = false, winner = "", winning_team = 0, reason = "" })
	if rules.level then
		levels.reset(rules.level)
	else
		respawn_all()
	end
end

--- Starts a match that is waiting, whoever is there.
function match.start()
	if match.state().state == "waiting" then
		stop_timers()
		lock(true)
		own():set(TRAIT, "teams", rules.teams)
		timers.after(0, "kit:round")
		write({ state = "in_progress", ends = 0 })
		emit("start")
	end
end

local function add(to: number | Node, key: string, amount: number)
	if type(to) == "number" then
		local held = own():get(TRAIT, "teams")
		local team = held[to] or arguments.fail("", `there is no team {to}`)
		team[key] += amount
		own():set(TRAIT, "teams", held)
	else
		to:set("kit:score", key, to:get("kit:score", key) + amount)
	end
end

--- Ends the round that is being played. The winner is a team's number, a contestant, or `nil` for nobody.
function match.finish(winner: (number | Node)?, reason: string?)
	if not match.is_live() then
		return
	elseif winner and type(winner) ~= "number" and not (type(winner) == "userdata" and contestants.has(winner)) then
		arguments.fail("", "a winner is a team's number, a contestant, or nil")
	end
	local id: any = if type(winner) == "userdata" and #rules.teams > 0 then (winner :: any):team() else winner
	if id then
		add(id, "wins", 1)
	end
	stop_timers()
	local leader, wins = match_rules.leader(sides(), "wins")
	local is_over = match.state().round >= rules.rounds or wins > rules.rounds / 2
	local named: any = nil
	for _, side in sides() do
		if side.id == (if is_over then wins > 0 and leader and leader.id else id) then
			named = side
		end
	end
	write({
		state = if is_over then "ended" else "in_progress",
		is_live = false,
		reason = reason or "script",
		winner = if named then named.name else "",
		winning_team = if named and type(named.id) == "number" then named.id else 0,
		ends = if is_over then count_down(if rules.restarts then rules.restart_delay else nil, "kit:restart") else count_down(rules.round_delay, "kit:round"),
	})
	emit("round_end", id, reason or "script")
	if is_over then
		emit("end", named and named.id, reason or "script")
	end
end

--- Gives points to a team by its number, or to a contestant and their team.
function match.score(to: number | Node, points: number?)
	local amount = arguments.check({ type = "number", default = 1 }, points, "the points")
	if match.is_live() and (type(to) == "number" or contestants.has(to)) then
		if type(to) ~= "number" then
			add(to, "score", amount)
			add(to, "points", amount)
		end
		if #rules.teams > 0 or type(to) == "number" then
			add(if type(to) == "number" then to else to:get("kit:score", "team"), "points", amount)
		end
		emit("changed")
		judge_soon()
	end
end

--- Has a mob take part as players do, in a team or else in the smallest.
function match.enter(node: Node, team: number?)
	if team and not match.settings().teams[team] then
		arguments.fail("", `there is no team {team}`)
	end
	contestants.add(node, team, match.settings())
	match.respawn(node)
	if match.is_live() and (rules.late_join ~= "play" or not rules.respawns) and node:exists() then
		contestants.bench(node)
	elseif match.is_live() then
		own():set(TRAIT, "sides", math.max(match.state().sides, match_rules.count(sides(), "members")))
	end
	consider_starting()
end

local function judge(is_time_up: boolean)
	if match.is_live() then
		local reason, side = match_rules.verdict(rules, match.state(), sides(), is_time_up)
		if reason == "tie" then
			timers.cancel("kit:time")
			timers.cancel("kit:phase")
			write({ is_sudden_death = true, ends = 0 })
		elseif reason then
			match.finish(side and side.id, reason)
		end
	end
end

-- This comes before the game's own handlers, which may destroy the node.
health.on("died", function(node: Node, hit: health.Hit)
	if not rules or node:get("kit:score", "is_out") then
		return
	end
	local killer = if contestants.has(hit.instigator) then hit.instigator else nil
	if not contestants.has(node) then
		if killer and match.is_live() and node:has("walker") and teams.are_enemies(killer, node) then
			add(killer, "kills", 1)
			match.score(killer, rules.mob_score)
		end
		return
	end
	if node:has("kit:avatar") then
		node:set("kit:avatar", "pose", "down")
	end
	if match.is_live() then
		add(node, "deaths", 1)
		if killer and teams.are_enemies(killer, node) then
			add(killer, "kills", 1)
			match.score(killer, rules.kill_score)
		elseif killer then
			match.score(killer, -rules.kill_score)
		end
		judge_soon()
	end
	timers.after(rules.respawn_delay, "kit:respawn", node)
	emit("kill", node, hit)
	emit("changed")
end)

-- One who is given health where they lie stays there.
health.on("changed", function(node: Node)
	if rules and timers.left("kit:respawn", node) and health.is_alive(node) then
		contestants.stand_up(node)
	end
end)

local function left(node: Node)
	if contestants.has(node) then
		contestants.remove(node)
		if #contestants.split() == 0 and rules.min_players > 0 and match.state().state ~= "waiting" then
			match.restart()
		end
		consider_starting()
		judge_soon()
		emit("changed")
	end
end

-- A blow of one who has left, such as their grenade, still has their team.
local function is_friendly(node: Node, hit: health.Hit): boolean
	local source = hit.instigator or hit.cause
	return source ~= nil and source ~= node and source:exists() and not teams.are_enemies(source, node)
end

local function has_same_teams(): boolean
	local held = own():get(TRAIT, "teams")
	for place, team in rules.teams do
		if not held[place] or held[place].name ~= team.name or held[place].color ~= team.color then
			return false
		end
	end
	return #held == #rules.teams
end

-- A match can't go on with other teams or in another level. New code may also be the first to have rules.
local function follow_rules()
	local level = rules.level or ""
	if not has_same_teams() or kept.level ~= level then
		kept.level = level
		for _, node in contestants.all() do
			node:set_team(nil)
			node:set("kit:score", "team", 0)
			node:set("kit:style", "tint", "")
		end
		contestants.balance(rules)
		match.restart()
	end
	for _, player in room.players() do
		if not contestants.has(player) then
			match.enter(player)
		end
	end
	consider_starting()
end

local function hear_timers()
	game.timer("kit:muster", muster)
	game.timer("kit:sweep", sweep_some)
	game.timer("kit:start", match.start)
	game.timer("kit:round", next_round)
	game.timer("kit:restart", match.restart)
	for name, is_time_up in { ["kit:judge"] = false, ["kit:time"] = true } do
		game.timer(name, function()
			judge(is_time_up)
		end)
	end
	game.timer("kit:phase", function()
		for place, phase in rules.phases do
			if phase.name == match.state().phase and rules.phases[place + 1] then
				return match.set_phase(rules.phases[place + 1].name)
			end
		end
		return judge(true)
	end)
	game.timer("kit:respawn", function(node: Node)
		if contestants.has(node) and (rules.respawns or not match.is_live()) then
			match.respawn(node)
		elseif contestants.has(node) then
			contestants.bench(node)
			emit("changed")
		end
	end)
end

--- At the top level: has the room run matches. Every player takes part.
function match.rules(given: match_rules.Rules)
	if rules then
		arguments.fail("", "a room has one set of rules")
	end
	rules = match_rules.read(given)
	if rules.level then
		levels.start(rules.level)
	end
	hear_timers()
	game.on("start", function()
		kept.level = rules.level or ""
		consider_starting()
	end)
	game.on("reload", follow_rules)
	game.on("join", function(player: Node)
		player:remove("kit:checkpoint")
		match.enter(player)
	end)
	game.on("leave", left)
	actors.on("ended", left)
	-- These hear of a mob that is destroyed as a plain node or unloads, and of a saved one that loads.
	game.watch({ tags = { contestants.TAG } }, {
		exit = function()
			if nodes.find(TRAIT) then
				judge_soon()
				emit("changed")
			end
		end,
	})
	game.watch({ tags = { contestants.TAG }, without = { "kit:score" } }, {
		enter = function(node: Node)
			if node:exists() and not contestants.has(node) then
				match.enter(node)
			end
		end,
	})
	health.filter(function(node: Node, hit: health.Hit): number?
		return if not rules.friendly_fire and is_friendly(node, hit) or contestants.has(node) and not match.is_live() then 0 else nil
	end)
	levels.on("editing", match.restart)
	levels.on("loaded", function(name: string)
		-- Those who came before the level had nowhere to start. Its actors begin before a round does.
		if name == arguments.word(rules.level or "") and (is_round_due() or match.state().state == "waiting") then
			respawn_all()
		end
	end)
end

return match
