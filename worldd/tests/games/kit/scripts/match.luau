-- A match by the rules in the room's options. It tells the chat of each event, and takes orders from it.

local health, match = require("@kit/health"), require("@kit/match")
require("@kit/match_hud")

local rules = { level = "field", start_delay = 1, respawn_delay = 1, round_delay = 1, restart_delay = 2 }
for key, value in room.options do
	rules[key] = value
end
match.rules(rules)

for _, event in { "waiting", "start", "round", "phase", "round_end", "end" } do
	match.on(event, function(what, reason)
		chat.say("[{} {} {}]", event, if type(what) == "userdata" then what:name() else what or "-", reason or "-")
	end)
end

chat.command("hit", { args = { { name = "victim", type = "player" } } }, function(player, args)
	chat.tell(player, "dealt {}", health.damage(args.victim, 1000, { instigator = player }))
end)
chat.command("score", {}, function(player)
	match.score(player)
end)
chat.command("both", {}, function()
	match.score(1)
	match.score(2)
end)
