local check = require("../scripts/check")
local support = require("./support")

test("a world is created once, and stops with its players still there", function()
	local ann = bots.join("ann")
	check.equal(support.journal(ann), { "create", "start main nil {}", "join ann null" })
	bots.restart()
	ann = bots.join("ann")
	check.equal(support.journal(ann), { "start main nil {}", "join ann null" })
	check.equal({ blocks.get(vec3(8, 12, 8)), (storage.of(ann:node()):get("left")) }, { "bricks", "main" })
	check.equal(nodes.within(vec3(0, 0, 0), vec3(16, 16, 16)), { nodes.find("monument"), ann:node() })
end)

test("the order within a tick", function()
	local ann = support.join("ann")
	support.probe(ann, "order")
	check.equal(support.journal(ann), {
		"waits",
		"spawned",
		-- The next tick.
		"block built 1,9,1 air sand nil nil",
		"bell nil",
		"n start",
		"woken",
		"tick",
		"n tick",
		"before_physics",
		"n before_physics",
		"fell_out n",
		"n fell_out",
		"after_physics",
		"n after_physics",
		"n stop",
	})
end)

test("a game refuses an edit, or changes it", function()
	local ann, at = support.join("ann"), vec3(8, 4, 6)
	check.equal({ (ann:place(at, "bricks")), blocks.get(at) }, { false, "air" })
	check.equal(support.journal(ann), { "allow_edit ann 8,4,6 air bricks nil" })
	check.equal({ ann:place(at, "sand"), blocks.get(at) }, { true, "glass" })
	check.equal(support.journal(ann), { "allow_edit ann 8,4,6 air sand nil", "then glass", "block built 8,4,6 air glass ann nil" })
	check.equal({ ann:dig(at), blocks.get(at) }, { true, "air" })
	check.equal(support.journal(ann), { "allow_edit ann 8,4,6 glass air nil", "then air", "block broken 8,4,6 glass air ann nil" })
end)

test("a game refuses a bulk edit", function()
	local ann = support.join("ann", { operator = true })
	ann:say("/fill 0,8,0 1,10,1 sand")
	task.wait(0.2)
	check.equal(blocks.get(vec3(0, 8, 0)), "air")
	ann:say("/fill 0,8,0 1,9,1 sand")
	task.wait(0.2)
	check.equal(blocks.get(vec3(0, 8, 0)), "sand")
	ann:say("/undo")
	task.wait(0.2)
	check.equal(blocks.get(vec3(0, 8, 0)), "air")
	check.equal(support.journal(ann), {
		"allow_bulk ann false 0,8,0 1,10,1",
		"allow_bulk ann false 0,8,0 1,9,1",
		"allow_bulk ann true nil nil",
	})
end)

test("a trait and then the room may refuse a use", function()
	local ann = support.join("ann")
	local door = nodes.spawn({ name = "door", at = vec3(8, 5, 6), traits = { traced = {} } })
	blocks.set(vec3(7, 4, 7), "bricks", true)
	task.wait(0.3)
	check.equal({ (ann:use(vec3(7, 4, 7))), (ann:use(vec3(8, 3, 7))), (ann:use(door)) }, { false, true, true })
	door:set("traced", "is_locked", true)
	check.equal(ann:use(door), false)
	check.equal(support.journal(ann), {
		"door start",
		"allow_use ann 7,4,7 bricks nil air",
		"allow_use ann 8,3,7 grass nil air",
		"door use ann",
		"allow_use ann nil nil door air",
		"door use ann",
	})
end)
