local support = {}

function support.join(name, options)
	local bot = bots.join(name, options)
	task.wait(0.3)
	return bot
end

function support.ask(bot, line, answer)
	bot:say(line)
	return assert(bot:hear(answer), `{line} has not given {answer}`)
end

return support
