local actors, ai, health = require("@kit/actors"), require("@kit/ai"), require("@kit/health")
local senses, trees = require("@kit/senses"), require("@kit/trees")
require("@kit/fighters")
local check = require("../check")
local it = check.group("minds")

local function noting(letter, status)
	return function(_, memory)
		memory.log = (memory.log or "") .. letter
		return status
	end
end
local function is_alarmed(_, memory)
	return memory.alarm
end

trees.define("guard", trees.selector(trees.when(is_alarmed, noting("!")), trees.sequence(noting("a"), trees.wait(0.3), noting("b"))), 0.1)
trees.define("mixed", trees.parallel(trees.cooldown(0.3, noting("c")), trees.sequence(trees.invert(noting("f", false)), noting("r", "running"))), 0.1)

local function think_until(node, length)
	return check.soon(function()
		local log = trees.recall(node, "log") or ""
		return #log >= length and log
	end)
end

it("a sequence goes on where it was, and starts afresh once it is cut off", function()
	local node, friend = check.dummy(), check.dummy()
	trees.start(node, "guard")
	check.equal(think_until(node, 3), "aba")
	trees.remember(node, "alarm", friend)
	trees.remember(node, "spot", vec3(1, 2, 3))
	check.equal(think_until(node, 5), "aba!!")
	friend:destroy()
	check.equal(think_until(node, 7), "aba!!ab")
	assert(trees.recall(node, "spot") == vec3(1, 2, 3))
	trees.start(node, "mixed")
	check.equal(think_until(node, 7), "cfrrrcr")
end)

it("a mob goes to a point, follows a node, and says when there is no way", function()
	local mob, prey = check.dummy(vec3(5, 64, 5)), check.dummy(vec3(-5, 64, 5))
	local function outcome(target, options)
		return check.soon(function()
			local status = ai.move_to(mob, target, options)
			return status ~= "running" and { status }
		end, 20)[1]
	end
	assert(outcome(vec3(10, 64, 10)))
	check.near(mob:position(), vec3(10, 64, 10), 0.6)
	assert(outcome(prey, { within = 2 }))
	prey:teleport(vec3(-5, 64, -8))
	task.wait(5)
	check.near(mob:position(), prey:position(), 2.2)
	assert(not outcome(vec3(-5, 75, -8)))
	ai.stop(mob)
	ai.focus(mob, mob:position() + vec3(-5, 1.62, 0))
	task.wait(0.4)
	check.near(mob:look(), vec3(-1, 0, 0), 0.05)
end)

it("sight has a range and a cone, and blocks stop it", function()
	local eye, other, friend = check.dummy(vec3(10.5, 64, 20.5), 1), check.dummy(vec3(0, 64, 0), 2), check.dummy(vec3(10.5, 64, 18), 1)
	eye:set("kit:senses", { range = 12, cone = 90 })
	local function sees(x, z)
		other:teleport(vec3(10.5 + x, 64, 20.5 + z))
		task.wait(0.05)
		check.equal(senses.nearest_enemy(eye) == other, senses.sees(eye, other))
		return senses.sees(eye, other)
	end
	check.equal({ sees(0, -11), sees(0, -13), sees(4, -5), sees(6, -5), sees(0, 3), senses.sees(eye, friend) }, { true, false, true, false, false, true })
	blocks.fill(vec3(10, 64, 15), vec3(10, 66, 15), "stone")
	check.equal({ sees(0, -8), sees(4, -8) }, { false, true })
	blocks.fill(vec3(10, 64, 15), vec3(10, 66, 15), "air")
	ai.focus(eye, other)
	assert(sees(0, 3))
	health.kill(other)
	check.equal(senses.nearest_enemy(eye), nil)
end)

it("a noise carries so far, and not to its maker's team", function()
	local ear, friend = check.dummy(vec3(10, 64, 10), 1), check.dummy(nil, 1)
	ear:set("kit:senses", "hearing", 2)
	task.wait(0.05)
	senses.noise(vec3(10, 64, 21), 5)
	senses.noise(vec3(10, 64, 11), 5, friend)
	check.equal(senses.take_noise(ear), nil)
	senses.noise(vec3(10, 64, 19), 5)
	assert(senses.take_noise(ear) == vec3(10, 64, 19) and senses.take_noise(ear) == nil)
end)

it("a fighter turns to a noise, and kills what it finds", function()
	local victim = check.dummy(vec3(10.5, 64, 22), 2)
	local fighter = actors.spawn("fighter", { at = vec3(10.5, 64, 10), args = { team = 1, weapon = "rifle", cone = 90, reach = 6 } })
	task.wait(2)
	check.near(fighter:position(), vec3(10.5, 64, 10), 0.1)
	senses.noise(victim:position(), 20, victim)
	check.soon(function()
		return not health.is_alive(victim)
	end)
end)

return {}
