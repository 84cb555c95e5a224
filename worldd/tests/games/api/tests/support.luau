local support = {}

-- What the game has heard since it was last asked.
function support.journal(bot: Bot): { string }
	task.wait()
	bot:say("/journal")
	local answer = bot:receive("journal")
	assert(answer, "the game has not sent its journal")
	return answer.lines
end

-- A player in a world whose journal is empty.
function support.join(name: string, options: { operator: boolean? }?): Bot
	local bot = bots.join(name, options)
	support.journal(bot)
	return bot
end

function support.probe(bot: Bot, name: string)
	bot:say(`/probe {name}`)
	assert(bot:hear(`{name} is done`, 60), `the probe {name} has not ended`)
end

-- Loads the chunk at the origin, and the one above.
function support.ground()
	blocks.load(vec3(0, 0, 0), vec3(15, 31, 15))
end

return support
