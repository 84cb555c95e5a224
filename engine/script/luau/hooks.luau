--# Hooks

local game, hooks = {}, {}
G.game = game

--- Follows the top level when a game is checked or loaded, and has no room. An error in it refuses the game.
hooks.check = {} :: { () -> () }
--- Once in a world's life, before its first `start`, and in each throw-away room. Make persistent nodes here.
hooks.create = {} :: { () -> () }
--- The room has opened. None of its chunks or persistent nodes have loaded yet.
hooks.start = {} :: { () -> () }
--- New code has taken over, or the sandbox was rebuilt or restored from a snapshot. Start lost tasks again here.
hooks.reload = {} :: { () -> () }
--- The room closes. What this changes is still saved, and it may wait up to 5 s for the server.
hooks.stop = {} :: { () -> () }
--- A player has entered, with their saved traits and values. `data` is what the room before sent along.
hooks.join = {} :: { (player: Node, data: any) -> () }
--- A player is about to be saved and to go.
hooks.leave = {} :: { (player: Node) -> () }
--- Once a tick.
hooks.tick = {} :: { (seconds: number) -> () }
--- After every `tick`, before anything moves.
hooks.before_physics = {} :: { (seconds: number) -> () }
--- After all has moved.
hooks.after_physics = {} :: { (seconds: number) -> () }
--- A cell has changed, by a player's hand or by `blocks.set`.
hooks.block = {} :: { (event: BlockEvent) -> () }
--- A body with `reports_contacts`, or a sensor, touches something.
hooks.contact = {} :: { (node: Node, contact: Contact) -> () }
--- A walker has come down on the ground.
hooks.landed = {} :: { (node: Node, speed: number) -> () }
--- A walker or a body is below the world's lowest height. A walker that is left there returns to the spawn.
hooks.fell_out = {} :: { (node: Node) -> () }
--- A player changes a cell by hand. Return `false` to refuse that, or a block to put there instead.
hooks.allow_edit = {} :: { (player: Node, edit: Edit) -> (boolean | string)? }
--- A player with the right asks for a bulk edit or an undo. A game with only `allow_edit` refuses guests these.
hooks.allow_bulk = {} :: { (player: Node, edit: BulkEdit) -> boolean? }
--- A player uses a block or a node. Return `false` to refuse that.
hooks.allow_use = {} :: { (player: Node, use: Use) -> boolean? }
--- A player writes a field that is theirs to write. Return `false` to refuse that.
hooks.allow_write = {} :: { (player: Node, write: Write) -> boolean? }
--- A player says something to the room or to their team. Return `false` to drop it, or other text.
hooks.allow_chat = {} :: { (player: Node, text: string) -> (boolean | string)? }

--- A block that has only other properties is `changed`. `player` is `nil` if the game or an operator did it, or if the player has left.
type BlockEvent = {
	kind: "built" | "broken" | "changed",
	at: Vec3,
	before: string,
	after: string,
	player: Node?,
	structure: Node?,
}

--- `after` is `"air"` if the block is being broken.
type Edit = { at: Vec3, before: string, after: string, structure: Node? }

--- The box of an undo, a redo or a paste is not known.
type BulkEdit = { is_undo: boolean, min: Vec3?, max: Vec3? }

--- A block has `at` and `block`. A node, or the structure that a block is part of, is `node`.
type Use = { at: Vec3?, block: string?, node: Node?, held: string }

---
type Write = { node: Node, trait: string, field: string, value: any }

--- `other` is a body, a character or a structure, and `cell` a block of that structure or of the world.
type Contact = {
	phase: "began" | "persisted" | "ended",
	other: Node?,
	cell: Vec3?,
	point: Vec3,
	normal: Vec3,
	impulse: number,
}

--- `start` and `stop` come in pairs, as a node with the trait is spawned or loaded, and goes. A reload repeats neither.
type TraitHooks = {
	start: ((node: Node) -> ())?,
	stop: ((node: Node) -> ())?,
	tick: ((node: Node, seconds: number) -> ())?,
	before_physics: ((node: Node, seconds: number) -> ())?,
	after_physics: ((node: Node, seconds: number) -> ())?,
	contact: ((node: Node, contact: Contact) -> ())?,
	landed: ((node: Node, speed: number) -> ())?,
	fell_out: ((node: Node) -> ())?,
	use: ((node: Node, player: Node) -> boolean?)?,
}

--- All of its conditions must hold. The lists name traits, but for `tags`.
type Filter = { with: { string }?, without: { string }?, on_parent: { string }?, on_ancestor: { string }?, tags: { string }? }

--- The nodes that match a filter.
type Query = {}

local Query = {}
Query.__index = Query

local is_loading = true
local queries, attached = {}, {}
for _, name in { "tick", "before_physics", "after_physics", "contact", "landed", "fell_out", "use" } do
	attached[name] = {}
end
local handlers = { command = {}, timer = {}, migrate = {}, chat = {} }
local states = {}

local traits = {}
for place, schema in setup.traits do
	local fields = {}
	for field_place, field in schema.fields do
		fields[field] = field_place - 1
	end
	traits[schema.name] = { index = place - 1, name = schema.name, fields = fields }
end

local function declare(handler: any, kind: string?)
	if not is_loading then
		refuse("declare this at the top level of a script, so that a reload replaces it")
	end
	expect(handler, kind or "function", "the last argument")
end

local function handle(kind: string, name: string, handler: any)
	declare(handler)
	expect(name, "string", "a name")
	handlers[kind][name] = handlers[kind][name] or {}
	table.insert(handlers[kind][name], handler)
end

--# Attaching

--- Adds a function to one of the hooks above. This and all in this section are for a script's top level.
function game.on(hook: string, handler: any)
	declare(handler)
	table.insert(known(hooks, hook, "hook"), handler)
end

--- Watches a filter. Each node that comes to match it enters, and each that has entered exits.
function game.watch(filter: Filter, changes: { enter: ((node: Node) -> ())?, exit: ((node: Node) -> ())? }?): Query
	declare(changes or {}, "table")
	for name, handler in changes or {} do
		known({ enter = true, exit = true }, name, "hook of a query")
		declare(handler)
	end
	local query = { place = native.watch(filter), enter = changes and changes.enter, exit = changes and changes.exit }
	queries[query.place] = query
	return table.freeze(setmetatable({ query.place }, Query))
end

local function members(query: any): { Node }
	query.members = query.members or native.members(query.place)
	return query.members
end

--- Those that have entered it, and are not destroyed.
function Query.nodes(self: Query): { Node }
	return native.members(self[1])
end

table.freeze(Query)

--- Attaches hooks to every node that has a trait.
function game.trait(trait: string, hooks: TraitHooks)
	declare(hooks, "table")
	local index = known(traits, trait, "trait").index
	for name, handler in hooks do
		declare(handler)
		if name ~= "start" and name ~= "stop" then
			known(attached, name, "hook of a trait")
		end
	end
	local query = queries[game.watch({ with = { trait } }, { enter = hooks.start, exit = hooks.stop })[1]]
	for name, handler in hooks do
		if attached[name] then
			table.insert(attached[name], { query = query, index = index, handler = handler })
		end
	end
end

--- Handles one of the manifest's commands from players.
function game.command(name: string, handler: (player: Node, value: any) -> ())
	known(setup.commands, name, "command")
	handle("command", name, handler)
end

--- Handles the timers of a name. `node` is the one that the timer was set on, if any.
function game.timer(name: string, handler: (node: Node) -> ())
	handle("timer", name, handler)
end

--- Is given the saved fields of a trait that are no longer declared or no longer fit, also of a trait that is gone. They are dropped once it returns.
function game.migrate(trait: string, handler: (node: Node, old: { [string]: any }) -> ())
	handle("migrate", trait, handler)
end

--- A table of plain data and nodes that lasts through reloads, rebuilds and snapshots, but not through a restart.
function game.state<T>(name: string, defaults: T): T
	declare(defaults, "table")
	expect(name, "string", "a state's name")
	if states[name] then
		refuse(`the state {name} is declared twice`)
	end
	for key, value in setup.states[name] or {} do
		defaults[key] = value
	end
	states[name], setup.states[name] = defaults, nil
	return defaults
end

-- What the server calls. Each returns once the tasks that it has started have had their turn.
local entry = {}

local function each(handlers: { any }?, a: any, b: any): boolean
	local all_ok = true
	for _, handler in handlers or NONE do
		all_ok = run(handler, a, b) and all_ok
	end
	return all_ok
end

-- For a hook that is run again after a failure. What any of its handlers has spawned would then be there twice.
local function all_or_none(handlers: { any }): boolean
	local last_before = last_ready
	holds_spawned = true
	local all_ok = each(handlers)
	holds_spawned, has_spawned = false, false
	native.end_call(all_ok)
	while not all_ok and last_ready > last_before do
		ready[last_ready], last_ready = nil, last_ready - 1
	end
	return all_ok
end

local function each_attached(name: string, node: Node, value: any): boolean
	for _, hook in attached[name] do
		if native.holds(node, hook.index) then
			local ok, result = run(hook.handler, node, value)
			if name == "use" and (not ok or result == false) then
				return false
			end
		end
	end
	return true
end

local function each_node(name: string, seconds: number)
	each(hooks[name], seconds)
	for _, hook in attached[name] do
		swept_nodes, swept = members(hook.query), 0
		while swept < #swept_nodes and not halted do
			run(sweep, hook.handler, hook.index, seconds)
			sweeps += 1
		end
	end
end

local function has_work(name: string): boolean
	for _, hook in attached[name] do
		if #members(hook.query) > 0 then
			return true
		end
	end
	return #hooks[name] > 0
end

function entry.load(carried_states: any): any
	setup.states = carried_states
	may_wait = false
	local ok = run(load_module, setup.script)
	is_loading, may_wait = false, true
	local heard = {}
	for _, all in { hooks, attached, handlers } do
		for name, list in all do
			heard[name] = heard[name] or next(list) ~= nil
		end
	end
	return if ok then heard else nil
end

function entry.check()
	may_wait = false
	each(hooks.check)
end

function entry.states(): any
	return states
end

-- Where the calls are that wait.
function entry.suspended(): { string }
	local places = {}
	local function note(thread: any)
		if type(thread) == "thread" and coroutine.status(thread) == "suspended" then
			table.insert(places, (string.match(frames(thread), "[^\n]*")))
		end
	end
	for _, threads in sleepers do
		for _, thread in threads do
			note(thread)
		end
	end
	for _, thread in errands do
		note(thread)
	end
	for _, task in ready do
		note(task[1])
	end
	return places
end

function entry.call(name: string, a: any, b: any, c: any, is_new_tick: boolean): any
	halted, current, may_wait, holds_spawned = false, nil, true, false
	if is_new_tick then
		now += 1
	end
	local result = true
	if name == "tick" then
		wake_sleepers()
		-- Every exit has just been heard.
		has_removed = false
		run_ready()
		each_node("tick", a)
		each_node("before_physics", a)
	elseif name == "linger" then
		wake_sleepers(retrying)
		run_ready()
		result = next(errands) ~= nil or next(retrying) ~= nil
	elseif name == "after_physics" then
		-- The server removes the bodies that have fallen out.
		has_removed = true
		each_node(name, a)
	elseif name == "create" or name == "start" then
		result = all_or_none(hooks[name])
	elseif name == "entered" or name == "exited" then
		local query = queries[a]
		local handler = if name == "entered" then query.enter else query.exit
		query.members = nil
		if handler then
			run(handler, b)
		end
	elseif name == "reply" then
		if errands[a] then
			enqueue({ errands[a], b, c })
			errands[a] = nil
		end
	elseif handlers[name] then
		may_wait = name ~= "migrate"
		result = handlers[name][a] ~= nil and each(handlers[name][a], b, c)
	elseif string.sub(name, 1, 6) == "allow_" then
		may_wait = false
		local at, before, structure
		if name == "allow_edit" then
			at, before, structure = b.at, b.before, b.structure
		end
		result = name ~= "allow_use" or b.node == nil or each_attached("use", b.node, a)
		for _, handler in hooks[name] do
			if not result then
				break
			end
			local ok, verdict = run(handler, a, b)
			if not ok or verdict == false then
				result = false
			elseif type(verdict) == "string" and name == "allow_edit" then
				-- A handler may have given the edit a metatable, which the budget would not stop here.
				result, b = verdict, { at = at, before = before, after = verdict, structure = structure }
			elseif type(verdict) == "string" and name == "allow_chat" then
				result, b = verdict, verdict
			end
		end
	else
		result = each(hooks[name], a, b)
		if attached[name] then
			each_attached(name, a, b)
		end
	end
	may_wait = true
	run_ready()
	return if name == "tick" then halted or next(sleepers) ~= nil or has_work("tick") or has_work("before_physics") else result
end
