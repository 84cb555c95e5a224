-- Items in slots. Each call works on copies and stores them in one step, so nothing that cuts it short makes or loses an item.

local arguments = require("./arguments")
local signals = require("./signals")
local stats = require("./stats")

local inventory = {}

--- `slot` is the equipment slot that takes it, and `worn` the lasting effect that it has there. `effect` is that of using it up.
export type Item = { label: string?, icon: string?, model: string?, stack: number?, slot: string?, worn: string?, effect: string? }

--- An empty slot has the item `""`. One with a `name` is for equipment.
export type Slot = { name: string, item: string, count: number }

--- Hears `"changed"` with a node, and `"used"` with a node and an item's name.
local on, emit = signals.new({ "changed", "used" })
inventory.on = on

local MAX_SLOTS = 256

--- The columns of a table of items.
inventory.COLUMNS = table.freeze({
	name = "name", label = "text?", icon = "asset?", model = "asset?", slot = "name?", worn = "effect?", effect = "effect?",
	stack = { type = "int", default = 1, min = 1, max = 1e9 },
})
local COUNT = { type = "int", default = 1, min = 0, max = 1e12 }
local SHAPE = { size = { type = "int", default = 0, min = 0, max = MAX_SLOTS }, equipment = { type = "list", of = "name", default = {} } }

local items: { [string]: any } = {}

arguments.define("item", function(_: any, value: any, path: string): string
	return arguments.known(items, value, "item", path).name
end)

--- Declares items, at the top level. Each has a `name` besides what an `Item` has, as the rows of a table do.
function inventory.define(rows: { any })
	signals.declaring()
	for place, row in arguments.check({ type = "list", of = "table" }, rows, "the items") do
		local item = arguments.read(inventory.COLUMNS, row, arguments.item_path("the items", place))
		if items[item.name] then
			arguments.fail(item.name, "this item is declared twice")
		end
		item.label = item.label or item.name
		items[item.name] = table.freeze(item)
	end
end

--- What was declared of an item. One that is no longer declared stays in its slot, and does nothing.
function inventory.item(name: string): Item & { name: string }
	return items[name] or items[arguments.word(name)] or { name = name, label = name, stack = 1 }
end

--- A copy of its slots.
function inventory.slots(node: Node): { Slot }
	return node:get("kit:inventory", "slots") or {}
end

local function wear(node: Node)
	local old, worn = node:get("kit:inventory", "worn"), {}
	for _, slot in inventory.slots(node) do
		local effect = slot.name ~= "" and inventory.item(slot.item).worn
		if effect and not table.find(worn, effect) then
			table.insert(worn, effect)
		end
	end
	for _, effect in old do
		if not table.find(worn, effect) then
			stats.remove(node, effect)
		end
	end
	for _, effect in worn do
		if stats.active(node, effect) == 0 then
			stats.apply(node, effect)
		end
	end
	node:set("kit:inventory", "worn", worn)
end

local function store(a: Node, slots: { Slot }, b: Node?, others: { Slot }?)
	local writes = { { node = a, trait = "kit:inventory", fields = { slots = slots } } }
	if b and b ~= a then
		writes[2] = { node = b, trait = "kit:inventory", fields = { slots = others :: any } }
	end
	nodes.set_all(writes)
	for _, write in writes do
		if write.node:exists() then
			wear(write.node)
			emit("changed", write.node)
		end
	end
end

local function takes(slot: Slot, item: string): boolean
	return slot.name == "" or slot.name == inventory.item(item).slot
end

local function space(slot: Slot, item: string): number
	local fits = takes(slot, item) and (slot.item == "" or slot.item == item)
	return if fits then math.max(0, inventory.item(item).stack :: number - slot.count) else 0
end

local function adjust(slot: Slot, item: string, change: number)
	slot.count += change
	slot.item = if slot.count > 0 then item else ""
end

-- Stacks are topped up first, then a free equipment slot is taken, and then other free ones. Returns how many fitted.
local function put(slots: { Slot }, item: string, count: number): number
	local left = count
	for pass = 1, 3 do
		for _, slot in slots do
			local is_due = if pass == 1 then slot.item == item else slot.item == "" and (slot.name ~= "") == (pass == 2)
			local share = if is_due then math.min(left, space(slot, item)) else 0
			if share > 0 then
				adjust(slot, item, share)
				left -= share
			end
		end
	end
	return count - left
end

-- From the last slot on, so equipment goes last. Returns whether there were enough.
local function take(slots: { Slot }, item: string, count: number): boolean
	for place = #slots, 1, -1 do
		if slots[place].item == item then
			local share = math.min(count, slots[place].count)
			adjust(slots[place], item, -share)
			count -= share
		end
	end
	return count == 0
end

--- Gives a node its equipment slots, and then `size` plain ones. What it has keeps its place, in extra slots if need be.
function inventory.give(node: Node, shape: { size: number?, equipment: { string }? })
	local wanted, slots, loose = arguments.read(SHAPE, shape, "an inventory"), {}, {}
	if #wanted.equipment + wanted.size > MAX_SLOTS then
		arguments.fail("an inventory", `it may have {MAX_SLOTS} slots, with those for equipment`)
	end
	for place, name in wanted.equipment do
		slots[place] = { name = name, item = "", count = 0 }
	end
	for _, slot in inventory.slots(node) do
		local place = table.find(wanted.equipment, slot.name)
		while place and slots[place].item ~= "" do
			place = table.find(wanted.equipment, slot.name, place + 1)
		end
		if place then
			slots[place] = slot
		elseif slot.name == "" then
			table.insert(slots, slot)
		elseif slot.item ~= "" then
			table.insert(loose, { name = "", item = slot.item, count = slot.count })
		end
	end
	table.move(loose, 1, #loose, #slots + 1, slots)
	for place = #slots, #wanted.equipment + 1, -1 do
		if #slots > #wanted.equipment + wanted.size and slots[place].item == "" then
			table.remove(slots, place)
		end
	end
	for place = #slots + 1, #wanted.equipment + wanted.size do
		slots[place] = { name = "", item = "", count = 0 }
	end
	store(node, slots)
end

function inventory.count(node: Node, item: string?): number
	local name, count = item and arguments.word(item), 0
	for _, slot in inventory.slots(node) do
		count += if not name or slot.item == name then slot.count else 0
	end
	return count
end

--- The item in an equipment slot.
function inventory.equipped(node: Node, name: string): string?
	for _, slot in inventory.slots(node) do
		if slot.name == string.lower(name) and slot.item ~= "" then
			return slot.item
		end
	end
	return nil
end

--- Makes as many as fit, and returns how many those were.
function inventory.add(node: Node, item: string, count: number?): number
	local slots = inventory.slots(node)
	local added = put(slots, arguments.check("item", item, ""), arguments.check(COUNT, count, "the count"))
	if added > 0 then
		store(node, slots)
	end
	return added
end

--- Takes some items away and makes others, all or none, as in crafting.
function inventory.trade(node: Node, pays: { [string]: number }, gets: { [string]: number }): boolean
	local slots = inventory.slots(node)
	for _, item in arguments.sorted_keys(pays) do
		if not take(slots, arguments.word(item), arguments.check(COUNT, pays[item], item)) then
			return false
		end
	end
	for _, item in arguments.sorted_keys(gets) do
		local count = arguments.check(COUNT, gets[item], item)
		if put(slots, arguments.check("item", item, ""), count) < count then
			return false
		end
	end
	store(node, slots)
	return true
end

--- Takes so many away, or none if there are fewer.
function inventory.remove(node: Node, item: string, count: number?): boolean
	return inventory.trade(node, { [item] = count or 1 }, {})
end

function inventory.clear(node: Node)
	local slots = inventory.slots(node)
	for _, slot in slots do
		adjust(slot, "", -slot.count)
	end
	store(node, slots)
end

--- Moves up to `count` from a slot, by default all, to a slot of the same node or of another. With no slot named they go
--- where they fit. Whole stacks of different items change places. Returns how many have moved.
function inventory.move(from: Node, place: number, to: Node, onto: number?, count: number?): number
	local slots = inventory.slots(from)
	local others = if to == from then slots else inventory.slots(to)
	local source, target = slots[place], onto and others[onto]
	if not source or source.item == "" or source == target or onto and not target then
		return 0
	end
	local item = source.item
	local wanted = math.min(source.count, arguments.check(COUNT, count or source.count, "the count"))
	local moved = if target then math.min(wanted, space(target, item)) else wanted
	if target and target.item ~= "" and target.item ~= item then
		if wanted < source.count or not (takes(target, item) and takes(source, target.item)) then
			return 0
		end
		source.item, source.count, target.item, target.count, moved = target.item, target.count, item, wanted, wanted
	elseif target and moved > 0 then
		adjust(target, item, moved)
		adjust(source, item, -moved)
	elseif not target then
		local elsewhere = table.clone(others)
		if to == from then
			table.remove(elsewhere, place)
		end
		moved = put(elsewhere, item, wanted)
		adjust(source, item, -moved)
	end
	if moved > 0 then
		store(from, slots, to, others)
	end
	return moved
end

--- Moves all that fits to another node, or all of one item, or up to `count` of that. Returns how many have moved.
function inventory.transfer(from: Node, to: Node, item: string?, count: number?): number
	local slots, others, name = inventory.slots(from), inventory.slots(to), item and arguments.word(item)
	local most, moved = if from == to then 0 else arguments.check(COUNT, count or COUNT.max, "the count"), 0
	for _, slot in slots do
		if slot.item ~= "" and (not name or slot.item == name) then
			local share = put(others, slot.item, math.min(slot.count, most - moved))
			adjust(slot, slot.item, -share)
			moved += share
		end
	end
	if moved > 0 then
		store(from, slots, to, others)
	end
	return moved
end

--- Uses what is in a slot: takes equipment off or puts it on, or uses one up for its effect. Returns whether it did.
function inventory.use(node: Node, place: number): boolean
	local slots = inventory.slots(node)
	local slot = slots[place]
	if not slot or slot.item == "" or stats.has_tag(node, "state.dead") then
		return false
	end
	local item = inventory.item(slot.item)
	if item.effect then
		if not stats._allows(node, item.effect) then
			return false
		end
		adjust(slot, item.name, -1)
		store(node, slots)
		if node:exists() then
			stats.apply(node, item.effect, node)
		end
		if node:exists() then
			emit("used", node, item.name)
		end
		return true
	end
	-- A free slot comes before one whose item would be taken off.
	local best = nil
	for onto, other in slots do
		local is_fit = if slot.name == "" then other.name == item.slot else other.name == "" and other.item == ""
		if is_fit and (not best or other.item == "" and slots[best].item ~= "") then
			best = onto
		end
	end
	return best ~= nil and inventory.move(node, place, node, best) > 0
end

return inventory
