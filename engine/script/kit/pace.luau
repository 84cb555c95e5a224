-- Has the attributes `speed` and `jump` scale a walker's own settings.

local stats = require("./effects")

local SETTINGS = { "walk_speed", "sprint_speed", "crouch_speed", "climb_speed", "swim_speed", "fly_speed", "jump_speed" }

local function refresh(node: Node)
	if not node:has("walker") then
		return
	end
	local speed, jump = stats.get(node, "speed"), stats.get(node, "jump")
	local own, scaled = node:get("kit:pace", "speeds") or {}, {}
	for place, name in SETTINGS do
		own[place] = own[place] or node:get("walker", name)
		scaled[name] = math.min(100, own[place] * (if name == "jump_speed" then jump else speed))
	end
	node:set("walker", scaled)
	if speed == 1 and jump == 1 then
		node:remove("kit:pace")
	else
		node:set("kit:pace", "speeds", own)
	end
end

stats.on("changed", function(node: Node, name: string)
	if name == "speed" or name == "jump" then
		refresh(node)
	end
end)

-- A player's walker comes anew from the configuration.
game.on("join", function(player: Node)
	if player:has("kit:pace") then
		player:remove("kit:pace")
		refresh(player)
	end
end)

return {}
