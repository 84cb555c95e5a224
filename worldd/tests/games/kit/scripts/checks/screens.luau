-- What tests/screens.luau looks at from the players' side.

local actors, avatars, bags = require("@kit/actors"), require("@kit/avatars"), require("@kit/bags")
local controls, hud, inventory = require("@kit/controls"), require("@kit/hud"), require("@kit/inventory")
local possession, show = require("@kit/possession"), require("@kit/show")

avatars.offer({ { name = "Thing", model = "assets/thing.glb" }, { name = "Other", model = "assets/other.glb" } })
controls.action("wave", { key = "KeyG" }, function(player, aim, phase)
	chat.tell(player, "waved {} {}", phase, aim)
end)
hud.on_press("buy", function(player)
	chat.say("{} bought", player:name())
end)

local deeds = {}

function deeds.shop(player)
	hud.show(player, "buy", { kind = "button", text = "Buy" })
end

function deeds.chest(player)
	local chest = actors.spawn("prop", { name = "chest", at = player:position() + vec3(2, 0.5, 0) })
	inventory.give(chest, { size = 2 })
	inventory.add(chest, "coin", 7)
	inventory.give(player, { size = 2 })
	bags.show(player)
	bags.open(player, chest, "Chest")
end

function deeds.effects(player)
	local at = player:position()
	show.sound("assets/thing.glb", at, { pitch = 2 })
	show.burst(at + vec3(500, 0, 0), 1, {})
	show.burst(at, 5, { color = "#ff0000" })
	show.shake(player, 0.5)
end

for _, drive in { "wheels", "fly", "walk" } do
	deeds[drive] = function(player)
		show.camera(player, { rig = "top" })
		actors.spawn("vehicle", { name = "car", at = player:position() + vec3(2, 0, 0), args = { drive = drive, speed = 6 } })
	end
end

function deeds.crate(player)
	possession.take(player, actors.spawn("prop", { name = "car", at = player:position() + vec3(2, 0.5, 0), args = { body = "dynamic" } }))
end

function deeds.wreck()
	actors.destroy(actors.find("car"))
end

deeds.spectate, deeds.release = possession.spectate, possession.release

chat.command("do", { args = { { name = "deed", type = "word" } } }, function(player, args)
	deeds[args.deed](player)
	task.wait(0.1)
	chat.tell(player, "done")
end)

return {}
