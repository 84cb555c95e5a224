-- Those who take part in a match: their teams, and their coming back to life.

local health = require("./health")
local places = require("./classes/places")
local possession = require("./possession")
local stats = require("./stats")
local teams = require("./teams")

local contestants = {}

local TAG = "kit:contestant"

--- Players and mobs, oldest first.
function contestants.all(): { Node }
	return nodes.tagged(TAG)
end

function contestants.has(node: Node?): boolean
	return node ~= nil and node:exists() and node:has_tag(TAG)
end

--- The players, and the mobs.
function contestants.split(): ({ Node }, { Node })
	local players, mobs = {}, {}
	for _, node in contestants.all() do
		table.insert(if node:player_id() then players else mobs, node)
	end
	return players, mobs
end

function contestants.set_team(node: Node, team: number, rules: any)
	node:set_team(team)
	node:set("kit:score", "team", team)
	node:set("kit:style", "tint", rules.teams[team].color)
end

--- Players are spread evenly by themselves, and mobs make up the numbers.
function contestants.add(node: Node, team: number?, rules: any)
	local rivals = if node:player_id() then contestants.split() else contestants.all()
	node:remove("kit:score")
	node:set("kit:score")
	if #rules.teams > 0 then
		contestants.set_team(node, team or teams.smallest(rivals, #rules.teams), rules)
	end
	node:add_tag(TAG)
end

function contestants.remove(node: Node)
	node:remove_tag(TAG)
end

function contestants.balance(rules: any)
	if #rules.teams > 0 then
		local players, mobs = contestants.split()
		teams.balance(players, #rules.teams)
		for _, mob in mobs do
			mob:set_team(teams.smallest(players, #rules.teams))
			table.insert(players, mob)
		end
		for _, node in players do
			contestants.set_team(node, node:team() :: number, rules)
		end
	end
end

--- Puts one at a start, whole.
function contestants.revive(node: Node, rules: any)
	possession.release(node)
	timers.cancel("kit:respawn", node)
	node:set("kit:score", "is_out", false)
	stats.clear(node)
	health.give(node, if node:player_id() then rules.health else nil)
	if node:get("kit:avatar", "pose") == "down" then
		node:set("kit:avatar", "pose", "normal")
	end
	places.send_to_start(node)
	if rules.shield > 0 then
		stats.add_tag(node, "immune", rules.shield)
	end
end

--- Has one sit out the rest of the round.
function contestants.bench(node: Node)
	node:set("kit:score", "is_out", true)
	stats.add_tag(node, "state.dead.watching", 3e7)
	if node:player_id() then
		-- The dead can't move, and a spectator should.
		stats.remove(node, "kit:dead")
		node:set("kit:health", "points", 0)
		possession.spectate(node)
	end
end

return contestants
