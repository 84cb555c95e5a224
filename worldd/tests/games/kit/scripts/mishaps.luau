-- A match with bots that stand still, in which `/do DEED` has something awkward happen.

local abilities, actors, controls = require("@kit/abilities"), require("@kit/actors"), require("@kit/controls")
local fighters, health, match = require("@kit/fighters"), require("@kit/health"), require("@kit/match")
local bags, inventory, possession = require("@kit/bags"), require("@kit/inventory"), require("@kit/possession")
require("@kit/classes")
require("@kit/match_hud")

actors.class("lever", {
	extends = "prop",
	use = function()
		chat.say("pulled")
	end,
	messages = { pingBack = function() end },
})
actors.class("statue", { tree = { traits = { walker = {}, ["kit:health"] = {} } } })
actors.class("brittle", {
	ended = function()
		error("it has cracked")
	end,
})
abilities.define("shout", { innate = true, activate = function()
	chat.say("shouted")
end })
controls.action("shout", { ability = "shout", while_out = true })
controls.action("wave", {}, function(_, _, phase)
	chat.say("waved {}", phase)
end)
inventory.define({ { name = "coin" } })

health.on("died", function(node)
	if node:has_tag("fleeting") then
		actors.destroy(node)
	end
end)
health.on("died", function(node)
	node:position()
end)

local rules = { level = "plain", start_delay = 1, teams = { { name = "Red" }, { name = "Blue" } }, mob_score = 5 }
for key, value in room.options.rules or {} do
	rules[key] = value
end
match.rules(rules)
fighters.fill(room.options.contestants or 0, "statue")

match.on("round", function()
	chat.say("live, and the lever has begun: {}", actors.send(actors.find("lever"), "pingback"))
end)

local deeds = { die = health.kill, raise = health.give, spectate = possession.spectate }

function deeds.hunt(player)
	health.kill(actors.spawn("statue", { tags = { "fleeting" } }), { instigator = player })
end

function deeds.guest()
	match.enter(actors.spawn("statue", { name = "guest" }))
end

function deeds.follow(player)
	possession.spectate(player, room.players()[2] or actors.spawn("statue", { name = "star", at = vec3(0, 64, 0) }))
end

function deeds.corpse(player)
	local mob = actors.spawn("statue")
	health.kill(mob)
	return possession.take(player, mob)
end

function deeds.litter()
	for count = 1, 2000 do
		actors.spawn("world_text", { at = vec3(0, 70, 0) })
		if count % 50 == 0 then
			task.wait()
		end
	end
	match.restart()
end

function deeds.hurt(player)
	return health.damage(player, 10)
end

function deeds.stray(player)
	return health.damage(player, 10, { cause = nodes.spawn({ team = player:team() }) })
end

function deeds.chest(player)
	local chest = actors.spawn("prop", { at = player:position() + vec3(0, 0.5, 2) })
	inventory.give(chest, { size = 1 })
	inventory.add(chest, "coin")
	inventory.give(player, { size = 1 })
	bags.open(player, chest)
end

function deeds.crack()
	local node = actors.spawn("brittle")
	task.wait(0.1)
	assert(not pcall(actors.destroy, node))
	task.wait(0.1)
	return node:exists()
end

chat.command("do", { args = { { name = "deed", type = "word" } } }, function(player, args)
	chat.tell(player, "done: {}", tostring((deeds[args.deed](player))))
end)
