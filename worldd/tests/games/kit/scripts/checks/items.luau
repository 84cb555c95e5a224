local inventory, stats, tables = require("@kit/inventory"), require("@kit/stats"), require("@kit/tables")
local check = require("../check")
local it = check.group("items")

stats.effect("armoured", { lasting = true, multiply = { damage_taken = 0.5 } })
stats.effect("tonic", { heal = 10 })
stats.effect("antidote", { heal = 1, requires = { "state.poisoned" } })
inventory.define({
	{ name = "antidote", effect = "antidote" },
	{ name = "coin", stack = 10 }, { name = "key" }, { name = "tonic", stack = 3, effect = "tonic" },
	{ name = "mail", slot = "body", worn = "armoured" }, { name = "robe", slot = "body" },
})

local function holder(size, equipment)
	local node = check.dummy()
	inventory.give(node, { size = size, equipment = equipment })
	return node
end

local function listed(node)
	local texts = {}
	for place, slot in inventory.slots(node) do
		texts[place] = if slot.item == "" then "-" else `{slot.count} {slot.item}`
	end
	return table.concat(texts, ", ")
end

it("items stack, split, swap and trade", function()
	local node = holder(3)
	check.equal({ inventory.add(node, "coin", 14), inventory.add(node, "key", 2) }, { 14, 1 })
	check.equal({ inventory.move(node, 1, node, 2, 3), inventory.move(node, 1, node, 3, 1), inventory.move(node, 1, node, 3) }, { 3, 0, 7 })
	check.equal(listed(node), "1 key, 7 coin, 7 coin")
	assert(not inventory.remove(node, "coin", 15) and not inventory.trade(node, { coin = 1 }, { key = 1 }))
	check.equal(listed(node), "1 key, 7 coin, 7 coin")
	assert(inventory.trade(node, { coin = 8 }, { tonic = 2 }))
	inventory.give(node, { size = 1 })
	check.equal(listed(node), "1 key, 6 coin, 2 tonic")
	check.fails('no item "cion"', inventory.add, node, "cion")
	check.fails("at least 0", inventory.move, node, 2, node, 1, -5)
	check.fails("whole number", inventory.add, node, "coin", 0.5)
end)

it("equipment takes only its kind, and has its effect while it is worn", function()
	local node = holder(3, { "body" })
	inventory.trade(node, {}, { mail = 1, robe = 1, tonic = 1 })
	check.equal({ listed(node), stats.get(node, "damage_taken") }, { "1 mail, 1 robe, 1 tonic, -", 0.5 })
	check.equal({ inventory.move(node, 3, node, 1), inventory.move(node, 1, node, 3) }, { 0, 0 })
	node:set("kit:health", "points", 50)
	assert(inventory.use(node, 2) and inventory.use(node, 3) and not inventory.use(node, 4))
	check.equal({ listed(node), stats.get(node, "damage_taken"), node:get("kit:health", "points") }, { "1 robe, 1 mail, -, -", 1, 60 })
end)

it("an item whose effect is refused is kept, and equipment goes to a free slot first", function()
	local node = holder(2, { "body", "body" })
	inventory.trade(node, {}, { antidote = 1, mail = 1, robe = 1 })
	assert(not inventory.use(node, 3) and inventory.use(node, 2) and inventory.use(node, 4))
	check.equal(listed(node), "1 mail, 1 robe, 1 antidote, -")
	check.fails("256 slots", inventory.give, node, { size = 256, equipment = { "body" } })
end)

it("no run of moves makes or loses an item", function()
	local all, names = { holder(4, { "body" }), holder(2), holder(5, { "body", "body" }) }, { "coin", "key", "tonic", "mail", "robe" }
	local function totals()
		local counts = {}
		for _, node in all do
			for _, slot in inventory.slots(node) do
				local item = inventory.item(slot.item)
				assert(slot.count <= item.stack and (slot.count == 0) == (slot.item == "") and (slot.name == "" or slot.count == 0 or slot.name == item.slot))
				counts[slot.item] = (counts[slot.item] or 0) + slot.count
			end
		end
		return counts
	end
	inventory.trade(all[1], {}, { coin = 23, mail = 1, key = 1 })
	inventory.trade(all[3], {}, { tonic = 4, robe = 2 })
	local before, moved = totals(), 0
	for round = 1, 2000 do
		local from, to, count = all[math.random(3)], all[math.random(3)], if math.random() < 0.5 then math.random(0, 12) else nil
		if round % 5 == 0 then
			moved += inventory.transfer(from, to, names[math.random(6)], count)
		else
			moved += inventory.move(from, math.random(0, 8), to, if math.random() < 0.8 then math.random(0, 8) else nil, count)
		end
		check.equal(totals(), before)
		if round % 50 == 0 then
			task.wait()
		end
	end
	assert(moved > 500)
end)

it("a write to several nodes is whole or not at all", function()
	local a, b = check.dummy(), check.dummy()
	local function write(node, points)
		return { node = node, trait = "kit:health", fields = { points = points } }
	end
	check.fails("points", nodes.set_all, { write(a, 1), write(b, 0 / 0) })
	check.equal(a:get("kit:health", "points"), 100)
	nodes.set_all({ write(a, 1), write(b, 2) })
	check.equal({ a:get("kit:health", "points"), b:get("kit:health", "points") }, { 1, 2 })
end)

local COLUMNS = { name = "text", weight = "number", level = "int", power = "number", tags = { type = "list", of = "name", default = {} } }
local beasts = tables.read("data/beasts.csv", COLUMNS, "name")

it("a table reads the same from CSV, a spreadsheet's CSV and JSON", function()
	check.equal(beasts:get("RAT"), { name = "rat", weight = 3, level = 1, power = 10, tags = { "small", "quick" } })
	check.equal(tables.read("data/beasts-spreadsheet.csv", COLUMNS).rows, beasts.rows)
	check.equal(tables.read("Data/Beasts.json", COLUMNS).rows, beasts.rows)
	local strict = table.clone(COLUMNS)
	strict.weight = { type = "number", min = 1 }
	check.fails("data/beasts-spreadsheet.csv:7: weight: expected at least 1, not 0", tables.read, "data/beasts-spreadsheet.csv", strict)
	check.fails("data/beasts.json: $[2].weight: expected at least 1", tables.read, "data/beasts.json", strict)
	check.fails('data/beasts.csv:1: there is no column "weight"', tables.read, "data/beasts.csv", { name = "text" })
	strict.weight, strict.home = "number", "text"
	check.fails('data/beasts.csv:1: the column "home" is missing', tables.read, "data/beasts.csv", strict)
	check.fails('no row "rats"; did you mean "rat"?', beasts.get, beasts, "rats")
end)

it("picks go by weight, and curves through the rows", function()
	local counts = { rat = 0, ["bat, large"] = 0, ghost = 0 }
	for _ = 1, 2000 do
		counts[beasts:pick("weight").name] += 1
	end
	check.near(counts.rat, 1500, 80)
	check.equal({ counts.ghost, beasts:pick("weight", function(row)
		return row.level == 3
	end) }, { 0 })
	local smooth, stepped = beasts:curve("level", "power"), beasts:curve("level", "power", true)
	check.equal({ smooth(-5), smooth(2), smooth(4), smooth(5), smooth(9), stepped(4.9) }, { 10, 15, 35, 50, 50, 20 })
end)

return {}
