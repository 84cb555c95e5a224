-- What a game can say of its matches, and who is ahead by that.

local arguments = require("./arguments")

local match_rules = {}

--- Times are seconds. docs/matches.md has the defaults.
export type Rules = {
	level: string?,
	min_players: number?,
	start_delay: number?,
	time_limit: number?,
	score_to_win: number?,
	kill_score: number?,
	mob_score: number?,
	health: number?,
	respawns: boolean?,
	respawn_delay: number?,
	shield: number?,
	late_join: ("play" | "watch" | "closed")?,
	teams: { { name: string, color: string? } }?,
	friendly_fire: boolean?,
	last_standing: boolean?,
	on_tie: ("draw" | "sudden_death")?,
	rounds: number?,
	round_delay: number?,
	phases: { { name: string, seconds: number? } }?,
	restarts: boolean?,
	restart_delay: number?,
}

--- A team, or with no teams one contestant.
export type Side = { id: number | Node, name: string, points: number, wins: number, members: number, alive: number }

local function seconds(default: number?): arguments.Spec
	return { type = "number", default = default, optional = true, min = 0, max = 3e7 }
end

local function flag(default: boolean): arguments.Spec
	return { type = "bool", default = default }
end

local RULES = {
	level = "text?",
	min_players = { type = "int", default = 1, min = 0 },
	start_delay = seconds(5),
	time_limit = seconds(),
	score_to_win = { type = "number", optional = true, min = 1e-9 },
	kill_score = { type = "number", default = 1 },
	mob_score = { type = "number", default = 0 },
	health = { type = "number", default = 100, min = 1e-9 },
	respawns = flag(true),
	respawn_delay = seconds(3),
	shield = seconds(0),
	late_join = { type = "enum", choices = { "play", "watch", "closed" }, default = "play" },
	teams = { type = "list", default = {}, of = { type = "record", fields = { name = "text", color = { type = "color", default = "#ffffff" } } } },
	friendly_fire = flag(false),
	last_standing = flag(false),
	on_tie = { type = "enum", choices = { "draw", "sudden_death" }, default = "draw" },
	rounds = { type = "int", default = 1, min = 1 },
	round_delay = seconds(4),
	phases = { type = "list", default = {}, of = { type = "record", fields = { name = "name", seconds = seconds() } } },
	restarts = flag(true),
	restart_delay = seconds(10),
}

function match_rules.read(given: Rules?): any
	local rules = arguments.read(RULES, given, "the rules")
	if #rules.teams > 64 then
		arguments.fail("the rules.teams", "a match may have 64 teams")
	end
	return rules
end

--- `teams` is the field of the trait kit:match.
function match_rules.sides(teams: { any }, contestants: { Node }): { Side }
	local sides = {}
	for team, held in teams do
		sides[team] = { id = team, name = held.name, points = held.points, wins = held.wins, members = 0, alive = 0 } :: any
	end
	for _, node in contestants do
		local score = node:get("kit:score")
		if #teams == 0 then
			table.insert(sides, { id = node, name = node:name(), points = score.points, wins = score.wins, members = 0, alive = 0 })
		end
		local side = sides[if #teams == 0 then #sides else score.team]
		if side then
			side.members += 1
			side.alive += if not score.is_out and (node:get("kit:health", "points") or 1) > 0 then 1 else 0
		end
	end
	return sides
end

--- The one side with the most of something, or `nil` if several have, and how much that is.
function match_rules.leader(sides: { Side }, key: string): (Side?, number)
	local leader, most = nil, -math.huge
	for _, side in sides :: any do
		if side[key] >= most then
			leader, most = if side[key] > most then side else nil, side[key]
		end
	end
	return leader, most
end

--- How many sides have any of something.
function match_rules.count(sides: { Side }, key: string): number
	local count = 0
	for _, side in sides :: any do
		count += if side[key] > 0 then 1 else 0
	end
	return count
end

--- Why a round is over and who has won it, or `"tie"` if that is for sudden death to say, or nothing if it goes on.
function match_rules.verdict(rules: any, state: any, sides: { Side }, is_time_up: boolean): (string?, Side?)
	if rules.last_standing and match_rules.count(sides, "alive") <= math.min(1, state.sides - 1) then
		local last, alive = match_rules.leader(sides, "alive")
		return "last_standing", if alive > 0 then last else nil
	end
	local leader, most = match_rules.leader(sides, "points")
	local reason = if state.is_sudden_death then "sudden_death" elseif most >= (rules.score_to_win or math.huge) then "score" elseif is_time_up then "time" else nil
	if reason and not leader and rules.on_tie == "sudden_death" then
		return "tie", nil
	end
	return reason, leader
end

return match_rules
