local abilities = require("@kit/abilities")
local ai = require("@kit/ai")
local fighters = require("@kit/fighters")
local flags = require("./flags")
local trees = require("@kit/trees")

local function lob(bot: Node, memory: trees.Memory): boolean
	local distance = memory.enemy and memory.enemy:position():distance(bot:position()) or 0
	return distance > 8 and distance < 16 and math.random() < 0.1 and abilities.use(bot, "grenade", ai.direction(bot) + vec3(0, 0.25, 0))
end

-- Each life takes a lane at random, so that they do not all meet in the middle.
local function play(bot: Node, memory: trees.Memory): trees.Status
	local own, theirs, lanes = flags.of(bot:team()), flags.of(3 - bot:team()), nodes.tagged("lane")
	if not (own and theirs) then
		return false
	elseif theirs:get("flag", "carrier") == bot then
		return ai.move_to(bot, own:get("flag", "home"), { sprint = true })
	elseif not flags.is_home(own) then
		return ai.move_to(bot, own, { sprint = true })
	end
	memory.lane = if memory.lane == nil and #lanes > 0 then lanes[math.random(#lanes)] else memory.lane
	memory.lane = memory.lane and ai.move_to(bot, memory.lane, { within = 3 }) == "running" and memory.lane
	return memory.lane or ai.move_to(bot, theirs, { within = if theirs:get("flag", "carrier") then 4 else 0.5 })
end

trees.define("raider", trees.parallel(fighters.look, fighters.attack, lob, play))

return {}
