-- Things that a node can do, at a cost and every so often. It may use those for which it has the tag `ability.NAME`.

local arguments = require("./arguments")
local signals = require("./signals")
local stats = require("./stats")

local abilities = {}

--- `effects` are applied to the user. With `innate`, everyone has it. If `can` returns false, nothing is spent.
export type Ability = {
	costs: { [string]: number }?,
	cooldown: number?,
	requires: { string }?,
	blocked_by: { string }?,
	effects: { string }?,
	innate: boolean?,
	can: ((node: Node, aim: Vec3) -> boolean)?,
	activate: ((node: Node, aim: Vec3) -> ())?,
}

--- Hears `"used"` with a node, an ability's name and its cooldown.
local on, emit = signals.new({ "used" })
abilities.on = on

local NAMES = { type = "list", of = "name", default = {} }
local ABILITY = {
	costs = { type = "table", default = {} },
	cooldown = { type = "number", default = 0, min = 0, max = 3e7 },
	requires = NAMES,
	blocked_by = NAMES,
	effects = { type = "list", of = "effect", default = {} },
	innate = "bool?",
	can = "function?",
	activate = "function?",
}

local declared: { [string]: any } = {}

arguments.define("ability", function(_: any, value: any, path: string): string
	return arguments.known(declared, value, "ability", path).name
end)

--- Declares an ability, at the top level.
function abilities.define(given_name: string, given: Ability)
	signals.declaring()
	local name = arguments.check("name", given_name, "an ability's name")
	local ability, costs = arguments.read(ABILITY, given, name), {}
	if declared[name] then
		arguments.fail(name, "this ability is declared twice")
	end
	for place, key in arguments.sorted_keys(ability.costs) do
		local amount = arguments.check({ type = "number", min = 0 }, ability.costs[key], `{name}.costs.{key}`)
		costs[place] = { attribute = arguments.check("attribute", key, `{name}.costs`), amount = amount }
	end
	if not ability.innate then
		table.insert(ability.requires, 1, `ability.{name}`)
	end
	table.insert(ability.blocked_by, "state.dead")
	table.insert(ability.blocked_by, `cooldown.{name}`)
	ability.name, ability.costs, declared[name] = name, costs, ability
end

function abilities.grant(node: Node, name: string)
	stats.add_tag(node, `ability.{arguments.known(declared, name, "ability").name}`)
end

function abilities.revoke(node: Node, name: string)
	stats.remove_tag(node, `ability.{arguments.known(declared, name, "ability").name}`)
end

--- The seconds until its cooldown is over.
function abilities.cooldown(node: Node, name: string): number
	return select(2, stats.active(node, `#cooldown.{arguments.known(declared, name, "ability").name}`)) or 0
end

--- Why it can't be used now, as the tag or the attribute that is in the way, or `nil`.
function abilities.objection(node: Node, name: string): string?
	local ability = arguments.known(declared, name, "ability")
	local tag = stats._objection(node, ability.requires, ability.blocked_by) or (if node:get("kit:away", "is_spectator") then "spectator" else nil)
	for _, cost in ability.costs do
		if not tag and stats.get(node, cost.attribute) < cost.amount then
			return cost.attribute
		end
	end
	return tag
end

--- Uses it towards `aim`, by default where the node looks. Returns whether it did, and else the objection, or `"can"`.
function abilities.use(node: Node, name: string, aim: Vec3?): (boolean, string?)
	local ability, objection = arguments.known(declared, name, "ability"), abilities.objection(node, name)
	if objection then
		return false, objection
	end
	local way = if aim and aim:length() > 0 then aim:unit() else node:look()
	if ability.can and not ability.can(node, way) then
		return false, "can"
	end
	for _, cost in ability.costs do
		stats.add(node, cost.attribute, -cost.amount)
	end
	if ability.cooldown > 0 then
		stats.add_tag(node, `cooldown.{ability.name}`, ability.cooldown)
	end
	emit("used", node, ability.name, ability.cooldown)
	for _, effect in ability.effects do
		if node:exists() then
			stats.apply(node, effect, node)
		end
	end
	if ability.activate and node:exists() then
		ability.activate(node, way)
	end
	return true, nil
end

return abilities
