local function play(name: string): Bot
	local bot = bots.join(name)
	bot:walk_to(vec3(0.5, 65, -1.5))
	assert(task.wait_for(function()
		return bot:room() ~= "main"
	end, 5), `{name} is still in the lobby`)
	return bot
end

test("one who loses the floor is out, and the other wins", function()
	local ann, bo = play("ann"), play("bo")
	assert(ann:room() == bo:room())
	local under_bo = bo:node():position() - vec3(0, 1, 0)
	assert(ann:walk_to(under_bo + vec3(0, 1, 3), { within = 0.5 }))
	assert(not ann:dig(under_bo), "the floor was dug before the start")
	assert(ann:hear("has begun", 10))
	assert(ann:dig(under_bo))
	assert(bo:hear("You came 2 of 2") and ann:hear("You came 1 of 2", 10))
	assert(ann:room() == "main" and storage.of(ann:node()):get("wins") == 1)
end)

test("a fifth player gets an arena of their own", function()
	local first = play("a"):room()
	for _, name in { "b", "c", "d" } do
		assert(play(name):room() == first)
	end
	assert(play("e"):room() ~= first)
end)
