local autopilot, support = require("@kit/autopilot"), require("./support")

for _, group in { "actors", "combat", "items", "classes", "minds" } do
	test(`the checks of {group}`, function()
		local ann = support.join("ann")
		ann:say(`/check {group}`)
		assert(ann:hear(`{group} has passed`, 200))
	end)
end

local function might(node)
	for _, held in node:get("kit:stats", "values") do
		if held.name == "might" then
			return held.value
		end
	end
end

test("effects and actors go on after a snapshot and after a restart", function()
	local ann = support.join("ann")
	ann:say("/enchant")
	task.wait(4.5)
	assert(ann:use(nodes.find("saved_door")))
	bots.snapshot("copy")
	task.wait(1)
	local before = might(nodes.find("idol"))
	bots.look("copy")
	assert(before == 15 and math.abs(might(nodes.find("idol")) - before) <= 1, before)
	bots.restart()
	ann = support.join("ann")
	local door = nodes.find("saved_door")
	assert(door:position().y == 68.5 and ann:node():get("walker", "walk_speed") == 10)
	door:set("kit:switch", "is_on", true)
	ann:node():teleport(vec3(3, 64, -1))
	task.wait(20)
	assert(ann:use(door))
	task.wait(0.5)
	assert(door:position().y == 65.5)
	assert(might(nodes.find("idol")) == 30 and might(ann:node()) == 60, `{might(nodes.find("idol"))} {might(ann:node())}`)
end)

test("the autopilot finishes a course, and says where one can't be finished", function()
	local ann = support.join("ann")
	ann:say("/load course")
	task.wait(0.5)
	local function ferry_at(x)
		return function()
			return math.abs(nodes.find("ferry"):position().x - x) < 0.01
		end
	end
	assert(autopilot.run(ann, {
		vec3(31, 64, 0),
		{ to = "halfway", by = "jump", sprint = true },
		{ to = "pad", by = "straight" },
		{ to = vec3(48, 67, 0), by = "straight" },
		{ to = vec3(48, 67, 0), by = "straight", when = ferry_at(59.5) },
		{ to = "ferry", by = "straight", when = ferry_at(51.5) },
		{ to = vec3(59.5, 67, 0), by = "ride", within = 1 },
		{ to = vec3(63, 67, 0), by = "straight" },
		{ to = "gate", by = "straight", within = 2.5, use = true },
		{ to = "goal", when = function()
			return not nodes.find("gate"):has("kit:obstacle")
		end },
	}))
	local is_through, why = autopilot.run(ann, { { to = vec3(80, 67, 0), by = "jump", seconds = 5 } })
	assert(not is_through and string.find(why, "did not reach waypoint 1, 80,67,0"), why)
	assert(ann:node():get("kit:checkpoint", "at") == vec3(38, 64, 0))
end)
