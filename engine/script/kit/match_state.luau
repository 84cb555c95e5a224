-- A match's rules, the traits that hold its state and its scores, and its events.

local arguments = require("./arguments")
local contestants = require("./contestants")
local match_rules = require("./match_rules")
local signals = require("./signals")

-- What games get. match_flow.luau and match.luau add to it.
local match = {}

--- docs/matches.md lists these, with what each is given.
local on, emit = signals.new({ "waiting", "start", "round", "phase", "round_end", "end", "spawn", "kill", "changed" })
match.on = on
match.contestants = contestants.all

local TRAIT = "kit:match"

-- Empty until the game has given them.
local rules: any = {}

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
	return if next(rules) then rules else arguments.fail("", "call match.rules first")
end

local function write(fields: { [string]: any })
	own():set(TRAIT, fields)
	emit("changed")
end

local function sides(): { match_rules.Side }
	return match_rules.sides(own():get(TRAIT, "teams"), contestants.all())
end

local function judge_soon()
	-- All that happens in one tick counts, so two can reach the score together.
	if not timers.left("kit:judge") then
		timers.after(0, "kit:judge")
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

return {
	TRAIT = TRAIT, match = match, rules = rules, emit = emit,
	own = own, write = write, sides = sides, add = add, reset_scores = reset_scores, judge_soon = judge_soon,
}
