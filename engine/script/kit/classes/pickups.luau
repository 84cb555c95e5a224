-- Things that are taken by walking into them.

local actors = require("../actors")
local health = require("../health")
local inventory = require("../inventory")
local looks = require("./looks")
local show = require("../show")
local signals = require("../signals")
local stats = require("../stats")
local triggers = require("./triggers")

local pickups = {}

--- Hears `"taken"` with a pick-up and who has taken it, or some of it.
local on, emit = signals.new({ "taken" })
pickups.on = on

-- How often one who stands in it is offered it again, in case they now have a use for it.
local OFFER_SECONDS = 0.5

local function stock(node: Node, args: any)
	if args.item and args.count > 0 then
		inventory.give(node, { size = math.ceil(args.count / (inventory.item(args.item).stack :: number)) })
		inventory.add(node, args.item, args.count)
	end
	node:set("kit:switch", "is_on", true)
	node:set("kit:style", "hidden", false)
end

local function give(node: Node, args: any, taker: Node): boolean
	local is_taken = not (args.item or args.heal or args.effect)
	is_taken = args.item and inventory.transfer(node, taker) > 0 or is_taken
	-- The rest comes with the last item, or one with no room for that could have it again and again.
	if not (node:exists() and taker:exists()) or args.item and inventory.count(node) > 0 then
		return is_taken
	end
	is_taken = args.heal and health.heal(taker, args.heal) > 0 or is_taken
	return args.effect and stats.apply(taker, args.effect, node) or is_taken
end

local function offer(node: Node, args: any)
	for _, taker in actors.inside(node) do
		if not node:exists() or not node:get("kit:switch", "is_on") then
			return
		elseif (taker:player_id() or taker:has("kit:score")) and actors.is_present(taker) then
			timers.after(OFFER_SECONDS, "kit:offer", node)
			if give(node, args, taker) and node:exists() then
				local is_empty = inventory.count(node) == 0
				node:set("kit:switch", "is_on", not is_empty)
				node:set("kit:style", "hidden", is_empty)
				show.sound(args.sound, node:position())
				emit("taken", node, taker)
				if is_empty and args.respawn and node:exists() then
					timers.after(args.respawn, "kit:restock", node)
				elseif is_empty then
					actors.destroy(node, "taken")
				end
			end
		end
	end
end

actors.class("pickup", {
	help = "Gives items, health or an effect to a player or a contestant who has a use for them.",
	args = looks.args({
		item = "item?",
		count = { type = "int", default = 1, min = 0, max = 1e9 },
		heal = { type = "number", optional = true, min = 0 },
		effect = "effect?",
		respawn = { type = "number", optional = true, min = 0, max = 3e7, help = "The seconds until it is back. Without, it is gone." },
		icon = { type = "asset", optional = true, help = "A picture to show in place of a model. By default the item's." },
		sound = "asset?",
	}, "#ffd54a"),
	check = function(args: any): string?
		return if args.item and args.count > 256 * (inventory.item(args.item).stack :: number) then "a pick-up holds 256 stacks at most" else nil
	end,
	tree = function(args: any): any
		local traits, icon = triggers._sensor({ type = "sphere", radius = 0.9 }), args.icon or args.item and inventory.item(args.item).icon
		if icon and not args.model then
			traits["kit:sprite"] = { asset = icon, mode = "extruded", size = { 0.7 * args.scale, 0.7 * args.scale }, offset = vec3(0, 0.6, 0) }
		else
			looks.traits(traits, args, { size = vec3(0.4, 0.4, 0.4), offset = vec3(0, 0.6, 0) }, vec3(0, 0.35, 0))
		end
		traits["kit:motion"], traits["kit:style"] = { spin = vec3(0, 2, 0), bob = 0.1 }, { shadow = 0.35, glow = 0.35 }
		return { traits = traits }
	end,
	construct = stock,
	enter = offer,
	timers = {
		["kit:offer"] = offer,
		["kit:restock"] = function(node: Node, args: any)
			stock(node, args)
			offer(node, args)
		end,
	},
})

--- Moves what is in a slot to a new pick-up, which is saved if its holder is.
function pickups.drop(holder: Node, place: number, at: Vec3): Node?
	local slot = inventory.slots(holder)[place]
	if not slot or slot.item == "" then
		return nil
	end
	local is_saved = holder:player_id() ~= nil or holder:root():is_persistent()
	local node = actors.spawn("pickup", { at = at, args = { item = slot.item, count = 0 }, persistent = is_saved and room.kind == nil })
	inventory.give(node, { size = 1 })
	-- What a call has spawned goes again if the call fails, so the items move only once it has ended.
	task.spawn(function()
		if not (node:exists() and holder:exists() and (inventory.slots(holder)[place] or slot).item == slot.item and inventory.move(holder, place, node) > 0) then
			actors.destroy(node)
		end
	end)
	return node
end

return pickups
