-- Inventories on the HUD. A click uses an item or sends it across, and a drag moves it.

local actors = require("./actors")
local hud = require("./hud")
local inventory = require("./inventory")

local bags = {}

-- A player who is further from a chest than this loses sight of what is in it.
local REACH, LOOK_SECONDS = 8, 0.5

local OWN, WORN, OTHER = "kit:bag", "kit:worn", "kit:chest"

-- The places in its inventory of the slots that a grid shows.
local function places_of(bag: any): ({ number }, { inventory.Slot })
	local places, slots = {}, inventory.slots(bag.holder)
	for place, slot in slots do
		if bag.holder ~= bag.player or (slot.name ~= "") == bag.is_equipment then
			table.insert(places, place)
		end
	end
	return places, slots
end

local function draw(widget: Node)
	local bag, shown = widget:get("kit:bag"), {}
	local places, slots = places_of(bag)
	for index, place in places do
		local slot, item = slots[place], inventory.item(slots[place].item)
		shown[index] = { icon = item.icon or "", label = if slot.item == "" then slot.name else item.label, count = slot.count }
	end
	hud.show(bag.player, widget:get("kit:widget", "id"), { slots = shown, hidden = #shown == 0 })
end

local function bind(player: Node, holder: Node, id: string, fields: { [string]: any }): Node
	fields.kind, fields.panel = "grid", true
	local widget = hud.show(player, id, fields)
	widget:set("kit:bag", { holder = holder, player = player, is_equipment = id == WORN })
	widget:add_tag(`kit:bag:{holder:id()}`)
	draw(widget)
	return widget
end

--- Lets a player open their own inventory with a key, by default `KeyI`.
function bags.show(player: Node, key: string?)
	bind(player, player, WORN, { anchor = "center", order = 1, text = "Equipment", key = key or "KeyI" })
	bind(player, player, OWN, { anchor = "center", order = 2, text = "Bag", key = key or "KeyI", label = "Bag", columns = 6 })
end

--- Shows them another node's beside that, for as long as they stay near it.
function bags.open(player: Node, holder: Node, title: string?)
	hud.hide(player, OTHER)
	local own = hud.find(player, OWN)
	local fields = { anchor = "center", order = 0, text = title or "", key = if own then own:get("kit:widget", "key") else "KeyI", columns = 6 }
	timers.every(LOOK_SECONDS, "kit:bag", bind(player, holder, OTHER, fields))
end

local function is_in_reach(bag: any): boolean
	return bag.holder:exists() and bag.player:exists() and bag.holder:position():distance(bag.player:position()) <= REACH
end

game.timer("kit:bag", function(widget: Node)
	if widget:exists() and not is_in_reach(widget:get("kit:bag")) then
		widget:destroy()
	end
end)

inventory.on("changed", function(holder: Node)
	for _, widget in nodes.tagged(`kit:bag:{holder:id()}`) do
		if widget:get("kit:bag", "player"):exists() then
			draw(widget)
		end
	end
end)

local function pressed(player: Node, press: hud.Press)
	local from, to = press.widget:get("kit:bag"), press.onto and press.onto:get("kit:bag")
	if not from or not actors.is_present(player) or not is_in_reach(from) or press.onto and not (to and is_in_reach(to)) then
		return
	end
	local place, chest = places_of(from)[press.slot], hud.find(player, OTHER)
	if to then
		inventory.move(from.holder, place, to.holder, places_of(to)[press.onto_slot])
	elseif from.holder ~= player then
		inventory.move(from.holder, place, player)
	elseif chest and is_in_reach(chest:get("kit:bag")) and not from.is_equipment then
		inventory.move(player, place, chest:get("kit:bag", "holder"))
	else
		inventory.use(player, place)
	end
end

for _, id in { OWN, WORN, OTHER } do
	hud.on_press(id, pressed)
end

return bags
