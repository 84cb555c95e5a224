-- Loading, unloading and resetting levels. Each has a node that says how far that has got, so it goes on after a reload.

local actors = require("./actors")
local arguments = require("./arguments")
local editing = require("./editing")
local level_file = require("./level_file")
local prefabs = require("./prefabs")
local signals = require("./signals")

local levels = {}

--- Hears `"loaded"` and `"unloaded"` with a level's name, and `"editing"` with whether the editor holds the room still.
local on, emit = signals.new({ "loaded", "unloaded", "editing" })
levels.on = on
levels.is_editing = editing.is_open

-- The steps that a level takes of one tick, and about what one actor takes of those.
local STEPS_PER_TICK, ACTOR_STEPS = 250_000, 2500

-- A stage that has failed, by an error in a class or a spent budget, is tried again after this.
local RETRY_SECONDS = 2

local paths = level_file.paths()
local read: { [string]: level_file.Level } = {}

--- A level's contents, checked against the classes so far. For one of over 300 actors that loads in play, call this at the top level.
function levels.read(given: string): level_file.Level
	local path, name = arguments.known(paths, given, "level"), arguments.word(given)
	read[name] = read[name] or level_file.read(name, path)
	return read[name]
end

local function node_of(name: string): Node?
	return nodes.find(`kit:level:{arguments.word(name)}`)
end

local function source_of(level: level_file.Level): string
	local texts = {}
	for _, actor in level.actors do
		texts[actor.name] = json.encode(actor)
	end
	return json.encode({ actors = texts, bounds = level.bounds, environment = level.environment })
end

local function keep(node: Node, bounds: { min: Vec3, max: Vec3 }?)
	local old = node:get("kit:level", "bounds")
	if #old > 0 and not (bounds and bounds.min == old[1] and bounds.max == old[2]) then
		blocks.release(old[1], old[2])
	elseif #old > 0 then
		return
	end
	node:set("kit:level", "bounds", if bounds then { bounds.min, bounds.max } else {})
	if bounds then
		task.spawn(blocks.load, bounds.min, bounds.max)
	end
end

-- Each stage does what the tick has room for, and returns whether it is done.
local stages: { [string]: (node: Node, name: string) -> boolean } = {}

function stages.clearing(node: Node): boolean
	local stale, steps = node:get("kit:level", "stale"), 0
	local reason = if node:get("kit:level", "is_leaving") then "unloaded" else "reset"
	while #stale > 0 and steps < STEPS_PER_TICK do
		local actor = table.remove(stale) :: Node
		if actor:exists() then
			-- Its blocks are about to be built again, and nobody is to fall through the floor meanwhile.
			if reason == "reset" and node:get("kit:level", "is_fresh") then
				actor:remove("kit:built")
			end
			steps += ACTOR_STEPS / 2 + prefabs.cost(actor)
			actors.destroy(actor, reason)
		end
	end
	node:set("kit:level", { stale = stale, next = 1 })
	return #stale == 0
end

local function placed(name: string, level: string): Node?
	local node = nodes.find(name)
	if node and node:get("kit:actor", "level") ~= level then
		-- An older node that is no level's has the same name.
		for _, other in nodes.tagged(`level:{level}`) do
			if other:name() == name then
				return other
			end
		end
		return nil
	end
	return node
end

function stages.placing(node: Node, name: string): boolean
	-- One that is still leaving would take away blocks that this has put in their place.
	if #levels.list() < #nodes.tagged("kit:level") then
		return false
	end
	local listed, steps, place = levels.read(name).actors, 0, node:get("kit:level", "next")
	while place <= #listed and steps < STEPS_PER_TICK do
		local given = listed[place]
		local actor, parent = placed(given.name, name), given.parent and placed(given.parent, name)
		if actor then
			-- One that has gone may have taken some of its blocks along.
			prefabs.rebuild(actor)
		elseif parent or not given.parent then
			local is_saved = node:get("kit:level", "is_persistent") and not parent
			local own = { name = given.name, at = given.at, turn = given.turn, tags = given.tags, args = given.properties }
			own.parent, own.persistent = parent, is_saved
			actor = actors._place(given.class, own, name)
		end
		steps += ACTOR_STEPS + (if actor and actor:exists() then prefabs.cost(actor) else 0)
		place += 1
	end
	-- Only now, since an error takes back all that this call has spawned.
	node:set("kit:level", "next", place)
	return place > #listed
end

function stages.waiting(node: Node): boolean
	local bounds = node:get("kit:level", "bounds")
	return not editing.is_open() and (#bounds == 0 or blocks.is_loaded(bounds[1], bounds[2]))
end

local NEXT = { clearing = "placing", placing = "waiting", waiting = "loaded" }

-- One stage a tick.
game.timer("kit:level", function(node: Node)
	local name, stage = node:get("kit:level", "name"), node:get("kit:level", "stage")
	timers.after(RETRY_SECONDS, "kit:level", node)
	if stage ~= "loaded" and stages[stage](node, name) then
		stage = NEXT[stage]
		node:set("kit:level", "stage", stage)
	end
	if stage == "placing" and node:get("kit:level", "is_leaving") then
		keep(node, nil)
		node:destroy()
		emit("unloaded", name)
	elseif stage ~= "loaded" then
		timers.after(0, "kit:level", node)
	else
		for _, actor in nodes.tagged(`level:{name}`) do
			actors._release(actor)
		end
		timers.cancel("kit:level", node)
		if node:get("kit:level", "is_fresh") then
			node:set("kit:level", "is_fresh", false)
			emit("loaded", name)
		end
	end
end)

-- `stale` go, and then all that the file has and the room lacks come.
local function renew(node: Node, stale: { Node }, is_fresh: boolean)
	local level = levels.read(node:get("kit:level", "name"))
	local all = node:get("kit:level", "stale")
	node:set("kit:level", {
		stage = "clearing",
		stale = if is_fresh then stale else table.move(stale, 1, #stale, #all + 1, all),
		source = source_of(level),
		is_leaving = false,
		is_fresh = is_fresh or nil,
	})
	keep(node, level.bounds)
	if level.environment then
		room.set_environment(level.environment)
	end
	timers.after(0, "kit:level", node)
end

--- Begins to load a level, unless it is loaded. Its actors begin together, once all are there and its bounds have loaded.
--- With `persistent` they are saved with the world, so do that once, in `create`.
function levels.load(given: string, options: { persistent: boolean? }?)
	local level, node = levels.read(given), node_of(given)
	local is_persistent = arguments.read({ persistent = "bool?" }, options, "levels.load").persistent
	if node and not node:get("kit:level", "is_leaving") then
		return
	end
	for _, actor in level.actors do
		local other = nodes.find(actor.name)
		local owner = other and other:get("kit:actor", "level") or ""
		local own = owner ~= "" and owner ~= level.name and node_of(owner)
		if own and not own:get("kit:level", "is_leaving") then
			arguments.fail(paths[level.name], `the level {owner} is loaded, and has an actor named "{actor.name}" too`)
		end
	end
	node = node or nodes.spawn({ name = `kit:level:{level.name}`, tags = { "kit:level" }, visibility = "nobody" })
	node:set("kit:level", { name = level.name, is_persistent = is_persistent == true })
	renew(node, nodes.tagged(`level:{level.name}`), true)
end

--- Begins to take a level's actors away, with their blocks.
function levels.unload(name: string)
	local node = node_of(name)
	if node then
		node:set("kit:level", { stage = "clearing", stale = nodes.tagged(`level:{arguments.word(name)}`), is_leaving = true })
		timers.after(0, "kit:level", node)
	end
end

--- Makes a level anew, as its file has it.
function levels.reset(name: string)
	local node = node_of(name)
	if node then
		renew(node, nodes.tagged(`level:{arguments.word(name)}`), true)
	else
		levels.load(name)
	end
end

--- Whether all of its actors are there.
function levels.is_loaded(name: string): boolean
	local node = node_of(name)
	return node ~= nil and node:get("kit:level", "stage") == "loaded"
end

--- The names of those that are loaded or loading.
function levels.list(): { string }
	local names = {}
	for _, node in nodes.tagged("kit:level") do
		if not node:get("kit:level", "is_leaving") then
			table.insert(names, node:get("kit:level", "name"))
		end
	end
	return names
end

-- The levels that this code starts, and those that any before it has.
local starting: { [string]: boolean } = {}
local started = game.state("kit:started", {} :: { [string]: boolean })

--- At the top level: has a level load as the room starts, or at the reload that first says so.
function levels.start(given: string)
	arguments.known(paths, given, "level")
	local name = arguments.word(given)
	starting[name] = true
	game.on("check", function()
		levels.read(name)
	end)
	local function load()
		if not started[name] then
			levels.load(name)
			started[name] = true
			editing.describe(levels.list())
		end
	end
	game.on("start", load)
	game.on("reload", load)
end

game.on("check", function()
	for _, name in arguments.sorted_keys(paths) do
		if level_file.room_of(paths[name]) == room.kind then
			level_file.read(name, paths[name])
		end
	end
end)

-- Only the actors whose lines have changed are made anew.
game.on("reload", function()
	for _, name in levels.list() do
		local node = node_of(name) :: Node
		if not paths[name] or started[name] and not starting[name] then
			levels.unload(name)
		elseif not node:get("kit:level", "is_persistent") and source_of(levels.read(name)) ~= node:get("kit:level", "source") then
			local old, new = json.decode(node:get("kit:level", "source")).actors, json.decode(source_of(levels.read(name))).actors
			local stale = {}
			for _, actor in nodes.tagged(`level:{name}`) do
				if old[actor:name()] ~= new[actor:name()] then
					table.insert(stale, actor)
				end
			end
			renew(node, stale, false)
		end
	end
	for name in started do
		started[name] = starting[name]
	end
	editing.describe(levels.list())
end)

editing.on("changed", function(is_open: boolean)
	emit("editing", is_open)
	for _, name in if is_open then levels.list() else {} do
		if not (node_of(name) :: Node):get("kit:level", "is_persistent") then
			levels.reset(name)
		end
	end
end)
editing.on("joined", function()
	editing.describe(levels.list())
end)

return levels
