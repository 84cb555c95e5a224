-- Actors: nodes that are made from a class, and live by its hooks.

local arguments = require("./arguments")
local prefabs = require("./prefabs")
local registry = require("./registry")
local signals = require("./signals")

local actors = {}

type Args = { [string]: any }

--- `turn` is in degrees. `maker` is who is to answer for it, and `life` the seconds from its beginning to its end.
export type Placement = {
	at: Vec3?,
	turn: (number | { number })?,
	rotation: Quat?,
	name: string?,
	parent: Node?,
	tags: { string }?,
	team: number?,
	persistent: boolean?,
	args: Args?,
	maker: Node?,
	life: number?,
}

local PLACEMENT = {
	at = "vec3?", turn = "any?", rotation = "table?", name = "text?", parent = "any?", tags = "table?", team = "int?",
	persistent = "bool?", args = "table?", maker = "any?", life = { type = "number", optional = true, min = 0 },
}
local NONE = table.freeze({})

--- Hears `"begin"` with a node, and `"ended"` with a node and the reason, for actors of any class.
local on, emit = signals.new({ "begin", "ended" })
actors.on = on

-- Only a cache of the trait kit:actor.
local known: { [Node]: { class: registry.Class, args: Args } } = {}

local function look_up(node: Node): any
	local actor = known[node]
	if not actor then
		local class = registry.classes[node:get("kit:actor", "class")]
		actor = class and { class = class, args = registry.recall(class, node:get("kit:actor", "args")) }
		known[node] = actor
	end
	return actor
end

local function has_begun(node: Node): boolean
	return node:exists() and node:get("kit:life", "stage") == "begun"
end

-- Returns whether the class has such a hook.
local function call(node: Node, hook: string, value: any): boolean
	local actor = look_up(node)
	local hooks = actor and actor.class.hooks[hook]
	for _, run in hooks or NONE do
		if hook == "ended" or node:exists() then
			run(node, actor.args, value)
		end
	end
	return hooks ~= nil
end

local heard_timers: { [string]: boolean } = {}

--- Declares a class, at the top level.
function actors.class(name: string, definition: registry.Definition)
	registry.declare(name, definition)
	for _, timer in arguments.sorted_keys(definition.timers or NONE) do
		if not heard_timers[timer] then
			heard_timers[timer] = true
			game.timer(timer, function(node: Node?)
				if node and node:exists() then
					call(node, `timers {timer}`)
				end
			end)
		end
	end
end

local function make(tree: any, placement: any, level: string?): Node
	local node = nodes.spawn({
		at = placement.at or tree.at,
		rotation = placement.rotation or prefabs.rotation(placement.turn or tree.turn),
		name = placement.name or tree.name,
		parent = placement.parent,
		team = placement.team,
		persistent = placement.persistent,
		tags = tree.tags,
		traits = tree.traits,
		blocks = tree.blocks,
		visibility = tree.visibility,
		always_relevant = tree.always_relevant,
	})
	if tree.builds then
		prefabs.build(node, tree.builds)
	end
	for _, given in tree.children or NONE do
		local child: any = prefabs.merge({}, given)
		if child.class then
			for _, key in { "traits", "blocks", "builds", "children", "visibility", "always_relevant" } do
				if child[key] ~= nil then
					arguments.fail(child.class, `a child with a class takes its {key} from that`)
				end
			end
			local own = { at = child.at, turn = child.turn, name = child.name, tags = child.tags, args = child.args, parent = node }
			actors._place(child.class, own, level)
		else
			make(child, { parent = node }, level)
		end
	end
	return node
end

--- For the kit: as `spawn`, but an actor of a level does not begin until it is released.
function actors._place(class_name: string, given: Placement?, level: string?): Node
	local class, placement = arguments.known(registry.classes, class_name, "class"), arguments.read(PLACEMENT, given, class_name)
	local args, own = registry.read(class, placement.args, `{class.name}.args`)
	if placement.turn ~= nil then
		placement.turn = arguments.check(if type(placement.turn) == "table" then "vec3" else "number", placement.turn, `{class.name}.turn`)
	end
	local tree: any = prefabs.merge(registry.tree(class, args), { tags = placement.tags })
	prefabs.merge(tree, { tags = level and { `level:{level}` } })
	tree.traits["kit:actor"] = { class = class.name, level = level, args = json.encode(own), maker = placement.maker }
	tree.traits["kit:life"] = { stage = if level then "held" else "waiting", span = placement.life or class.life }
	tree.traits["kit:sensing"] = (class.hooks.enter or class.hooks.exit) and NONE
	local node = make(tree, placement, level)
	if level then
		-- A level's actors all begin in one tick, which has no time for this.
		look_up(node)
	else
		timers.after(0, "kit:begin", node)
	end
	for _, construct in class.hooks.construct or NONE do
		if node:exists() then
			construct(node, args)
		end
	end
	return node
end

--- For the kit: has an actor that is held begin on the next tick.
function actors._release(node: Node)
	if node:get("kit:life", "stage") == "held" then
		node:set("kit:life", "stage", "waiting")
		timers.after(0, "kit:begin", node)
	end
end

--- Makes an actor and constructs it. It begins on the next tick.
function actors.spawn(class: string, placement: Placement?): Node
	return actors._place(class, placement)
end

local function finish(node: Node, reason: string)
	local stage = node:get("kit:life", "stage")
	if stage ~= "ended" then
		node:set("kit:life", "stage", "ended")
		if stage == "begun" then
			call(node, "ended", reason)
		end
		emit("ended", node, reason)
	end
end

local function finish_tree(node: Node, reason: string)
	for _, child in node:children() do
		if child:exists() and not child:player_id() then
			finish_tree(child, reason)
		end
	end
	if node:exists() and node:has("kit:actor") then
		finish(node, reason)
	end
	if node:exists() then
		prefabs.rebuild(node, "air")
	end
	known[node] = nil
end

local function remove(node: Node, reason: string?)
	-- If a hook fails, the node still goes, a tick later.
	timers.after(0, "kit:remove", node)
	finish_tree(node, reason or "destroyed")
	if node:exists() then
		node:destroy()
	end
end

--- Ends an actor and those below it, takes away what they have built, and destroys the node. One that is gone is passed over.
function actors.destroy(node: Node, reason: string?)
	if node:exists() and node:get("kit:life", "stage") ~= "ended" then
		remove(node, reason)
	end
end

--- The actor of a name or an id, as an argument of the type `actor` holds them, if it is here.
function actors.find(name: (string | number)?): Node?
	if type(name) == "string" then
		return nodes.find(name) or nodes.find(string.lower(name))
	end
	return name and nodes.by_id(name)
end

--- Those of a class or of one that extends it, oldest first.
function actors.of_class(class: string): { Node }
	return nodes.tagged(`class:{arguments.known(registry.classes, class, "class").name}`)
end

--- Every actor, oldest first.
function actors.all(): { Node }
	return nodes.tagged("kit:actor")
end

--- The actors with a tag, oldest first.
function actors.tagged(tag: string): { Node }
	local found = {}
	for _, node in nodes.tagged(tag) do
		if node:has("kit:actor") then
			table.insert(found, node)
		end
	end
	return found
end

function actors.is_a(node: Node, class: string): boolean
	return node:has_tag(`class:{arguments.known(registry.classes, class, "class").name}`)
end

--- What it was made with, and the defaults for the rest. They can't be changed.
function actors.args(node: Node): Args
	return (look_up(node) or NONE).args or NONE
end

--- The node that was given as its `maker`, if that is still here.
function actors.maker(node: Node): Node?
	local maker = node:get("kit:actor", "maker")
	return if maker and maker:exists() then maker else nil
end

--- Those in its sensor, if its class has `enter` or `exit`.
function actors.inside(node: Node): { Node }
	local found = {}
	for _, other in node:get("kit:sensing", "inside") or NONE do
		if other:exists() then
			table.insert(found, other)
		end
	end
	return found
end

--- Whether a node is here, and is neither dead nor a spectator.
function actors.is_present(node: Node): boolean
	return node:exists() and node:get("kit:health", "points") ~= 0 and not node:get("kit:away", "is_spectator")
end

--- Calls one of an actor's `messages`, and says whether it has begun and has that.
function actors.send(node: Node?, message: string, sender: Node?): boolean
	return node ~= nil and has_begun(node) and call(node, `messages {string.lower(message)}`, sender)
end

--- Stops an actor's `tick` from being called, or lets it be again.
function actors.set_ticking(node: Node, ticks: boolean)
	if ticks then
		node:set("kit:ticking")
	else
		node:remove("kit:ticking")
	end
end

game.timer("kit:begin", function(node: Node)
	local actor = node:exists() and look_up(node)
	if not actor or (node:get("kit:life", "stage") or "waiting") ~= "waiting" then
		return
	end
	node:set("kit:life", "stage", "begun")
	actors.set_ticking(node, actor.class.hooks.tick ~= nil)
	if node:get("kit:life", "span") > 0 then
		timers.after(node:get("kit:life", "span"), "kit:life_span", node)
	end
	local inside = actors.inside(node)
	call(node, "begin")
	if node:exists() then
		emit("begin", node)
	end
	for _, other in inside do
		if node:exists() and other:exists() then
			call(node, "enter", other)
		end
	end
end)

game.timer("kit:remove", function(node: Node)
	if node:exists() then
		remove(node)
	end
end)

-- The classes that had `tick` under the code that ran before.
local ticking = game.state("kit:ticking", {} :: { [string]: boolean })

local function follow_classes()
	for _, name in arguments.sorted_keys(registry.classes) do
		local hooks = registry.classes[name].hooks
		local has_changed = (hooks.tick ~= nil) ~= (ticking[name] == true)
		ticking[name] = hooks.tick and true
		for _, node in if has_changed or hooks.enter or hooks.exit then nodes.tagged(`class:{name}`) else NONE do
			if has_changed and has_begun(node) and node:get("kit:actor", "class") == name then
				actors.set_ticking(node, hooks.tick ~= nil)
			end
			if (hooks.enter or hooks.exit) and not node:has("kit:sensing") then
				node:set("kit:sensing")
			end
		end
	end
end

game.on("start", follow_classes)
game.on("reload", follow_classes)

game.timer("kit:life_span", function(node: Node)
	actors.destroy(node, "life_span")
end)

game.trait("kit:actor", {
	-- One that was saved has just loaded.
	start = function(node: Node)
		local actor = node:exists() and not node:has("kit:life") and look_up(node)
		if actor then
			node:set("kit:life")
			timers.after(0, "kit:begin", node)
			if actor.class.hooks.enter or actor.class.hooks.exit then
				node:set("kit:sensing")
			end
		end
	end,
	stop = function(node: Node)
		finish(node, "removed")
		known[node] = nil
	end,
	use = function(node: Node, player: Node)
		if has_begun(node) and actors.is_present(player) then
			call(node, "use", player)
		end
	end,
})

game.trait("kit:ticking", {
	tick = function(node: Node, seconds: number)
		call(node, "tick", seconds)
	end,
})

game.trait("kit:sensing", {
	contact = function(node: Node, contact: Contact)
		local other = contact.other
		if contact.phase == "persisted" or not other then
			return
		end
		local inside = node:get("kit:sensing", "inside")
		local place, has_come = table.find(inside, other), contact.phase == "began"
		if has_come == (place ~= nil) then
			return
		elseif has_come then
			table.insert(inside, other)
		else
			table.remove(inside, place)
		end
		node:set("kit:sensing", "inside", inside)
		-- One who has left the room exits too, and can no longer be read.
		if has_begun(node) and (not has_come or other:exists()) then
			call(node, if has_come then "enter" else "exit", other)
		end
	end,
})

return actors
