-- The avatars that players pick from. The choice is one of their values, so it goes with them from room to room.

local arguments = require("./arguments")
local hud = require("./hud")

local avatars = {}

export type Avatar = { name: string, model: string, icon: string? }

local LIST = { type = "list", of = { type = "record", fields = { name = "text", model = "asset", icon = "asset?" } } }
local ID = "kit:avatar"

local offered: { Avatar }, picking_key = {}, ""

local function place_of(name: any): number?
	for place, avatar in offered do
		if arguments.word(avatar.name) == arguments.word(name) then
			return place
		end
	end
	return nil
end

local function dress(node: Node, place: number)
	node:set("kit:avatar", "asset", offered[place].model)
	if node:player_id() then
		local slots = {}
		for index, avatar in offered do
			slots[index] = { icon = avatar.icon or "", label = avatar.name, count = 0 }
		end
		local fields = { kind = "grid", anchor = "center", panel = true, size = { 72, 72 }, text = "Your avatar", label = "Avatar" }
		fields.key, fields.slots, fields.selected = picking_key, slots, place
		hud.show(node, ID, fields)
	end
end

--- Dresses a node as the avatar of a name, or as any of them. With none on offer, it is the client's own figure.
function avatars.wear(node: Node, name: string?)
	if #offered == 0 then
		node:set("kit:avatar")
		return
	end
	local place = if name then place_of(name) or arguments.fail("", `there is no avatar "{name}"`) else node:id() % #offered + 1
	dress(node, place)
	if name and node:player_id() then
		-- The choice is then not remembered, which is no reason to refuse it.
		pcall(storage.of(node).set, storage.of(node), ID, offered[place].name)
	end
end

--- At the top level: the game's avatars, and the key that opens the choice, by default `KeyP`. `/avatar` picks one too.
function avatars.offer(list: { Avatar }, key: string?)
	offered, picking_key = arguments.check(LIST, list, "the avatars"), key or "KeyP"
	if #offered == 0 then
		arguments.fail("the avatars", "offer at least one")
	end
	local names = {}
	for place, avatar in offered do
		names[place] = avatar.name
	end
	local function restore(player: Node)
		dress(player, place_of((storage.of(player):get(ID))) or player:id() % #offered + 1)
	end
	game.on("join", restore)
	hud.on_press(ID, function(player: Node, press: hud.Press)
		avatars.wear(player, names[press.slot])
	end)
	chat.command("avatar", { help = "Picks your avatar.", args = { { name = "name", type = "text" } } }, function(player: Node, args: any)
		if place_of(args.name) then
			avatars.wear(player, args.name)
		else
			chat.tell(player, "<red>{}", arguments.unknown("avatar", args.name, names))
		end
	end)
end

return avatars
