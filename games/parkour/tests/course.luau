local course = require("../scripts/course")

local function run_to(bot: Bot, first: number, last: number)
	for index = first, last do
		local has_arrived = bot:walk_to(course[index].at + vec3(0.5, 1, 0.5), { gaps = true })
		assert(has_arrived or index == #course, `pad {index} can't be reached`)
	end
end

test("a fall leads to the last checkpoint, and a finish to the stored board", function()
	local ann = bots.join("ann")
	run_to(ann, 2, 4)
	assert(ann:hear("Checkpoint 1"))
	ann:walk({ forward = 1, yaw = math.pi / 2 }, 0.8)
	task.wait(2)
	assert(ann:node():position():floor() == course[4].at + vec3(0, 1, 0))
	run_to(ann, 5, #course - 1)
	ann:walk({ forward = 1, jump = true }, 0.6)
	assert(ann:hear("ann has finished"))

	bots.restart()
	bots.join("bo")
	assert(string.find(nodes.find("board"):get("board", "lines")[1], "1. ann", 1, true))
end)
