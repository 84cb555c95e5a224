-- Those who take part in a match: their teams, and their coming back to life.

local health = require("./health")
local places = require("./classes/places")
local possession = require("./possession")
local stats = require("./stats")
local teams = require("./teams")

local contestants = {}

local TAG = "kit:contestant"
contestants.TAG = TAG

--- Players and mobs, oldest first.
function contestants.all(): { Node }
	local all = nodes.tagged(TAG)
	-- One that has just loaded has its tag, but no score until it is entered again.
	for place = #all, 1, -1 do
		if not all[place]:has("kit:score") then
			table.remove(all, place)
		end
	end
	return all
end

function contestants.has(node: Node?): boolean
	return node ~= nil and node:exists() and node:has_tag(TAG) and node:has("kit:score")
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
	node:remove("kit:score")
	local rivals = if node:player_id() then contestants.split() else contestants.all()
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
		local sizes = table.create(#rules.teams, 0)
		local function place(node: Node, wanted: number?)
			local team = if wanted and sizes[wanted] then wanted else table.find(sizes, math.min(table.unpack(sizes))) :: number
			sizes[team] += 1
			contestants.set_team(node, team, rules)
		end
		for _, player in players do
			place(player, player:team())
		end
		for _, mob in mobs do
			place(mob, nil)
		end
	end
end

function contestants.stand_up(node: Node)
	timers.cancel("kit:respawn", node)
	if node:get("kit:avatar", "pose") == "down" then
		node:set("kit:avatar", "pose", "normal")
	end
end

--- Puts one at a start, whole.
function contestants.revive(node: Node, rules: any)
	possession.release(node)
	contestants.stand_up(node)
	node:set("kit:score", "is_out", false)
	stats.clear(node)
	health.give(node, if node:player_id() then rules.health else nil)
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
	else
		health.kill(node, { type = "benched" })
	end
end

return contestants
