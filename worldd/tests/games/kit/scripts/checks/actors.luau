local actors, levels = require("@kit/actors"), require("@kit/levels")
local check = require("../check")
local it = check.group("actors")

local journal = {}
local function noting(hook)
	return function(_, args, more)
		table.insert(journal, { tick = room.tick(), text = `{args.label} {hook}{if hook == "ended" then ` {more}` else ""}` })
	end
end
local function told()
	local texts = {}
	for place, entry in journal do
		texts[place] = entry.text
	end
	table.clear(journal)
	return table.concat(texts, ", ")
end

actors.class("probe", {
	args = { label = { type = "text", default = "it" }, size = { type = "int", default = 2, min = 1 }, friend = "actor?", way = "vec3?" },
	construct = noting("construct"),
	begin = noting("begin"),
	ended = noting("ended"),
	timers = { ring = noting("ring") },
	messages = { poke = noting("poke") },
})
actors.class("ticker", { extends = "probe", defaults = { label = "ticker" }, tick = noting("tick"), begin = noting("again") })
actors.class("parent", {
	extends = "probe",
	tree = function(args)
		return {
			traits = { ["kit:mesh"] = { size = vec3(args.size, 1, 1) } },
			builds = { { min = vec3(0, 0, 0), max = vec3(0, args.size - 1, 0), block = "glass" } },
			children = { { name = "hat", at = vec3(0, 1, 0), blocks = { { min = vec3(0, 0, 0), max = vec3(0, 0, 0), block = "stone" } } }, { class = "probe", args = { label = "inner" } } },
		}
	end,
	begin = function()
		actors.spawn("probe", { args = { label = "late" } })
	end,
})

it("hooks run in order, and a life span ends them", function()
	local node, born = actors.spawn("ticker", { life = 2 / 60 }), room.tick()
	assert(node:exists() and #journal == 1)
	task.wait(0.2)
	check.equal(journal[2].tick, born + 1)
	check.equal(told(), "ticker construct, ticker begin, ticker again, ticker tick, ticker tick, ticker ended life_span")
	assert(not node:exists())
end)

it("what a hook spawns begins a tick later, and a tree ends from its leaves", function()
	local node = actors.spawn("parent", { at = vec3(3.5, 70, 3.5), args = { label = "outer", size = 3 } })
	task.wait(0.1)
	check.equal(journal[6].tick, journal[5].tick + 1)
	check.equal(told(), "inner construct, outer construct, inner begin, outer begin, late construct, late begin")
	check.equal({ blocks.get(vec3(3, 72, 3)), blocks.get(vec3(3, 73, 3)), nodes.find("hat"):block(vec3(0, 0, 0)) }, { "glass", "air", "stone" })
	check.near(nodes.find("hat"):position(), vec3(3.5, 71, 3.5))
	actors.destroy(node, "tidied")
	actors.destroy(node)
	check.equal(told(), "inner ended tidied, outer ended tidied")
	check.equal(blocks.get(vec3(3, 72, 3)), "air")
end)

it("one that never began does not end, and a plain destroy is heard", function()
	told()
	actors.destroy(actors.spawn("probe"))
	local node = actors.spawn("probe", { args = { label = "plain" } })
	assert(not actors.send(node, "poke"))
	timers.after(0.05, "ring", node)
	task.wait(0.1)
	assert(actors.send(node, "poke") and not actors.send(node, "other"))
	node:destroy()
	task.wait(0.05)
	check.equal(told(), "it construct, plain construct, plain begin, plain ring, plain poke, plain ended removed")
end)

it("they are found by name, class and tag, and keep their arguments", function()
	local a = actors.spawn("probe", { name = "a", tags = { "odd" } })
	local b = actors.spawn("ticker", { args = { friend = a, way = { 1, 2, 3 } } })
	nodes.spawn({ tags = { "odd", "litter" } })
	assert(actors.find("a") == a and actors.find(actors.args(b).friend) == a and actors.args(b).way == vec3(1, 2, 3))
	check.equal({ #actors.of_class("probe"), #actors.of_class("ticker"), #actors.tagged("odd"), actors.args(b).size }, { 2, 1, 1, 2 })
	assert(actors.is_a(b, "probe") and not actors.is_a(a, "ticker"))
end)

it("mistakes are named", function()
	check.fails('no class "prob"; did you mean "probe"?', actors.spawn, "prob")
	check.fails('probe.args.sise: there is no property "sise"; did you mean "size"?', actors.spawn, "probe", { args = { sise = 1 } })
	check.fails("probe.args.size: expected at least 1, not 0", actors.spawn, "probe", { args = { size = 0 } })
	check.fails("expected a whole number", actors.spawn, "probe", { args = { size = 1.5 } })
	check.fails("expected a number", actors.spawn, "probe", { args = { size = 0 / 0 } })
	check.fails("joint.args.body: this is needed", actors.spawn, "joint")
	check.fails("top level", actors.class, "late", {})
	check.fails('no level "anex"; did you mean "annex"?', levels.load, "anex")
end)

it("a level loads, resets and unloads", function()
	told()
	levels.load("annex")
	levels.load("annex")
	check.soon(function()
		return levels.is_loaded("annex")
	end)
	task.wait(0.05)
	check.equal(told(), "mother construct, child construct, mother begin, child begin")
	local mother = actors.find("mother")
	assert(actors.find("child"):parent() == mother and mother:has_tag("kin") and room.environment().time == 20)
	check.near(actors.find("child"):position(), vec3(8, 70, 10))
	check.equal({ blocks.get(vec3(5, 70, 3)), blocks.get(vec3(7, 70, 5)) }, { "glass", "air" })

	blocks.set(vec3(5, 70, 4), "air")
	levels.reset("annex")
	for _ = 1, 8 do
		task.wait()
		check.equal(blocks.get(vec3(5, 70, 3)), "glass")
	end
	check.equal(told(), "child ended reset, mother ended reset, mother construct, child construct, mother begin, child begin")
	check.equal(blocks.get(vec3(5, 70, 4)), "glass")

	levels.unload("annex")
	task.wait(0.1)
	check.equal(told(), "child ended unloaded, mother ended unloaded")
	check.equal({ blocks.get(vec3(5, 70, 3)), levels.list() }, { "air", { "yard" } })
end)

return {}
