-- Attributes, the effects that change them, and dotted tags.
--
-- A node has one timer for all of its effects. Their times count from when that was set, so they are saved with it.

local arguments = require("./arguments")
local signals = require("./signals")

local stats = {}

--- `min` and `max` are numbers, or the names of attributes that were declared before.
export type Attribute = { default: number?, min: (number | string)?, max: (number | string)? }

--- With neither `seconds` nor `lasting` it is instant. An instant or periodic one changes base values for good.
export type Effect = {
	seconds: number?,
	lasting: boolean?,
	period: number?,
	stacks: number?,
	add: { [string]: number }?,
	multiply: { [string]: number }?,
	override: { [string]: number }?,
	tags: { string }?,
	requires: { string }?,
	blocked_by: { string }?,
	removes: { string }?,
	damage: number?,
	damage_type: string?,
	heal: number?,
}

--- Hears `"changed"` with a node, an attribute, its value and the one before; `"applied"` and `"removed"` with a node and
--- an effect's name; and `"executed"` with a node, an instant or periodic effect, its stacks and its source.
local on, emit = signals.new({ "changed", "applied", "removed", "executed" })
stats.on = on

local TIMER, DUE = "kit:effects", 1e-6
local NAMES = { type = "list", of = "name", default = {} }
local EFFECT = {
	seconds = { type = "number", optional = true, min = 0, max = 3e7 },
	lasting = "bool?",
	period = { type = "number", optional = true, min = 0.01, max = 3e7 },
	stacks = { type = "int", default = 1, min = 1, max = 1000 },
	add = "table?", multiply = "table?", override = "table?",
	tags = NAMES, requires = NAMES, blocked_by = NAMES, removes = NAMES,
	damage = { type = "number", optional = true, min = 0 }, damage_type = "name?", heal = { type = "number", optional = true, min = 0 },
}

local attributes: { [string]: any }, in_order: { string } = {}, {}
local effects: { [string]: any } = {}

arguments.define("attribute", function(_: any, value: any, path: string): string
	return arguments.known(attributes, value, "attribute", path).name
end)
arguments.define("effect", function(_: any, value: any, path: string): string
	return arguments.known(effects, value, "effect", path).name
end)

--- Declares an attribute, at the top level. Every node has it, at its default until something changes that.
function stats.attribute(given_name: string, given: Attribute?)
	signals.declaring()
	local name = arguments.check("name", given_name, "an attribute's name")
	local attribute = arguments.read({ default = { type = "number", default = 0 }, min = "any?", max = "any?" }, given, name)
	for _, key in { "min", "max" } do
		attribute[key] = arguments.check(if type(attribute[key]) == "string" then "attribute" else "number?", attribute[key], `{name}.{key}`)
	end
	if attributes[name] then
		arguments.fail(name, "this attribute is declared twice")
	end
	attribute.name, attributes[name] = name, attribute
	table.insert(in_order, name)
end

--- Declares an effect, at the top level.
function stats.effect(given_name: string, given: Effect)
	signals.declaring()
	local name = arguments.check("name", given_name, "an effect's name")
	local effect = arguments.read(EFFECT, given, name)
	for _, key in { "add", "multiply", "override" } do
		local checked = {}
		for attribute, amount in effect[key] or checked do
			checked[arguments.check("attribute", attribute, `{name}.{key}`)] = arguments.check("number", amount, `{name}.{key}.{attribute}`)
		end
		effect[key] = checked
	end
	effect.name, effect.is_instant = name, not (effect.seconds or effect.lasting)
	if effects[name] then
		arguments.fail(name, "this effect is declared twice")
	elseif effect.is_instant and (effect.period or #effect.tags > 0) or effect.seconds and effect.lasting then
		arguments.fail(name, "an effect with a period or with tags needs either seconds or lasting")
	elseif (effect.damage or effect.heal) and not (effect.is_instant or effect.period) then
		arguments.fail(name, "an effect that lasts needs a period for its damage or its healing")
	end
	effects[name] = effect
end

for _, name in { "speed", "jump", "damage", "damage_taken" } do
	stats.attribute(name, { default = 1, min = 0 })
end

-- An entry of a node's effects whose name starts with # is a bare tag.
local function tags_of(entry: any): { string }
	local effect = effects[entry.name]
	return if effect then effect.tags elseif string.byte(entry.name) == 35 then { string.sub(entry.name, 2) } else {}
end

local function covers(tags: { string }, wanted: string): boolean
	for _, tag in tags do
		if tag == wanted or string.byte(tag, #wanted + 1) == 46 and string.sub(tag, 1, #wanted) == wanted then
			return true
		end
	end
	return false
end

local function as_map(list: { any }?): { [string]: number }
	local map = {}
	for _, pair in list or map do
		map[pair.name] = pair.value
	end
	return map
end

local function bounded(name: string, value: number, values: { [string]: number }): number
	local function bound(given: any, otherwise: number): number
		return if type(given) == "string" then values[given] or attributes[given].default else given or otherwise
	end
	return math.max(math.min(value, bound(attributes[name].max, 1e300)), bound(attributes[name].min, -1e300))
end

local function execute(change: any, effect: any, stacks: number, source: Node?)
	for _, name in in_order do
		if effect.add[name] or effect.multiply[name] or effect.override[name] then
			local base = (change.base[name] or attributes[name].default) + (effect.add[name] or 0) * stacks
			change.base[name] = bounded(name, effect.override[name] or base * (effect.multiply[name] or 1) ^ stacks, change.before)
		end
	end
	table.insert(change.news, { "executed", effect, stacks, source })
end

local function drop(change: any, is_dropped: (entry: any) -> any)
	for place = #change.effects, 1, -1 do
		if is_dropped(change.effects[place]) then
			local name = table.remove(change.effects, place).name
			table.insert(change.news, effects[name] and { "removed", name } or {})
		end
	end
end

-- Reads a node's stats, and lets the time pass that its timer has counted.
local function open(node: Node): any
	local held = node:get("kit:stats") or { effects = {}, span = 0 }
	local change = { effects = held.effects, base = as_map(held.base), before = as_map(held.values), news = {} }
	local passed = held.span - (timers.left(TIMER, node) or 0)
	for _, entry in change.effects do
		entry.left, entry.next = entry.left and entry.left - passed, entry.next and entry.next - passed
		local effect = effects[entry.name]
		if entry.next and entry.next <= DUE and effect and effect.period then
			entry.next += effect.period
			execute(change, effect, entry.stacks, entry.source)
		elseif entry.next and entry.next <= DUE then
			entry.next = nil
		end
	end
	drop(change, function(entry)
		return entry.left and entry.left <= DUE
	end)
	return change
end

local function close(node: Node, change: any)
	local values, listed, bases, tags, span = {}, {}, {}, {}, math.huge
	for _, name in in_order do
		local base = change.base[name] and bounded(name, change.base[name], values)
		local sum, product, override = base or attributes[name].default, 1, nil
		for _, entry in change.effects do
			local effect = effects[entry.name]
			if effect and not effect.period then
				sum += (effect.add[name] or 0) * entry.stacks
				product *= (effect.multiply[name] or 1) ^ entry.stacks
				override = effect.override[name] or override
			end
		end
		values[name] = bounded(name, override or sum * product, values)
		table.insert(listed, { name = name, value = values[name] })
		if base then
			table.insert(bases, { name = name, value = base })
		end
		if values[name] ~= (change.before[name] or attributes[name].default) then
			table.insert(change.news, { "changed", name, values[name], change.before[name] or attributes[name].default })
		end
	end
	for _, entry in change.effects do
		span = math.max(0, math.min(span, entry.left or span, entry.next or span))
		for _, tag in tags_of(entry) do
			if not table.find(tags, tag) then
				table.insert(tags, tag)
			end
		end
	end
	-- A timer is due on a tick, and the time that it counts must be the time that passes.
	local tick_seconds = room.time() / room.tick()
	if span < math.huge and tick_seconds > 0 then
		span = math.max(1, math.ceil(span / tick_seconds - DUE)) * tick_seconds
	end
	node:set("kit:stats", { values = listed, base = bases, tags = tags, effects = change.effects, span = if span < math.huge then span else 0 })
	if span < math.huge then
		timers.after(span, TIMER, node)
	else
		timers.cancel(TIMER, node)
	end
	for _, news in change.news do
		if news[1] and node:exists() then
			emit(news[1], node, news[2], news[3], news[4])
		end
	end
end

local function entry_of(list: { any }?, name: string): any
	for _, entry in list or {} do
		if entry.name == name then
			return entry
		end
	end
	return nil
end

--- An attribute's value, with all effects: the last override, or else the sum times the factors, within its bounds.
function stats.get(node: Node, name: string): number
	local attribute = arguments.known(attributes, name, "attribute")
	local held = entry_of(node:get("kit:stats", "values"), attribute.name)
	return if held then held.value else attribute.default
end

--- Sets an attribute's base value, within its bounds.
function stats.set(node: Node, name: string, value: number)
	local key, checked = arguments.known(attributes, name, "attribute").name, arguments.check("number", value, name)
	local change = open(node)
	change.base[key] = checked
	close(node, change)
end

--- Adds to that.
function stats.add(node: Node, name: string, amount: number)
	local attribute, checked = arguments.known(attributes, name, "attribute"), arguments.check("number", amount, name)
	local change = open(node)
	change.base[attribute.name] = (change.base[attribute.name] or attribute.default) + checked
	close(node, change)
end

--- Whether it has a tag, or one below that: `state.stunned` counts as `state`.
function stats.has_tag(node: Node, tag: string): boolean
	return covers(node:get("kit:stats", "tags") or {}, string.lower(tag))
end

--- For the kit: the first of `requires` that it lacks, or else the first of `blocked_by` that it has.
function stats._objection(node: Node, requires: { string }, blocked_by: { string }): string?
	local tags = node:get("kit:stats", "tags") or {}
	for _, tag in requires do
		if not covers(tags, tag) then
			return tag
		end
	end
	for _, tag in blocked_by do
		if covers(tags, tag) then
			return tag
		end
	end
	return nil
end

--- For the kit: whether its tags let an effect be applied.
function stats._allows(node: Node, name: string): boolean
	local effect = arguments.known(effects, name, "effect")
	return not stats._objection(node, effect.requires, effect.blocked_by)
end

local function enter(change: any, name: string, seconds: number?, period: number?): any
	local entry = entry_of(change.effects, name)
	if not entry then
		entry = { name = name, stacks = 0, next = period }
		table.insert(change.effects, entry)
	end
	entry.left = seconds
	return entry
end

--- Gives it a tag, for some seconds or until that is removed.
function stats.add_tag(node: Node, tag: string, seconds: number?)
	local name, checked = arguments.check("name", tag, "a tag"), arguments.check(EFFECT.seconds, seconds, "a tag's seconds")
	local change = open(node)
	enter(change, `#{name}`, checked)
	close(node, change)
end

--- Applies an effect, unless its tags forbid that. One that is there starts its time anew, and gains a stack if it may.
function stats.apply(node: Node, name: string, source: Node?): boolean
	local effect = arguments.known(effects, name, "effect")
	if stats._objection(node, effect.requires, effect.blocked_by) then
		return false
	end
	local change = open(node)
	for _, tag in effect.removes do
		drop(change, function(entry)
			return entry.name ~= effect.name and covers(tags_of(entry), tag)
		end)
	end
	if effect.is_instant then
		execute(change, effect, 1, source)
	else
		local entry = enter(change, effect.name, effect.seconds, effect.period)
		entry.stacks, entry.source = math.min(entry.stacks + 1, effect.stacks), source
		table.insert(change.news, { "applied", effect.name })
	end
	close(node, change)
	return true
end

local function remove_where(node: Node, is_dropped: (entry: any) -> any)
	if node:has("kit:stats") then
		local change = open(node)
		drop(change, is_dropped)
		close(node, change)
	end
end

--- Removes an effect, with all its stacks.
function stats.remove(node: Node, name: string)
	local own = arguments.word(name)
	remove_where(node, function(entry)
		return entry.name == own
	end)
end

--- Takes back `add_tag`. An effect that gives the same tag stays.
function stats.remove_tag(node: Node, tag: string)
	stats.remove(node, `#{tag}`)
end

--- Removes all effects and tags that would have ended by themselves.
function stats.clear(node: Node)
	remove_where(node, function(entry)
		return entry.left
	end)
end

--- The stacks of an effect, and the seconds that are left of it. With `#` in front, the name is a tag's.
function stats.active(node: Node, name: string): (number, number?)
	local entry = entry_of(node:get("kit:stats", "effects"), arguments.word(name))
	if not entry then
		return 0, nil
	end
	return math.max(entry.stacks, 1), entry.left and math.max(0, entry.left - node:get("kit:stats", "span") + (timers.left(TIMER, node) or 0))
end

local function settle(node: Node)
	if node:exists() and node:has("kit:stats") then
		close(node, open(node))
	end
end

game.timer(TIMER, settle)
game.on("leave", settle)

-- New code may have other defaults, bounds and effects.
local holders = game.watch({ with = { "kit:stats" } })
game.on("reload", function()
	for _, node in holders:nodes() do
		settle(node)
	end
end)

-- A player's timers are not saved.
game.on("join", function(player: Node)
	if player:has("kit:stats") then
		timers.after(player:get("kit:stats", "span"), TIMER, player)
	end
end)

return stats
