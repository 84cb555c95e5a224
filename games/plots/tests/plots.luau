local INSIDE, CELL = vec3(9.5, 64, 9.5), vec3(11, 64, 9)

local function settle(name: string): Bot
	local bot = bots.join(name)
	assert(bot:walk_to(INSIDE, { within = 1 }), `{name} did not get to the plot`)
	return bot
end

test("only the owner and their friends build on a plot, also after a restart", function()
	local ann, bo = settle("ann"), settle("bo")
	assert(not ann:place(CELL, "stone"), "a free plot was built on")
	ann:say("/claim")
	assert(bo:hear("ann has claimed the plot 0:0"))
	assert(ann:place(CELL, "stone"))
	assert(not ann:dig(vec3(5, 63, 9)), "the road was dug up")
	assert(not bo:dig(CELL), "a stranger has dug")
	ann:say("/trust bo")
	assert(bo:hear("bo may now build"))

	bots.restart()
	local cy = settle("cy")
	assert(blocks.get(CELL) == "stone" and not cy:dig(CELL))
	assert(bots.join("bo"):dig(CELL))
end)

test("of two who claim at once, one gets the plot", function()
	local ann, bo = settle("ann"), settle("bo")
	task.spawn(ann.say, ann, "/claim")
	bo:say("/claim")
	assert(ann:hear("has claimed"))
	assert(ann:place(CELL, "stone") ~= bo:place(CELL, "sand"))
end)
