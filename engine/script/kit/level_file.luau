-- Reading and checking a level's file. level.schema.json describes the same.

local arguments = require("./arguments")
local registry = require("./registry")

local level_file = {}

export type Placed = {
	name: string,
	class: string,
	at: Vec3,
	turn: Vec3,
	parent: string?,
	tags: { string },
	properties: { [string]: any },
}

--- `actors` has parents before their children, and is otherwise in the file's order.
export type Level = { name: string, bounds: { min: Vec3, max: Vec3 }?, environment: Environment?, actors: { Placed } }

local FORMAT, MAX_ACTORS, MAX_TAGS, MAX_DEPTH = 1, 2000, 16, 32

local function number(min: number, max: number): arguments.Spec
	return { type = "number", optional = true, min = min, max = max }
end

local PLACE = { type = "vec3", min = -3e7, max = 3e7 }
local LEVEL = {
	["$schema"] = "text?",
	format = "int",
	room = "name?",
	bounds = { type = "record", optional = true, fields = { min = PLACE, max = PLACE } },
	environment = {
		type = "record",
		optional = true,
		fields = {
			time = number(0, 24), day_seconds = number(0, 1e9), fog_distance = number(0, 1e6), sun_bearing = number(-1000, 1000),
			sky = "color?", fog = "color?", sun = "color?",
		},
	},
	actors = { type = "list", of = "table", default = {} },
}
local ACTOR = {
	name = "name",
	class = "class",
	at = { type = "vec3", min = -3e7, max = 3e7, default = { 0, 0, 0 } },
	turn = "any?",
	parent = "name?",
	tags = { type = "list", of = "name", default = {} },
	properties = "table?",
}

--- The path of each level's file, by its name.
function level_file.paths(): { [string]: string }
	local paths = {}
	for _, path in files.list("levels") do
		paths[string.match(string.lower(path), "^levels/(.*)%.json$") or ""] = path
	end
	paths[""] = nil
	return paths
end

local function top(path: string): any
	local content = files.read(path)
	-- The version comes first, since a later one may have other keys.
	if type(content) == "table" and type(content.format) == "number" and content.format > FORMAT then
		arguments.fail(`{path}: $.format`, `this level has format {content.format}, and this worldd reads {FORMAT}; update worldd`)
	end
	local level = arguments.read(LEVEL, content, `{path}: $`)
	if level.format ~= FORMAT then
		arguments.fail(`{path}: $.format`, `expected {FORMAT}, not {level.format}`)
	elseif level.room and not table.find(rooms.kinds, level.room) then
		arguments.fail(`{path}: $.room`, arguments.unknown("kind of room", level.room, rooms.kinds))
	elseif #level.actors > MAX_ACTORS then
		arguments.fail(`{path}: $.actors`, `a level may have {MAX_ACTORS} actors, and this has {#level.actors}`)
	end
	return level
end

--- The kind of room that a level says it is for.
function level_file.room_of(path: string): string?
	return top(path).room
end

local function read_actor(given: any, path: string): Placed
	local actor = arguments.read(ACTOR, given, path)
	local turn = actor.turn or 0
	actor.turn = if type(turn) == "table" then arguments.check("vec3", turn, `{path}.turn`) else vec3(arguments.check("number", turn, `{path}.turn`), 0, 0)
	if #actor.tags > MAX_TAGS then
		arguments.fail(`{path}.tags`, `an actor may have {MAX_TAGS} tags`)
	elseif not actor.parent and math.abs(actor.at.y) > 16384 then
		arguments.fail(`{path}.at`, "this is above or below the world")
	end
	actor.properties = select(2, registry.read(registry.classes[actor.class], actor.properties, `{path}.properties`))
	return actor
end

local function check_references(actor: Placed, by_name: { [string]: any }, path: string)
	for key, value in actor.properties do
		local spec = registry.classes[actor.class].args[key]
		if spec.type == "actor" then
			arguments.known(by_name, value, "actor", `{path}.properties.{key}`)
		elseif spec.type == "list" and arguments.spelt(spec.of).type == "actor" then
			for place, name in value do
				arguments.known(by_name, name, "actor", arguments.item_path(`{path}.properties.{key}`, place))
			end
		end
	end
end

function level_file.read(name: string, path: string): Level
	local level = top(path)
	local listed, by_name, paths = {}, {}, {}
	for place, given in level.actors do
		local own = arguments.item_path(`{path}: $.actors`, place)
		local actor = read_actor(given, own)
		if by_name[actor.name] then
			arguments.fail(`{own}.name`, `"{actor.name}" is also the name of {string.sub(paths[actor.name], #path + 3)}`)
		end
		listed[place], by_name[actor.name], paths[actor.name] = actor, actor, own
	end

	local ordered, depths = {}, {}
	for _, actor in listed do
		check_references(actor, by_name, paths[actor.name])
		local chain, link = {}, actor
		while link and not depths[link.name] do
			local place = table.find(chain, link.name)
			table.insert(chain, link.name)
			if place then
				arguments.fail(`{paths[link.name]}.parent`, `the attachments form a cycle: {table.concat(chain, " > ", place)}`)
			end
			link = link.parent and arguments.known(by_name, link.parent, "actor", `{paths[link.name]}.parent`)
		end
		for place = #chain, 1, -1 do
			local own = by_name[chain[place]]
			depths[own.name] = (depths[own.parent] or 0) + 1
			if depths[own.name] > MAX_DEPTH then
				arguments.fail(`{paths[own.name]}.parent`, `attachments may be {MAX_DEPTH} deep`)
			end
			table.insert(ordered, own)
		end
	end
	return { name = name, bounds = level.bounds, environment = level.environment, actors = ordered }
end

return level_file
