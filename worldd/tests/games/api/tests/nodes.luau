local check = require("../scripts/check")
local support = require("./support")

test("names, tags and look-ups", function()
	local a = nodes.spawn({ at = vec3(100, 5, 1), name = "twin", tags = { "red", "big" } })
	local b = nodes.spawn({ at = vec3(103, 5, 1), name = "twin", tags = { "red" } })
	check.equal({ a:name(), a:tags(), a:has_tag("big"), b:has_tag("big") }, { "twin", { "big", "red" }, true, false })
	check.equal({ nodes.find("twin"), nodes.tagged("red"), nodes.by_id(b:id()) }, { a, { a, b }, b })
	check.equal({ nodes.find("none"), nodes.by_id(1e9), nodes.by_id(b:id() + 0.5) }, {})
	check.equal(nodes.within(vec3(104, 6, 2), vec3(99, 4, 0)), { a, b })
	check.equal(nodes.within(vec3(102, 4, 0), vec3(104, 6, 2)), { b })
	check.equal({ tostring(a), ({ [a] = 1 })[nodes.find("twin")] }, { `node {a:id()}`, 1 })
	a:set_name("other")
	a:remove_tag("red")
	b:add_tag("big")
	check.equal({ nodes.find("twin"), nodes.tagged("red"), nodes.tagged("big") }, { b, { b }, { a, b } })

	a:destroy()
	check.equal({ a:exists(), a:id() < b:id(), nodes.tagged("big"), nodes.find("other") }, { false, true, { b } })
	for _, method in { "name", "position", "destroy", "children", "tags", "velocity", "team" } do
		check.fails("is gone", a[method], a)
	end
	check.fails("with a colon", b.position)
	check.fails("a string", b.set_name, b, 5)
	check.fails("a string", nodes.find)
	check.fails("bytes", b.add_tag, b, string.rep("x", 1000))
	check.fails('did you mean "name"', nodes.spawn, { nam = "x" })
	check.fails("at: expected a vec3", nodes.spawn, { at = 5 })
	check.fails("finite", nodes.spawn, { at = vec3(0 / 0, 0, 0) })
	check.fails("is gone", nodes.spawn, { parent = a })
	check.fails("points", nodes.spawn, { name = "half", traits = { traced = {}, health = { points = 300 } } })
	check.equal(nodes.find("half"), nil)
end)

test("trees and places", function()
	local left = quat(vec3(0, 1, 0), math.pi / 2)
	local top = nodes.spawn({ at = vec3(10, 5, 10), rotation = left, name = "top", traits = { health = { points = 3 } } })
	local child = nodes.spawn({ parent = top, at = vec3(0, 0, -2) })
	local leaf = nodes.spawn({ at = vec3(8, 6, 10) })
	leaf:attach(child)
	check.equal({ leaf:parent(), leaf:root(), top:children(), top:parent() }, { child, top, { child } })
	check.equal({ child:position(), leaf:position(), (leaf:local_transform()) }, { vec3(8, 5, 10), vec3(8, 6, 10), vec3(0, 1, 0) }, 1e-9)
	check.equal({ top:rotation(), top:look(), top:facing() }, { left, vec3(-1, 0, 0), math.pi / 2, 0 }, 1e-9)

	top:set_position(vec3(20, 5, 10))
	top:set_rotation(left * left)
	check.equal(leaf:position(), vec3(20, 6, 12), 1e-9)
	child:set_local_transform(vec3(1, 0, 0), left)
	check.equal({ child:position(), child:local_transform() }, { vec3(19, 5, 10), vec3(1, 0, 0), left }, 1e-9)
	top:teleport(vec3(0, 9, 0), 0, math.pi / 4)
	check.equal({ child:position(), top:look() }, { vec3(1, 9, 0), vec3(0, 1, -1):unit() }, 1e-9)

	local copy = top:duplicate(vec3(50, 9, 0))
	check.equal({ copy:name(), copy:get("health", "points"), copy:children()[1]:position() }, { "top", 3, vec3(51, 9, 0) }, 1e-9)
	check.fails("one of its descendants", top.attach, top, leaf)
	check.fails("finite", top.set_position, top, vec3(math.huge, 0, 0))
	check.fails("a quat", top.set_rotation, top, vec3(0, 1, 0))
	check.fails("a vec3", top.teleport, top)
	leaf:detach()
	top:destroy()
	check.equal({ child:exists(), leaf:position(), leaf:root() }, { false, vec3(1, 10, 0), leaf }, 1e-9)
end)

test("traits of every kind", function()
	local node, other = nodes.spawn({}), nodes.spawn({})
	check.equal({ node:has("health"), node:get("health"), node:get("health", "points") }, { false })
	node:set("health", "label", "hi")
	check.equal({ node:has("health"), node:get("health") }, { true, { points = 10, label = "hi" } })
	check.fails("label", node.set, node, "health", { points = 1, label = "far too long" })
	check.equal(node:get("health", "points"), 10)
	node:remove("health")
	check.equal(node:has("health"), false)
	node:set("health")
	check.equal(node:get("health"), { points = 10, label = "" })

	local all = {
		flag = true,
		number = 0.1,
		int = -2 ^ 40,
		node = other,
		flat = { 1, 2 },
		point = vec3(1, 2, 3),
		turn = quat(vec3(0, 1, 0), 1),
		share = 0.2,
		colour = "blue",
		list = { 1, 2, 3 },
		pair = { a = 1, b = "x" },
		either = { type = "spot", x = 4 },
		maybe = 5,
	}
	node:set("every", all)
	for name, value in all do
		check.equal(node:get("every", name), value, 0.002)
	end
	node:get("every", "list")[1] = 9
	node:set("every", "maybe", nil)
	node:set("every", "bytes", "\0\255")
	node:set("every", "either", { type = "count", value = 7 })
	local read = node:get("every")
	check.equal({ read.list[1], buffer.tostring(read.bytes), read.either, read.maybe }, { 1, "\0\255", { type = "count", value = 7 } })
	check.equal(read.point:length(), math.sqrt(14))

	check.fails('did you mean "health"', node.get, node, "helth")
	check.fails('did you mean "points"', node.get, node, "health", "point")
	check.fails('did you mean "points"', node.set, node, "health", { point = 1 })
	check.fails("expected a number", node.set, node, "health", "points", "1")
	check.fails("points", node.set, node, "health", "points", 256)
	check.fails("points", node.set, node, "health", "points", 1.5)
	check.fails("list", node.set, node, "every", "list", { 1, 2, 3, 4 })
	check.fails("green", node.set, node, "every", "colour", "green")
	check.fails("only the server", node.set, node, "player", "name", "x")
	check.fails("no trait", node.has, node)
end)

test("queries hear of each entry and exit", function()
	local ann = support.join("ann")
	local a = nodes.spawn({ name = "a", tags = { "watched" }, traits = { health = {} } })
	local b = nodes.spawn({ name = "b", parent = a })
	nodes.spawn({ name = "c", tags = { "watched" }, parent = b })
	task.wait()
	ann:say("/members")
	check.equal(support.journal(ann), { "a enters plain", "c enters descendant", "member a" })
	a:set("every")
	b:set("health")
	check.equal(support.journal(ann), { "a exits plain", "c enters child" })
	a:destroy()
	check.equal(support.journal(ann), { "c exits child", "c exits descendant" })
end)

test("owners, teams and visibility", function()
	local ann = bots.join("ann")
	local player = ann:node()
	local node = nodes.spawn({ owner = player, team = 2, visibility = { player }, always_relevant = true })
	check.equal({ node:owner(), node:team() }, { ann.id, 2 })
	node:set_owner(nil)
	node:set_team(nil)
	check.equal({ node:owner(), node:team() }, {})
	check.fails("no player", node.set_owner, node, node)
	check.fails("whole number", node.set_team, node, -1)
	check.fails("a visibility is", node.set_visibility, node, "some")
	check.fails("true or false", node.set_always_relevant, node, 1)
	check.fails("can't be destroyed", player.destroy, player)

	-- A player can use only what their client has been told of.
	local lever = nodes.spawn({ at = player:position() + vec3(1, 1, 0) })
	player:set_team(2)
	lever:set_always_relevant(true)
	for _, case in { { "nobody", false }, { { player }, true }, { { team = 3 }, false }, { { team = 2 }, true }, { {}, false }, { "everyone", true } } do
		lever:set_visibility(case[1])
		task.wait(0.3)
		check.equal({ case[1], (ann:use(lever)) }, case)
	end
end)

test("timers", function()
	local ann = support.join("ann")
	local a, b = nodes.spawn({ name = "a" }), nodes.spawn({ name = "b" })
	timers.after(5, "bell")
	timers.after(0.5, "bell")
	timers.every(0.2, "bell", a)
	timers.after(0.1, "bell", b)
	b:destroy()
	check.equal({ timers.left("bell"), timers.left("bell", a), timers.left("other") }, { 0.5, 0.2 }, 1e-6)
	task.wait(0.7)
	timers.cancel("bell", a)
	task.wait(0.5)
	check.equal(support.journal(ann), { "bell a", "bell a", "bell nil", "bell a" })
	check.equal({ timers.left("bell"), timers.left("bell", a) }, {})

	check.fails("seconds", timers.after, 0 / 0, "bell")
	check.fails("seconds", timers.every, -1, "bell")
	check.fails("a string", timers.after, 1)
	check.fails("is gone", timers.after, 1, "bell", b)
end)

test("persistent nodes and their timers outlast a restart", function()
	support.ground()
	local kept, lost = nodes.spawn({ name = "kept", at = vec3(1, 5, 1) }), nodes.spawn({ name = "lost", at = vec3(1, 5, 1) })
	nodes.spawn({ parent = kept, traits = { health = { points = 4 } } })
	kept:set_persistent(true)
	timers.after(100, "bell", kept)
	check.equal({ kept:is_persistent(), lost:is_persistent() }, { true, false })
	check.fails("true or false", kept.set_persistent, kept)
	bots.restart()
	support.ground()
	check.equal({ nodes.find("kept"), lost:exists(), kept:children()[1]:get("health", "points") }, { kept, false, 4 })
	check.equal(timers.left("bell", kept), 100, 1)
end)
