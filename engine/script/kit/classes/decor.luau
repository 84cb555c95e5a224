-- What is only seen or heard, and plain props. Clients do all of their work.

local actors = require("../actors")
local looks = require("./looks")

local function amount(default: number, min: number?, max: number?): any
	return { type = "number", default = default, min = min, max = max }
end

local function count(max: number): any
	return { type = "int", default = 1, min = 1, max = max }
end

local function flag(default: boolean): any
	return { type = "bool", default = default }
end

local function switches(trait: string): { [string]: (node: Node) -> () }
	local function set(is_on: boolean?): (node: Node) -> ()
		return function(node: Node)
			node:set(trait, "is_on", if is_on == nil then not node:get(trait, "is_on") else is_on)
		end
	end
	return { activate = set(true), stop = set(false), toggle = set(nil) }
end

-- A class whose arguments are the fields of one trait.
local function described(name: string, trait: string, help: string, args: { [string]: any })
	actors.class(name, {
		help = help,
		args = args,
		tree = function(given: any): any
			return { traits = { [trait] = given }, always_relevant = given.range == 0 or nil }
		end,
		messages = args.is_on and switches(trait),
	})
end

described("ambient_sound", "kit:sound", "A sound that repeats. The messages activate, stop and toggle switch it.", {
	asset = "asset", volume = amount(1, 0, 4), pitch = amount(1, 0.1, 8), range = amount(24, 0, 4096), is_on = flag(true),
})

described("world_text", "kit:text", "Words in the world.", {
	text = { type = "text", default = "Text" }, color = "color?", size = amount(0.4, 0.01, 64), faces_camera = flag(true),
	through_walls = flag(false), range = amount(64, 1, 4096),
})

described("volume", "kit:volume", "A space with its own fog and sound.", {
	shape = { type = "enum", choices = { "box", "sphere" }, default = "box" }, size = looks.size(8, 8, 8), blend = amount(2, 0, 1024),
	priority = { type = "int", default = 0 }, fog = "color?", fog_distance = amount(0, 0, 1e6), ambience = "asset?", gain = amount(1, 0, 4),
	muffle = amount(0, 0, 1), echo = amount(0, 0, 1),
})

actors.class("emitter", {
	help = "Particles. The messages activate, stop and toggle switch it.",
	args = {
		rate = amount(20, 0, 10000), is_on = flag(true), color = "color?", end_color = "color?", size = amount(0.15, 0.001, 64),
		growth = amount(0, -64, 64), seconds = amount(1, 0.01, 60), velocity = { type = "vec3", default = { 0, 1, 0 } },
		scatter = amount(0.5, 0, 1000), gravity = amount(0, -1000, 1000), area = "vec3?", sprite = "asset?", glows = flag(false),
	},
	tree = function(args: any): any
		local particles = table.clone(args)
		particles.rate, particles.is_on = nil, nil
		return { traits = { ["kit:emitter"] = { rate = args.rate, is_on = args.is_on, particles = particles } } }
	end,
	messages = switches("kit:emitter"),
})

actors.class("sprite", {
	help = "A picture, or a flip-book of them.",
	args = {
		asset = "asset", mode = { type = "enum", choices = { "facing", "upright", "flat", "extruded" }, default = "facing" },
		width = amount(1, 0.01, 1024), height = amount(1, 0.01, 1024), rate = amount(10, 0, 240), glow = amount(0, 0, 1),
		columns = count(255), rows = count(255), frames = count(65025),
	},
	tree = function(args: any): any
		local sprite = table.clone(args)
		sprite.size, sprite.width, sprite.height, sprite.glow = { args.width, args.height }, nil, nil, nil
		return { traits = { ["kit:sprite"] = sprite, ["kit:style"] = { glow = args.glow } } }
	end,
})

actors.class("prop", {
	help = "A model or a plain box, which may be solid or fall.",
	args = looks.args({
		size = looks.size(1, 1, 1),
		body = { type = "enum", choices = { "none", "fixed", "dynamic" }, default = "fixed" },
		clip = "text?",
		spin = { type = "number", default = 0, help = "Degrees a second, as it is drawn." },
		bob = amount(0),
		glow = amount(0, 0, 1),
	}, "#b0b0b0"),
	tree = function(args: any): any
		local traits = looks.traits({}, args, { size = args.size }, vec3(0, -args.size.y / 2, 0))
		if args.model then
			traits["kit:model"].clip = args.clip
		end
		traits.body = if args.body ~= "none" then { kind = if args.body == "fixed" then "static" else "dynamic", shape = { type = "box", size = args.size } } else nil
		traits["kit:motion"] = if args.spin ~= 0 or args.bob ~= 0 then { spin = vec3(0, math.rad(args.spin), 0), bob = args.bob } else nil
		traits["kit:style"] = if args.glow > 0 then { glow = args.glow } else nil
		return { traits = traits }
	end,
})

return {}
