-- The usual HUD of a match: the clock, the teams' points, health, the last kills, and a scoreboard on Tab.

local abilities = require("./abilities")
local arguments = require("./arguments")
local health = require("./health")
local hud = require("./hud")
local match = require("./match")
local show = require("./show")
local stats = require("./stats")

local match_hud = {}

local FEED_LINES, FEED_SECONDS, MAX_ROWS = 4, 6, 64

-- In a large fight it would change on most ticks.
local SCOREBOARD_SECONDS = 0.5

local function status_of(state: any): string
	local rules = match.settings()
	if state.state == "waiting" then
		return if state.ends > 0 then "Starting in {seconds}" else `Waiting for players: {#room.players()} of {rules.min_players}`
	elseif state.reason ~= "" then
		return if state.ends == 0 then "The match is over" elseif state.state == "ended" then "Next match in {seconds}" else "Next round in {seconds}"
	end
	local parts = { if rules.rounds > 1 then `Round {state.round}` else nil }
	if state.is_sudden_death or state.phase ~= "" then
		table.insert(parts, if state.is_sudden_death then "Sudden death" else string.gsub(string.gsub(state.phase, "_", " "), "^%l", string.upper) :: string)
	end
	if state.ends > 0 then
		table.insert(parts, "{time}")
	end
	return table.concat(parts, " · ")
end

local function is_better(a: any, b: any): boolean
	return if a.score ~= b.score then a.score > b.score elseif a.kills ~= b.kills then a.kills > b.kills else a.place < b.place
end

local function rows_of(state: any): { any }
	local entries = {}
	for place, node in match.contestants() do
		entries[place] = node:get("kit:score")
		entries[place].name, entries[place].place = node:name(), place
	end
	table.sort(entries, is_better)
	-- The best of all teams are shown, each with their team.
	local total = #entries
	entries = table.move(entries, 1, math.min(total, MAX_ROWS), 1, {})
	table.sort(entries, function(a, b)
		return if a.team ~= b.team then a.team < b.team else is_better(a, b)
	end)
	local rows = { { cells = { "Name", "Score", "Kills", "Deaths" }, color = "#b8c0cc" } }
	for _, entry in entries do
		local color = if entry.is_out then "#888888" elseif state.teams[entry.team] then state.teams[entry.team].color else ""
		table.insert(rows, { cells = { entry.name, tostring(entry.score), tostring(entry.kills), tostring(entry.deaths) }, color = color })
	end
	if total > MAX_ROWS then
		table.insert(rows, { cells = { `and {total - MAX_ROWS} more`, "", "", "" }, color = "#b8c0cc" })
	end
	return rows
end

game.timer("kit:match_hud", function()
	local state = match.state()
	local status = status_of(state)
	hud.show("all", "kit:status", { kind = "text", anchor = "top", order = 0, panel = true, text = status, ends = state.ends, hidden = status == "" })
	for team, held in if #state.teams > 1 then state.teams else {} do
		local fields = { kind = "text", anchor = "top", order = 1, panel = true, scale = 1.25, color = held.color, text = `{held.name} {held.points}` }
		hud.show("all", string.format("kit:team:%02d", team), fields)
	end
	-- A reload may have left fewer teams.
	local spare = if #state.teams > 1 then #state.teams + 1 else 1
	while hud.find("all", string.format("kit:team:%02d", spare)) do
		hud.hide("all", string.format("kit:team:%02d", spare))
		spare += 1
	end
	if not (state.is_live and timers.left("kit:scoreboard")) then
		timers.after(if state.is_live then SCOREBOARD_SECONDS else 0, "kit:scoreboard")
	end
end)

game.timer("kit:scoreboard", function()
	hud.show("all", "kit:scoreboard", { kind = "list", anchor = "center", panel = true, key = "Tab", label = "Scores", rows = rows_of(match.state()) })
end)

match.on("changed", function()
	if not timers.left("kit:match_hud") then
		timers.after(0, "kit:match_hud")
	end
end)

match.on("round_end", function()
	local state = match.state()
	local team, what = state.teams[state.winning_team], if state.state == "ended" then "match" else "round"
	local nobody = if #state.teams == 1 then "Defeat" else "A draw"
	local somebody = if #state.teams == 1 then "Victory" else `{state.winner} wins the {what}`
	hud.announce("all", if state.winner == "" then nobody else somebody, team and team.color, 6)
end)

match.on("kill", function(node: Node, hit: health.Hit)
	local feed = hud.find("all", "kit:feed")
	local rows, killer = if feed then feed:get("kit:widget", "rows") else {}, if hit.instigator and hit.instigator:exists() then hit.instigator else nil
	local team = killer and match.state().teams[killer:team() or 0]
	local is_named = killer and killer ~= node and killer:name() ~= nil and killer:name() ~= ""
	table.insert(rows, { cells = { if is_named then `{killer:name()} ▸ {node:name()}` else `{node:name()} is down` }, color = if team then team.color else "" })
	if #rows > FEED_LINES then
		table.remove(rows, 1)
	end
	timers.after(FEED_SECONDS, "kit:fade", hud.show("all", "kit:feed", { kind = "list", anchor = "top_right", scale = 0.9, rows = rows }))
	if node:player_id() and match.settings().respawns then
		local ends = room.time() + match.settings().respawn_delay
		hud.show(node, "kit:down", { kind = "text", anchor = "bottom", order = 0, panel = true, scale = 1.4, text = "Back in {seconds}", ends = ends })
	end
end)

health.on("changed", function(node: Node)
	if node:player_id() then
		local held = node:get("kit:health")
		local color = if held.points > held.max * 0.3 then "#58c46a" else "#e5484d"
		local fields = { kind = "bar", anchor = "bottom", order = 10, size = { 220, 20 }, color = color, value = held.points, max = held.max }
		fields.text = tostring(math.ceil(held.points))
		hud.show(node, "kit:health", fields)
		if held.points > 0 then
			hud.hide(node, "kit:down")
		end
	end
end)

health.on("damaged", function(node: Node)
	show.flash(node, "#ff5040")
	if node:player_id() then
		show.flash_screen(node, "#ff2010", 0.35)
	end
end)

--- At the top level: shows players a bar of an attribute, beside their health.
function match_hud.attribute(given: string, max: number, color: string?)
	local name = arguments.check("attribute", given, "")
	local function draw(node: Node, changed: string?)
		if node:player_id() and (changed or name) == name then
			local fields = { kind = "bar", anchor = "bottom", order = 10, size = { 150, 20 }, color = color, value = stats.get(node, name), max = max }
			fields.text = tostring(math.floor(fields.value))
			hud.show(node, `kit:stat:{name}`, fields)
		end
	end
	match.on("spawn", draw)
	stats.on("changed", draw)
end

local ability_count = 0

--- At the top level: shows them a bar that fills as an ability cools down.
function match_hud.ability(given: string, text: string, icon: string?)
	ability_count += 1
	local name, id = arguments.check("ability", given, ""), string.format("kit:ability:%02d", ability_count)
	local asset = arguments.check("asset?", icon, `{name}'s icon`)
	local function draw(node: Node, used: string?, cooldown: number?)
		if node:player_id() and (used or name) == name then
			local fields = { kind = "bar", anchor = "bottom", order = 9, size = { 56, 18 }, color = "#d9a441", text = text, asset = asset }
			fields.ends, fields.max = room.time() + (cooldown or 0), math.max(cooldown or 0, 0.01)
			hud.show(node, id, fields)
		end
	end
	match.on("spawn", draw)
	abilities.on("used", draw)
end

return match_hud
