--# The room and its players

--- All in the room, one player, several, or a team. A player who has left is passed over.
type To = "all" | Node | { Node } | { team: number }

--- `time` is the hour. A colour is `"#rrggbb"`, or `false` for the client's own. [Rooms](rooms.md#environment) has the rest.
type Environment = {
	time: number?,
	day_seconds: number?,
	sky: (string | false)?,
	fog: (string | false)?,
	fog_distance: number?,
	sun: (string | false)?,
	sun_bearing: number?,
}

local room = {}
G.room = room

---
room.name = setup.name :: string
--- The kind of a throw-away room.
room.kind = setup.kind :: string?
--- What it was made or matched with.
room.options = setup.options :: { [string]: any }
--- The ticks since it opened.
room.tick = native.tick :: () -> number
--- Those ticks, in seconds.
room.time = native.time :: () -> number
--- Those who are here.
room.players = native.players :: () -> { Node }
--- The player with an id, if they are here.
room.player = native.player :: (id: string) -> Node?
--- Where new players stand.
room.spawn_point = native.spawn_point :: () -> Vec3
--- A hash of the nodes, timers, walkers and random state, to compare two runs.
room.hash = native.hash :: () -> string
---
room.environment = native.environment :: () -> Environment
--- Changes what it is given, for everyone.
room.set_environment = native.set_environment :: (changes: Environment) -> ()

--- Sends clients one of the manifest's commands.
function room.send(to: To, command: string, value: { [string]: any }?)
	native.send(to, known(setup.commands, command, "command"), value)
end

--- Their lasting id. It is `nil` for a node that is no player.
Node.player_id = native.player_id :: (self: Node) -> string?
--- Whether it is a player who has the admin token.
Node.is_operator = native.is_operator :: (self: Node) -> boolean

local function player_id(player: Node): string
	return native.player_id(player) or refuse("that node is no player")
end

local function player_ids(players: Node | { Node }): { string }
	local ids = {}
	for _, player in if type(players) == "table" then players else { players } do
		table.insert(ids, player_id(player))
	end
	return ids
end

--- Ends a player's connection. It waits.
function Node.kick(self: Node, reason: string?)
	await(native.rooms, { op = "kick", player = player_id(self), reason = reason })
end

--# Other rooms

--- `game` is the hash of the game that it runs.
type RoomInfo = {
	name: string,
	kind: string?,
	persistent: boolean,
	state: string,
	options: { [string]: any },
	capacity: number,
	locked: boolean,
	players: { { id: string, name: string } },
	ticks: number,
	game: string?,
}

local rooms = {}
G.rooms = rooms

--- The game's kinds of room, sorted.
rooms.kinds = table.freeze(setup.kinds) :: { string }

--- Every world and room. This and all the calls in this section wait.
function rooms.list(): { RoomInfo }
	return await(native.rooms, { op = "list" }).rooms
end

--- Makes a throw-away room of one of the game's kinds, or as a fork of a persistent world.
function rooms.create(kind: string, options: { [string]: any }?): RoomInfo
	expect(kind, "string", "a kind")
	return await(native.rooms, { op = "create", kind = kind, options = options })
end

--- Sends a player or a party to the fullest other room of a kind that has space and these options, or to a new one.
function rooms.match(players: Node | { Node }, kind: string, options: { [string]: any }?, data: any?): RoomInfo
	expect(kind, "string", "a kind")
	return await(native.rooms, { op = "match", players = player_ids(players), kind = kind, options = options, data = data })
end

--- Sends all of some players to a room or a world, or none. Its `join` hook is given `data`, of up to 16 KB.
function rooms.move(players: Node | { Node }, name: string, data: any?): RoomInfo
	expect(name, "string", "a room's name")
	return await(native.rooms, { op = "move", players = player_ids(players), room = name, data = data })
end

--- Sends a player back to where the game starts.
function rooms.leave(player: Node, data: any?): RoomInfo
	return await(native.rooms, { op = "leave", player = player_id(player), data = data })
end

--- Keeps matchmaking and `/join` out of this room, or lets them in again.
function rooms.lock(locked: boolean)
	expect(locked, "boolean", "locked")
	await(native.rooms, { op = "lock", room = setup.name, locked = locked })
end

--- Stops a room, by default this one. Its players go back to the start.
function rooms.stop(name: string?)
	await(native.rooms, { op = "stop", room = name or setup.name })
end

--# Chat

--- `type` is `int`, `number`, `word`, `text` (the rest of the line), `bool`, `player`, `block` or `position`. `choices` limits a word.
type Argument = { name: string, type: string?, choices: { string }?, optional: boolean? }

---
type ChatCommand = { help: string?, permission: ("anyone" | "operator")?, args: { Argument }? }

local chat = {}
G.chat = chat

--- Puts a line with [tags](chat.md#tags) in some players' chat. Each `{}` stands for the next argument, as plain text.
function chat.tell(to: To, markup: string, ...: any)
	local inserts = {}
	for index = 1, select("#", ...) do
		inserts[index] = tostring((select(index, ...)))
	end
	native.say(to, markup, inserts)
end

--- The same, for all in the room.
function chat.say(markup: string, ...: any)
	chat.tell("all", markup, ...)
end

--- Declares a slash command, at the top level. Its handler gets the arguments by their names.
function chat.command(name: string, command: ChatCommand, handler: (player: Node, args: { [string]: any }) -> ())
	declare(handler)
	handle("chat", native.chat_command(name, command), handler)
end

--# Storage

--- A page of a listing. `cursor` leads to the next, unless it is the last.
type Page = { entries: { { key: string, value: any, version: number } }, cursor: string? }

--- JSON values under keys. A call that is refused raises a `Failure`.
type Storage = {}

local Storage, storage = {}, {}
Storage.__index = Storage
G.storage = storage

--- The values of the game as a whole. Each call on them waits, and a write is durable when it returns.
storage.game = table.freeze(setmetatable({}, Storage)) :: Storage

--- The values of a player who is here. No call on them waits, and they are saved with the edits of the same tick.
function storage.of(player: Node): Storage
	return table.freeze(setmetatable({ player_id(player) }, Storage))
end

local function store(shelf: any, op: any): any
	if getmetatable(shelf) ~= Storage then
		refuse("call a storage's methods with a colon, as in storage.game:get(key)")
	elseif op.op ~= "list" then
		expect(op.key, "string", "a key")
	end
	return if shelf[1] then answer(native.player_storage(shelf[1], op)) else await(native.storage, op)
end

--- A value and its version, or `nil` and 0.
function Storage.get(self: Storage, key: string): (any, number)
	local found = store(self, { op = "get", key = key })
	return found.value, found.version
end

--- Writes a value, and returns its version. With a version, the key must have that one; 0 asks that it has no value.
function Storage.set(self: Storage, key: string, value: any, version: number?): number
	if value == nil then
		refuse("a value can't be nil; use delete")
	end
	return store(self, { op = "set", key = key, value = value, version = version }).version
end

--- With a version, likewise.
function Storage.delete(self: Storage, key: string, version: number?)
	store(self, { op = "delete", key = key, version = version })
end

--- Up to `limit` values whose keys have a prefix, in the order of the keys.
function Storage.list(self: Storage, prefix: string?, cursor: string?, limit: number?): Page
	return store(self, { op = "list", prefix = prefix, cursor = cursor, limit = limit })
end

local UPDATE_TRIES = 20

--- Writes what a function makes of a value, unless that is `nil`, and returns the value. It waits and tries again after a conflict or a rate limit.
function Storage.update(self: Storage, key: string, change: (old: any) -> any): any
	for try = 1, UPDATE_TRIES do
		local ok, result = G.pcall(function()
			local old, version = Storage.get(self, key)
			local changed = change(old)
			if changed == nil then
				return old
			end
			Storage.set(self, key, changed, version)
			return changed
		end)
		local code = not ok and type(result) == "table" and result.code
		if ok then
			return result
		elseif try == UPDATE_TRIES or code ~= "version_conflict" and code ~= "rate_limited" then
			error(result, 0)
		end
		local thread = waiter()
		retrying[thread] = true
		task.wait(native.random() * 0.2 * try)
		retrying[thread] = nil
	end
end

table.freeze(Storage)

--# Files

--- A row of a CSV file that is not empty, with no spaces around its cells.
type CsvRow = { line: number, cells: { string } }

local files = {}
G.files = files

--- The paths of the game's levels, tables and assets below a folder, sorted. This and `read` need no room.
files.list = native.list_files :: (folder: string) -> { string }
--- What a JSON file of the folders `levels` or `data` holds, or the rows of a CSV file. A game has them with `kit = true`.
files.read = native.read_file :: (path: string) -> any

--# Analytics

--- Up to three things that reports can be broken down by.
type Fields = { [string]: string | number | boolean }

local analytics = {}
G.analytics = analytics

--- A player has reached a step, from 1 to 100, and so all before it. Each `run` counts apart.
function analytics.funnel(player: Node, name: string, step: number, more: { label: string?, run: string?, fields: Fields? }?)
	local given = more or {}
	expect_options(given, { label = true, run = true, fields = true }, "a funnel")
	native.record(player, "funnel", name, given.label, step, given.fields, given.run)
end

--- A player has started, completed or failed a level.
function analytics.progress(player: Node, level: string, status: "start" | "complete" | "fail", fields: Fields?)
	known({ start = true, complete = true, fail = true }, status, "status")
	native.record(player, "progress", level, status, 1, fields)
end

--- A player has gained some currency.
function analytics.gained(player: Node, currency: string, amount: number, source: string?, fields: Fields?)
	native.record(player, "gained", currency, source, amount, fields)
end

--- A player has spent some.
function analytics.spent(player: Node, currency: string, amount: number, item: string?, fields: Fields?)
	native.record(player, "spent", currency, item, amount, fields)
end

--- Anything else. Its value is 1 unless it is given.
function analytics.event(player: Node?, name: string, value: number?, fields: Fields?)
	native.record(player, "custom", name, nil, value or 1, fields)
end
