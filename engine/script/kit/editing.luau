-- The room's side of the viewer's level editor. Each operator who has that open has a node with the trait kit:editing.

local arguments = require("./arguments")
local registry = require("./registry")
local signals = require("./signals")

local editing = {}

local on, emit = signals.new({ "changed", "joined" })
editing.on = on

local TAG = "kit:editing"

-- The rooms that those who try a level here have come from.
local origins = game.state("kit:origins", {} :: { [string]: string })

-- The editor has a control for these, and shows any other type as text or as JSON.
local SHOWN = { name = "text", item = "text", record = "table", any = "table" }
for _, name in { "number", "int", "bool", "text", "vec3", "color", "enum", "actor", "class", "asset", "block", "list", "table" } do
	SHOWN[name] = name
end

function editing.is_open(): boolean
	return #nodes.tagged(TAG) > 0
end

local function as_json(value: any): any
	if type(value) ~= "table" then
		return value
	elseif getmetatable(value) then
		return { value.x, value.y, value.z }
	end
	local copy = {}
	for key, item in value do
		copy[key] = as_json(item)
	end
	return copy
end

local function describe_argument(name: string, spec: any): any
	local shown = { name = name, type = SHOWN[spec.type] or "text", optional = spec.optional, help = spec.help }
	shown.min, shown.max, shown.choices = spec.min, spec.max, spec.choices
	shown.default = if spec.default ~= nil then as_json(arguments.check(spec, nil, name)) else nil
	if spec.type == "list" then
		local item = arguments.spelt(spec.of)
		shown.of, shown.choices = SHOWN[item.type] or "text", item.choices
		if shown.of == "table" or shown.of == "list" then
			shown.type, shown.of = "table", nil
		end
	end
	return shown
end

--- Tells the editors of the loaded levels, and of the classes.
function editing.describe(levels: { string })
	if not editing.is_open() then
		return
	end
	local classes = {}
	for place, name in arguments.sorted_keys(registry.classes) do
		local class, args = registry.classes[name], {}
		for _, key in arguments.sorted_keys(class.args) do
			table.insert(args, describe_argument(key, class.args[key]))
		end
		classes[place] = { name = name, help = class.help or "", args = args }
	end
	for _, node in nodes.tagged(TAG) do
		node:set("kit:editing", { levels = levels, classes = json.encode(classes) })
	end
end

local function close(player: Node)
	local node = nodes.find(`{TAG}:{player:id()}`)
	if node then
		node:destroy()
		if not editing.is_open() then
			emit("changed", false)
		end
	end
end

local actions: { [string]: (player: Node) -> () } = { close = close }

function actions.open(player: Node)
	local was_open, name = editing.is_open(), `{TAG}:{player:id()}`
	if not nodes.find(name) then
		nodes.spawn({ name = name, tags = { TAG }, visibility = { player }, always_relevant = true })
	end
	if not was_open then
		emit("changed", true)
	end
	emit("joined")
end

function actions.play(player: Node)
	local fork = rooms.create(room.kind or room.name, room.options)
	if player:exists() then
		rooms.move(player, fork.name, { ["kit:origin"] = room.name })
	end
end

actions["return"] = function(player: Node)
	local origin = origins[player:player_id() :: string]
	if origin and pcall(rooms.move, player, origin) or not player:exists() then
		return
	end
	-- A throw-away room may have stopped meanwhile. A new one of its kind has the same levels.
	local fresh = origin and room.kind and rooms.create(room.kind, room.options)
	if fresh and player:exists() then
		rooms.move(player, fresh.name)
	elseif player:exists() then
		rooms.leave(player)
	end
end

game.command("kit:edit", function(player: Node, command: any)
	if player:is_operator() then
		local ok, failure = pcall(actions[command.action], player)
		if not ok and type(failure) ~= "table" then
			error(failure, 0)
		elseif not ok then
			chat.tell(player, "<red>{}", failure.message)
		end
	end
end)

game.on("join", function(player: Node, data: any)
	origins[player:player_id() :: string] = if type(data) == "table" then data["kit:origin"] else nil
end)

game.on("leave", function(player: Node)
	origins[player:player_id() :: string] = nil
	close(player)
end)

return editing
