local abilities, actors, ai = require("@kit/abilities"), require("@kit/actors"), require("@kit/ai")
local fighters, show, tables = require("@kit/fighters"), require("@kit/show"), require("@kit/tables")
local trees, waves, weapons = require("@kit/trees"), require("@kit/classes/waves"), require("@kit/weapons")

actors.class("ember", { extends = "projectile", defaults = { damage = 7, speed = 14, type = "fire", color = "#c58bff", trail = true } })
weapons.define("claws", { kind = "blow", damage = 8, cooldown = 1, range = 1.8, sound = "assets/sounds/growl.wav" })
weapons.define("fists", { kind = "blow", damage = 22, cooldown = 1.6, range = 2.6, push = 8, sound = "assets/sounds/growl.wav" })
weapons.define("spark", { kind = "throw", projectile = "ember", cooldown = 1.8 })

local function to_crystal(within: number): trees.Branch
	return function(node: Node): trees.Status
		local crystal = actors.of_class("crystal")[1]
		return crystal ~= nil and ai.move_to(node, crystal, { within = within })
	end
end
local function cast(node: Node, memory: trees.Memory)
	if memory.enemy and memory.enemy:position():distance(node:position()) < 3 then
		abilities.use(node, if node:get("kit:health", "points") < 50 then "mend" else "nova")
	end
end
trees.define("monster", trees.parallel(fighters.look, fighters.attack, trees.selector(fighters.chase, to_crystal(1))))
trees.define("companion", trees.parallel(fighters.look, fighters.attack, cast, to_crystal(4)))
actors.class("companion", { extends = "fighter", defaults = { tree = "companion", weapon = "wand", reach = 14, cone = 360, spread = 6 } })

local loot = tables.read("data/loot.csv", { item = "item?", count = "int?", weight = "number" })
local monsters = tables.read("data/monsters.csv", {
	name = "name", from_wave = "int", weight = "number", health = "number", speed = "number", height = "number",
	weapon = "ability", reach = "number", model = "asset?", drops = "item?",
}, "name")

local function drop(at: Vec3, item: string?, count: number?)
	if item then
		actors.spawn("pickup", { at = at, life = 90, args = { item = item, count = count, sound = "assets/sounds/pickup.wav" } })
	end
end

actors.class("chest", {
	help = "Spills its items when it is first used.",
	extends = "prop",
	args = { items = { type = "list", of = "item", default = {} } },
	defaults = { model = "assets/models/chest.glb", clip = "closed", size = vec3(1, 0.8, 0.7) },
	use = function(chest: Node, args: any)
		if chest:get("kit:model", "clip") == "closed" then
			show.animate(chest, "open", { loops = false })
			show.sound("assets/sounds/chest.wav", chest)
			for place, item in args.items do
				drop(chest:position() + chest:rotation() * vec3((place - (#args.items + 1) / 2) * 1.5, -0.4, -1.5), item)
			end
		end
	end,
})

for _, row in monsters.rows do
	actors.class(row.name, {
		extends = "fighter",
		defaults = { tree = "monster", team = 2, sight = math.max(9, row.reach), cone = 360, health = row.health, speed = row.speed,
			height = row.height, weapon = row.weapon, reach = row.reach, model = row.model },
		construct = function(node: Node)
			if not row.model then
				node:remove("kit:avatar")
				node:set("kit:sprite", { asset = `assets/monsters/{row.name}.png`, columns = 4, frames = 4, size = { 1.2, 1.2 }, offset = vec3(0, 0.9, 0) })
			end
			node:set("kit:style", "glow", if row.model then 0.25 else 1)
		end,
		messages = { died = function(node: Node)
			local found = loot:pick("weight") or {}
			drop(node:position(), row.drops or found.item, if row.drops then 1 else found.count)
		end },
	})
end

waves.plan("horde", {
	count = tables.read("data/waves.csv", { wave = "int", monsters = "int" }):curve("wave", "monsters"),
	class = function(wave: number): string
		return (monsters:pick("weight", function(row: any): boolean
			return row.from_wave <= wave
		end) :: any).name
	end,
})

return {}
