--# Tests

--- A scripted player. Each of its methods waits, and turns the rest of the API to the room that it is in.
type Bot = { name: string, id: string }

local Bot, bots, tests = {}, {}, {}
Bot.__index = Bot
G.bots = bots

local function ask(request: any): any
	local result = await(native.test, request)
	-- Another room may number its blocks in another way.
	table.clear(block_ids)
	table.clear(block_keys)
	return result
end

-- A test stands outside the room that holds a player's values.
function native.player_storage(id: string, op: any): any
	return await(native.visit_storage, id, op)
end

-- Nor was it told who has the admin token.
local operators: { [string]: boolean? } = {}
function Node.is_operator(self: Node): boolean
	return operators[native.player_id(self)] == true
end

--- Declares a test, in a file of the folder `tests`. Each has a new server to itself, and fails with any error in it.
function G.test(name: string, body: () -> ())
	declare(body)
	expect(name, "string", "a test's name")
	if handlers.test[name] then
		refuse(`two tests are named {name}`)
	end
	table.insert(tests, name)
	handle("test", name, function()
		body()
		ask({ op = "pass" })
	end)
end

handlers.test = {}
function entry.tests(): { string }
	return tests
end

--- Logs a player in, and waits until the ground has loaded. The same name is the same player.
function bots.join(name: string, options: { world: string?, operator: boolean? }?): Bot
	local given = options or {}
	expect(name, "string", "a bot's name")
	expect_options(given, { world = true, operator = true }, "a bot")
	local id = ask({ op = "join", bot = name, world = given.world, operator = given.operator })
	operators[id] = given.operator
	local bot = table.freeze(setmetatable({ name = name, id = id }, Bot))
	local feet = bot:node():position()
	task.wait_for(function()
		return native.is_loaded(feet - new(8, 8, 8), feet + new(8, 8, 8))
	end, 10)
	return bot
end

--- Stops the server cleanly and starts it again. Every bot must join anew.
function bots.restart()
	ask({ op = "restart" })
end

--- Takes a snapshot of the room, and restores that as a new room of this name.
function bots.snapshot(name: string)
	expect(name, "string", "a room's name")
	ask({ op = "snapshot", name = name })
end

--- Turns the rest of the API to a room, until a bot is next used.
function bots.look(room: string)
	expect(room, "string", "a room's name")
	ask({ op = "look", room = room })
end

--- The name of its room.
function Bot.room(self: Bot): string
	return ask({ op = "room", bot = self.name })
end

--- Its node in that room.
function Bot.node(self: Bot): Node
	for _ = 1, 100 do
		self:room()
		local node = native.player(self.id)
		if node then
			return node
		end
	end
	refuse(`{self.name} is in no room`)
end

--- Says something, or runs a slash command.
function Bot.say(self: Bot, text: string)
	ask({ op = "say", bot = self.name, text = text })
end

--- Waits up to some seconds, by default 5, for a chat line that holds a text, and returns it. Earlier lines are dropped.
function Bot.hear(self: Bot, text: string, seconds: number?): string?
	return task.wait_for(function()
		return ask({ op = "hear", bot = self.name, text = text })
	end, seconds or 5)
end

--- Sends one of the game's commands.
function Bot.send(self: Bot, command: string, value: { [string]: any }?)
	local index = known(setup.commands, command, "command")
	ask({ op = "send", bot = self.name, index = index, data = native.encode_command(index, value) })
end

--- Waits for a command from the game likewise, and returns what it holds.
function Bot.receive(self: Bot, command: string, seconds: number?): any
	local index = known(setup.commands, command, "command")
	local data = task.wait_for(function()
		return ask({ op = "receive", bot = self.name, index = index })
	end, seconds or 5)
	return data and native.decode_command(index, data)
end

local function cell(at: Vec3): { number }
	return { math.floor(at.x), math.floor(at.y), math.floor(at.z) }
end

local function act(request: any): (boolean, string?)
	local refusal = ask(request)
	return refusal == nil, refusal
end

--- Sets a cell by hand. Returns whether that was allowed, and if not why.
function Bot.place(self: Bot, at: Vec3, block: string): (boolean, string?)
	return act({ op = "edit", bot = self.name, at = cell(at), block = block })
end

--- Breaks a block, likewise.
function Bot.dig(self: Bot, at: Vec3): (boolean, string?)
	return self:place(at, "air")
end

--- Uses a block or a node, likewise.
function Bot.use(self: Bot, what: Vec3 | Node): (boolean, string?)
	if type(what) == "table" then
		return act({ op = "use_block", bot = self.name, at = cell(what) })
	end
	return act({ op = "use_node", bot = self.name, node = native.id(what) })
end

--- Holds a walking command for some seconds.
function Bot.walk(self: Bot, command: WalkCommand, seconds: number)
	ask({ op = "walk", bot = self.name, command = native.pack_walk(command), seconds = seconds })
end

--- Holds a walking command until it is given another, or with none lets go. It waits only a tick.
function Bot.hold(self: Bot, command: WalkCommand?)
	ask({ op = "hold", bot = self.name, command = command and native.pack_walk(command) })
end

--- Walks and jumps to a goal, with a player's own body. Returns whether it got there.
function Bot.walk_to(self: Bot, goal: Vec3, options: PathOptions?): boolean
	local node = self:node()
	native.guide(node, goal, options)
	local has_arrived = arrives(node)
	if native.exists(node) then
		native.guide(node)
	end
	return has_arrived
end

--- Disconnects.
function Bot.leave(self: Bot)
	ask({ op = "leave", bot = self.name })
end

table.freeze(Bot)
