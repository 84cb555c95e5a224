-- The course of a match: waiting, in progress through its rounds and phases, ended, and waiting again.

local actors = require("./actors")
local arguments = require("./arguments")
local contestants = require("./contestants")
local levels = require("./levels")
local match_rules = require("./match_rules")
local shared = require("./match_state")

local TRAIT, match, rules, emit = shared.TRAIT, shared.match, shared.rules, shared.emit
local own, write, sides, add, reset_scores = shared.own, shared.write, shared.sides, shared.add, shared.reset_scores

local ROUND_TIMERS = { "kit:start", "kit:time", "kit:phase", "kit:round", "kit:muster", "kit:judge", "kit:restart" }

-- These keep a large match within a tick's budget.
local RESPAWNS_PER_TICK, SWEPT_PER_TICK = 8, 100

-- Those who are still to be put at a start, and the last round's actors.
local kept = game.state(TRAIT, { due = {} :: { Node }, stale = {} :: { Node } })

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

local function judge(is_time_up: boolean)
	if match.is_live() then
		local state = match.state()
		-- Teams have their points, so their members need not be read.
		local all = if #state.teams > 0 and not rules.last_standing then match_rules.sides(state.teams, {}) else sides()
		local reason, side = match_rules.verdict(rules, state, all, is_time_up)
		if reason == "tie" then
			timers.cancel("kit:time")
			timers.cancel("kit:phase")
			write({ is_sudden_death = true, ends = 0 })
		elseif reason then
			match.finish(side and side.id, reason)
		end
	end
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

return { consider_starting = consider_starting, is_round_due = is_round_due, respawn_all = respawn_all, hear_timers = hear_timers }
