local abilities, actors, avatars = require("@kit/abilities"), require("@kit/actors"), require("@kit/avatars")
local bags, controls, hud = require("@kit/bags"), require("@kit/controls"), require("@kit/hud")
local inventory, match, match_hud = require("@kit/inventory"), require("@kit/match"), require("@kit/match_hud")
local show, stats, tables, weapons = require("@kit/show"), require("@kit/stats"), require("@kit/tables"), require("@kit/weapons")

stats.attribute("mana", { default = 100, min = 0, max = 100 })
stats.effect("focus", { lasting = true, period = 0.5, add = { mana = 3 } })
stats.effect("mailed", { lasting = true, multiply = { damage_taken = 0.6 } })
stats.effect("swift", { lasting = true, multiply = { speed = 1.25 } })
stats.effect("chilled", { seconds = 2, multiply = { speed = 0.5 }, tags = { "state.slowed" } })
stats.effect("potion", { heal = 50 })
stats.effect("mending", { seconds = 4, period = 0.5, heal = 6, blocked_by = { "state.dead" } })
inventory.define(tables.read("data/items.csv", inventory.COLUMNS).rows)

actors.class("frost", { extends = "projectile", defaults = { damage = 14, type = "frost", effect = "chilled", color = "#9fe6ff", trail = true } })
weapons.define("punch", { kind = "blow", damage = 8, cooldown = 0.4, innate = true, sound = "assets/sounds/swing.wav" })
weapons.define("sword", { kind = "blow", damage = 24, cooldown = 0.4, range = 3, push = 4, innate = true, sound = "assets/sounds/swing.wav" })
weapons.define("axe", { kind = "blow", damage = 55, cooldown = 0.75, range = 3.3, spread = 160, push = 7, innate = true, sound = "assets/sounds/swing.wav" })
weapons.define("wand", { kind = "throw", projectile = "frost", cooldown = 0.45, innate = true, sound = "assets/sounds/bolt.wav" })
weapons.define("nova", { kind = "blast", damage = 60, range = 6, push = 10, effect = "chilled", costs = { mana = 45 }, cooldown = 6, innate = true, color = "#9fe6ff", sound = "assets/sounds/nova.wav" })
abilities.define("mend", { costs = { mana = 35 }, cooldown = 10, innate = true, effects = { "mending" }, activate = function(node: Node)
	show.burst(node:position(), 40, { color = "#7dff9b", velocity = vec3(0, 2, 0), area = vec3(1.5, 0.2, 1.5), glows = true })
	show.sound("assets/sounds/mend.wav", node)
end })
abilities.define("dash", { costs = { mana = 10 }, cooldown = 2.5, innate = true, activate = function(node: Node, aim: Vec3)
	node:knock_back(vec3(aim.x, 0, aim.z):unit() * 11 + vec3(0, 4, 0))
	show.sound("assets/sounds/dash.wav", node)
end })

controls.action("attack", { key = "Mouse0", label = "Attack", icon = "assets/icons/sword.png", repeats = true }, function(player: Node, aim: Vec3, phase: string)
	if phase ~= "up" then
		abilities.use(player, inventory.equipped(player, "hand") or "punch", aim)
	end
end)
for _, ability in { { "dash", "Q" }, { "nova", "E" }, { "mend", "R" } } do
	local name, key = ability[1], ability[2]
	controls.action(name, { key = `Key{key}`, label = string.gsub(name, "^%l", string.upper), icon = `assets/icons/{name}.png`, ability = name })
	match_hud.ability(name, key, `assets/icons/{name}.png`)
end
controls.action("drink", { key = "KeyF", label = "Drink", icon = "assets/icons/potion.png" }, function(player: Node, _: Vec3, phase: string)
	for place, slot in inventory.slots(player) do
		if phase == "down" and slot.item == "potion" and inventory.use(player, place) then
			return
		end
	end
end)
hud.on_press("shop", function(player: Node)
	if not inventory.trade(player, { coin = 6 }, { potion = 1 }) then
		hud.announce(player, "That takes 6 coins, and space")
	end
end)
match_hud.attribute("mana", 100, "#5b8cff")

local offered = {}
for place, name in { "knight", "ranger", "mage" } do
	offered[place] = { name = name, model = `assets/avatars/{name}.glb`, icon = `assets/avatars/{name}.png` }
end
avatars.offer(offered)

inventory.on("changed", function(node: Node)
	if node:player_id() then
		show.hold(node, "hand_right", inventory.item(inventory.equipped(node, "hand") or "").model)
	end
end)
inventory.on("used", function(node: Node)
	show.sound("assets/sounds/drink.wav", node)
end)

-- They keep what they have found when they fall, until the next match.
match.on("spawn", function(node: Node)
	stats.apply(node, "focus")
	if not node:player_id() then
		show.hold(node, "hand_right", "assets/models/wand.glb")
	elseif not match.is_live() or not node:has("kit:inventory") then
		inventory.give(node, { size = 12, equipment = { "hand", "body", "feet" } })
		inventory.clear(node)
		inventory.trade(node, {}, { sword = 1, potion = 1 })
		stats.set(node, "mana", 100)
		bags.show(node)
		hud.show(node, "shop", { kind = "button", anchor = "center", order = 3, key = "KeyI", text = "Buy a potion for 6 coins", asset = "assets/icons/coin.png" })
	end
end)

return {}
