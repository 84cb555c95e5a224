-- Matches, as players and mobs come, die and go. The rest of this module is in match_state.luau and match_flow.luau.

local actors = require("./actors")
local arguments = require("./arguments")
local contestants = require("./contestants")
local health = require("./health")
local levels = require("./levels")
local flow = require("./match_flow")
local match_rules = require("./match_rules")
local shared = require("./match_state")
local teams = require("./teams")

local TRAIT, match, rules, emit = shared.TRAIT, shared.match, shared.rules, shared.emit
local own, sides, add, judge_soon = shared.own, shared.sides, shared.add, shared.judge_soon

-- The rules' level, as it was at the last reload.
local kept = game.state("kit:rules", { level = "" })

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
	flow.consider_starting()
end

-- This comes before the game's own handlers, which may destroy the node.
health.on("died", function(node: Node, hit: health.Hit)
	if not next(rules) or node:get("kit:score", "is_out") then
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
	if next(rules) and timers.left("kit:respawn", node) and health.is_alive(node) then
		contestants.stand_up(node)
	end
end)

local function left(node: Node)
	if contestants.has(node) then
		contestants.remove(node)
		if #contestants.split() == 0 and rules.min_players > 0 and match.state().state ~= "waiting" then
			match.restart()
		end
		flow.consider_starting()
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
	flow.consider_starting()
end

--- At the top level: has the room run matches. Every player takes part.
function match.rules(given: match_rules.Rules)
	if next(rules) then
		arguments.fail("", "a room has one set of rules")
	end
	for key, value in match_rules.read(given) do
		rules[key] = value
	end
	if rules.level then
		levels.start(rules.level)
	end
	flow.hear_timers()
	game.on("start", function()
		kept.level = rules.level or ""
		flow.consider_starting()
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
		if name == arguments.word(rules.level or "") and (flow.is_round_due() or match.state().state == "waiting") then
			flow.respawn_all()
		end
	end)
end

return match
