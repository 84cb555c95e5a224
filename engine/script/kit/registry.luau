-- The classes that a script has declared.

local arguments = require("./arguments")
local prefabs = require("./prefabs")
local signals = require("./signals")

local registry = {}

type Args = { [string]: any }

--- A prefab, if it has only `args` and `tree`; the rest is behaviour.
export type Definition = {
	help: string?,
	extends: string?,
	args: { [string]: arguments.Spec }?,
	defaults: Args?,
	tree: (prefabs.Tree | (args: Args) -> prefabs.Tree)?,
	life: number?,
	check: ((args: Args) -> string?)?,
	construct: ((node: Node, args: Args) -> ())?,
	begin: ((node: Node, args: Args) -> ())?,
	tick: ((node: Node, args: Args, seconds: number) -> ())?,
	ended: ((node: Node, args: Args, reason: string) -> ())?,
	use: ((node: Node, args: Args, player: Node) -> ())?,
	enter: ((node: Node, args: Args, other: Node) -> ())?,
	exit: ((node: Node, args: Args, other: Node) -> ())?,
	timers: { [string]: (node: Node, args: Args) -> () }?,
	messages: { [string]: (node: Node, args: Args, sender: Node?) -> () }?,
}

--- Each list has the functions of its ancestors first.
export type Class = {
	name: string,
	help: string?,
	args: { [string]: any },
	life: number?,
	tags: { string },
	hooks: { [string]: { any } },
}

local HOOKS = { "check", "construct", "begin", "tick", "ended", "use", "enter", "exit" }
local DEFINITION: any = {
	help = "text?", extends = "class?", args = "table?", defaults = "table?", tree = "any?", timers = "table?", messages = "table?",
	life = { type = "number", optional = true, min = 0 },
}
for _, hook in HOOKS do
	DEFINITION[hook] = "function?"
end

local classes: { [string]: Class } = {}
registry.classes = classes

arguments.define("class", function(_: any, value: any, path: string): string
	return arguments.known(classes, value, "class", path).name
end)

function registry.declare(given_name: string, given: Definition): Class
	signals.declaring()
	local name = arguments.check("name", given_name, "a class's name")
	if classes[name] then
		arguments.fail(name, "this class is declared twice")
	end
	local definition = arguments.read(DEFINITION, given, name)
	local base = classes[definition.extends] or { args = {}, tags = {}, hooks = {} } :: any
	local class = { name = name, help = definition.help or base.help, life = definition.life or base.life, hooks = {} }
	class.args, class.tags = table.clone(base.args), table.clone(base.tags)
	table.insert(class.tags, `class:{name}`)
	for key, spec in arguments.declare(definition.args or {}, `{name}.args`) do
		class.args[key] = spec
	end
	for key, value in arguments.given(class.args, definition.defaults, `{name}.defaults`) do
		class.args[key] = table.clone(class.args[key])
		class.args[key].default = arguments.check(class.args[key], value, `{name}.defaults.{key}`)
	end
	for key, list in base.hooks do
		class.hooks[key] = table.clone(list)
	end
	local function add(key: string, hook: any)
		if hook then
			class.hooks[key] = class.hooks[key] or {}
			table.insert(class.hooks[key], hook)
		end
	end
	add("tree", definition.tree)
	for _, hook in HOOKS do
		add(hook, definition[hook])
	end
	for _, kind in { "timers", "messages" } do
		for key, hook in definition[kind] or {} do
			add(`{kind} {if kind == "messages" then arguments.word(key) else key}`, arguments.check("function", hook, `{name}.{kind}.{key}`))
		end
	end
	classes[name] = class
	return class
end

--- Checks some arguments. Gives all of them, and those alone that were given.
function registry.read(class: Class, given: Args?, path: string): (Args, Args)
	local args, own = arguments.read(class.args, given, path), {}
	for _, check in class.hooks.check or {} do
		local objection = check(args)
		if objection then
			arguments.fail(path, objection)
		end
	end
	for name in arguments.given(class.args, given, path) do
		own[name] = args[name]
	end
	return args, own
end

--- Arguments that were stored. One that a new version of the class no longer takes has its default.
function registry.recall(class: Class, text: string): Args
	local stored, args = json.decode(text), {}
	for name, spec in class.args do
		if stored[name] ~= nil then
			local ok, value = pcall(arguments.check, spec, stored[name], name)
			args[name] = if ok then value else nil
		end
		if args[name] == nil and spec.default ~= nil then
			args[name] = arguments.check(spec, nil, name)
		end
	end
	return table.freeze(args)
end

function registry.tree(class: Class, args: Args): prefabs.Tree
	local tree = { tags = { "kit:actor", table.unpack(class.tags) }, traits = {} }
	for _, part in class.hooks.tree or {} do
		prefabs.merge(tree, if type(part) == "function" then part(args) else part)
	end
	return tree
end

return registry
