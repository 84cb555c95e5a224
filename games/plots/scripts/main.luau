local grid = require("./grid")

local MAX_PLOTS = 3
local PREFIX = `plots/{room.name}/`

-- A copy of the stored claims, since an edit must be judged at once.
local claims = game.state("claims", {})

local function load_claims()
	local cursor = nil
	repeat
		local ok, page = pcall(storage.game.list, storage.game, PREFIX, cursor, 1000)
		if not ok then
			task.wait(1)
			continue
		end
		for _, entry in page.entries do
			claims[string.sub(entry.key, #PREFIX + 1)] = entry.value
		end
		cursor = page.cursor
	until ok and cursor == nil
end

game.on("start", load_claims)
game.on("reload", load_claims)

game.on("create", function()
	room.set_environment({ time = 9, day_seconds = 1200 })
end)

game.on("join", function(player)
	chat.tell(player, "Walk onto a free plot, and type <yellow>/claim</yellow> to build there.")
	analytics.funnel(player, "builder", 1, { label = "joined" })
end)

local function may_build(player: Node, at: Vec3): boolean
	local claim, id = claims[grid.plot(at) or ""], player:player_id()
	return player:is_operator() or claim ~= nil and (claim.owner == id or claim.friends[id] == true)
end

game.on("allow_edit", function(player, edit)
	return may_build(player, edit.at)
end)

game.on("allow_use", function(player, use)
	return use.at == nil or may_build(player, use.at)
end)

-- An undo can change only cells that the player has changed before.
game.on("allow_bulk", function(player, edit)
	if player:is_operator() or edit.is_undo then
		return true
	end
	return edit.min ~= nil and grid.plot(edit.min) == grid.plot(edit.max) and may_build(player, edit.min)
end)

chat.command("claim", { help = "Makes the plot that you stand on yours." }, function(player)
	local plot, corner = grid.plot(player:position())
	local id, owned = player:player_id(), 0
	for _, claim in claims do
		owned += if claim.owner == id then 1 else 0
	end
	if plot == nil or owned >= MAX_PLOTS then
		return chat.tell(player, if plot then `<red>You have {MAX_PLOTS} plots already` else "<red>This is a road")
	end
	local claim = { owner = id, name = player:name(), friends = {} }
	-- With the version 0 only the first of several who ask at once gets it.
	local ok, failure = pcall(storage.game.set, storage.game, PREFIX .. plot, claim, 0)
	if ok then
		claims[plot] = claim
		local side = grid.PERIOD - grid.ROAD - 1
		for _, offset in { vec3(0, 1, 0), vec3(side, 1, 0), vec3(0, 1, side), vec3(side, 1, side) } do
			blocks.set(corner + offset, "oak_fence")
			blocks.set(corner + offset + vec3(0, 1, 0), "green_lamp")
		end
		chat.say("<green>{}</green> has claimed the plot {}", claim.name, plot)
	end
	if player:exists() and ok then
		analytics.funnel(player, "builder", 2, { label = "claimed" })
	elseif player:exists() then
		chat.tell(player, if failure.code == "version_conflict" then "<red>This plot is taken" else "<red>Try again")
	end
end)

local TRUST = {
	help = "Lets another player build on the plot that you stand on, or ends that.",
	args = { { name = "friend", type = "player" }, { name = "trusted", type = "bool", optional = true } },
}

chat.command("trust", TRUST, function(player, args)
	local plot = grid.plot(player:position())
	local claim = claims[plot or ""]
	if claim == nil or claim.owner ~= player:player_id() then
		return chat.tell(player, "<red>Stand on a plot of yours")
	end
	local friend, is_trusted = args.friend:player_id(), args.trusted ~= false
	local news = `{args.friend:name()} may {if is_trusted then "now" else "no longer"} build on the plot {plot}`
	claims[plot] = storage.game:update(PREFIX .. plot, function(stored)
		stored.friends[friend] = is_trusted or nil
		return stored
	end)
	chat.say("{}", news)
end)

chat.command("plot", { help = "Tells whose plot you stand on." }, function(player)
	local claim = claims[grid.plot(player:position()) or ""]
	chat.tell(player, "This is {}", if claim then `{claim.name}'s` else "nobody's")
end)
