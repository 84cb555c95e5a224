local actors, health, inventory = require("@kit/actors"), require("@kit/health"), require("@kit/inventory")
local pickups, waves = require("@kit/classes/pickups"), require("@kit/classes/waves")
local stats = require("@kit/stats")
local check = require("../check")
local it = check.group("classes")

local SPOT, AWAY = vec3(10.5, 64, 10.5), vec3(0.5, 64, 0.5)

local function visit(node, at)
	node:teleport(at)
	task.wait(0.1)
end

it("triggers of each shape tell their targets of those whom they let by", function(player)
	for class, outside in { box_trigger = vec3(1.4, 0, 0), sphere_trigger = vec3(1.1, 0, 1.1), capsule_trigger = vec3(0.9, 0, 0) } do
		local lamp = actors.spawn("emitter", { args = { is_on = false } })
		local trigger = actors.spawn(class, { at = SPOT + vec3(0, 1, 0), args = { targets = { lamp }, exit_message = "stop" } })
		check.dummy(SPOT)
		visit(player, SPOT + outside)
		check.equal({ class, lamp:get("kit:emitter", "is_on") }, { class, false })
		visit(player, SPOT)
		assert(lamp:get("kit:emitter", "is_on"), class)
		visit(player, AWAY)
		check.equal({ lamp:get("kit:emitter", "is_on"), trigger:get("kit:switch", "count") }, { false, 1 })
		actors.destroy(trigger)
	end
	local once = actors.spawn("box_trigger", { at = SPOT, args = { once = true } })
	for _, at in { SPOT, AWAY, SPOT } do
		visit(player, at)
	end
	check.equal(once:get("kit:switch", "count"), 1)
end)

it("a kill volume kills, or sends back to the last checkpoint", function(player)
	actors.spawn("kill_volume", { at = SPOT, args = { size = vec3(2, 2, 2) } })
	actors.spawn("checkpoint", { at = vec3(-8, 64, 0), args = { order = 2 } })
	actors.spawn("checkpoint", { at = vec3(-8, 64, 8), args = { order = 1 } })
	local victim = check.dummy(SPOT)
	for _, at in { vec3(-8, 64, 0), vec3(-8, 64, 8), SPOT } do
		visit(player, at)
	end
	check.near(player:position(), vec3(-8, 64, 0), 0.01)
	assert(not health.is_alive(victim))
	player:remove("kit:checkpoint")
end)

it("a pick-up gives what fits, waits for a use, and comes back", function(player)
	inventory.give(player, { size = 1 })
	health.give(player)
	local coins = actors.spawn("pickup", { at = SPOT, args = { item = "coin", count = 14 } })
	local kit = actors.spawn("pickup", { at = SPOT, args = { heal = 30, respawn = 1 } })
	visit(player, SPOT)
	check.equal({ inventory.count(player), inventory.count(coins), kit:get("kit:switch", "is_on") }, { 10, 4, true })
	inventory.clear(player)
	health.damage(player, 70)
	task.wait(0.6)
	check.equal({ inventory.count(player), coins:exists(), player:get("kit:health", "points"), kit:get("kit:style", "hidden") }, { 4, false, 60, true })
	task.wait(1)
	check.equal(player:get("kit:health", "points"), 90)
	local dropped = pickups.drop(player, 1, AWAY)
	task.wait(0.1)
	check.equal({ inventory.count(player), inventory.count(dropped), dropped:is_persistent() }, { 0, 4, true })
	visit(player, AWAY)
	check.equal({ inventory.count(player), dropped:exists() }, { 4, false })
	player:remove("kit:health")
end)

it("a pick-up with an item does not heal one who has no room for that", function(player)
	inventory.give(player, { size = 1 })
	inventory.clear(player)
	inventory.add(player, "key")
	health.give(player)
	health.damage(player, 50)
	actors.spawn("pickup", { at = SPOT, args = { item = "coin", heal = 10 } })
	visit(player, SPOT)
	task.wait(1.2)
	check.equal(player:get("kit:health", "points"), 50)
	inventory.clear(player)
	task.wait(1.2)
	check.equal(player:get("kit:health", "points"), 60)
	inventory.clear(player)
	player:remove("kit:health")
end)

actors.class("nest", { tree = { children = { { class = "prop", traits = {} } } } })
check.fails("needs a period", stats.effect, "smoulder", { seconds = 3, damage = 1 })

it("what would do nothing is refused", function()
	check.fails("takes its traits from that", actors.spawn, "nest")
	check.fails("prop.turn: expected a number", actors.spawn, "prop", { turn = "left" })
end)

it("each class can be destroyed as a plain node", function()
	for _, class in { "door", "moving_platform", "vehicle", "pickup", "box_trigger", "fighter", "projectile" } do
		local node = actors.spawn(class, { at = SPOT })
		task.wait(0.05)
		node:destroy()
	end
	task.wait(0.1)
end)

it("a door slides or swings, shuts by itself, and stands in the way of paths", function()
	local door = actors.spawn("door", { at = vec3(10, 65.5, 10.5), args = { size = vec3(6, 3, 0.25), seconds = 0.2, closes_after = 0.6 } })
	local gate = actors.spawn("door", { at = vec3(-10, 65.5, 0), args = { swing = 90, seconds = 0.2 } })
	local function way()
		return paths.find(vec3(10, 64, 13), vec3(10, 64, 8)).length
	end
	task.wait(0.3)
	assert(way() > 7 and actors.send(door, "open") and actors.send(gate, "toggle"))
	task.wait(0.3)
	check.near(door:position(), vec3(10, 68.5, 10.5))
	check.near(gate:position(), vec3(-11, 65.5, -1))
	assert(way() < 6 and not door:has("kit:ticking"))
	task.wait(0.6)
	check.near(door:position(), vec3(10, 65.5, 10.5))
	actors.destroy(door)
	assert(way() < 6)
end)

it("a platform carries a rider there, pauses, and comes back", function()
	local platform = actors.spawn("moving_platform", { at = vec3(10, 66, 10), args = { points = { vec3(2, 0, 0), vec3(2, 2, 0) }, runs = false, pause = 0.5 } })
	local rider = check.dummy(vec3(10, 66.3, 10))
	task.wait(0.5)
	actors.send(platform, "activate")
	task.wait(2.3)
	check.near(platform:position(), vec3(12, 68, 10))
	check.near(rider:position(), vec3(12, 68.25, 10), 0.1)
	task.wait(2.4)
	check.near(platform:position(), vec3(10, 66, 10))
end)

it("a launch pad throws along its own axes", function()
	actors.spawn("launch_pad", { at = SPOT, turn = 90, args = { velocity = vec3(0, 10, -5) } })
	local mob = check.dummy(SPOT)
	task.wait(0.4)
	assert(mob:position().y > 65.5 and mob:position().x < 9.5, tostring(mob:position()))
end)

it("a joint holds a body, and its motor turns that", function()
	local wheel = actors.spawn("prop", { at = vec3(10, 70, 10), args = { body = "dynamic" } })
	local joint = actors.spawn("joint", { at = vec3(10, 70, 10), args = { body = wheel, motor_speed = 90 } })
	task.wait(1)
	check.near(wheel:position(), vec3(10, 70, 10), 0.05)
	check.near(select(2, wheel:velocity()).y, math.pi / 2, 0.05)
	check.equal(joint:fault(), nil)
end)

it("what is only seen or heard has its trait", function()
	for class, wanted in {
		ambient_sound = { "kit:sound", { asset = "assets/thing.glb" } }, emitter = { "kit:emitter" }, world_text = { "kit:text" },
		volume = { "kit:volume", { fog = "#123" } }, sprite = { "kit:sprite", { asset = "ASSETS/thing.glb" } }, prop = { "kit:model", { model = "assets/thing.glb" } },
	} do
		assert(actors.spawn(class, { args = wanted[2] }):has(wanted[1]), class)
	end
	check.fails('no asset "assets/thin.glb"; did you mean', actors.spawn, "prop", { args = { model = "assets/thin.glb" } })
end)

local news = {}
for _, name in { "wave", "cleared", "finished" } do
	waves.on(name, function(_, wave)
		table.insert(news, `{name} {wave or ""}`)
	end)
end

it("a wave follows once the last is dead or gone", function()
	actors.spawn("wave_spawner", { at = SPOT, args = { classes = { "fighter" }, waves = 2, count = 2, growth = 2, most = 3, interval = 0.05, pause = 0.2 } })
	task.wait(0.5)
	local first = actors.of_class("fighter")
	health.kill(first[1])
	actors.destroy(first[1])
	task.wait(0.5)
	check.equal({ #first, news }, { 2, { "wave 1" } })
	first[2]:destroy()
	task.wait(1)
	check.equal(#actors.of_class("fighter"), 3)
	for _ = 1, 2 do
		for _, node in actors.of_class("fighter") do
			health.kill(node)
		end
		task.wait(0.2)
	end
	check.equal(news, { "wave 1", "cleared 1", "wave 2", "cleared 2", "finished " })
end)

return {}
