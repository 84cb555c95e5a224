-- Things that fly until they meet something. Each step is a ray, so none passes through anything.

local actors = require("../actors")
local looks = require("./looks")
local senses = require("../senses")
local show = require("../show")
local weapons = require("../weapons")

local function amount(default: number, max: number): any
	return { type = "number", default = default, min = 0, max = max }
end

local function burst(node: Node, args: any, at: Vec3)
	show.sound(args.sound, at, { range = 48 })
	if args.radius > 0 then
		show.burst(at, 70, { color = args.color, end_color = "#ff401000", scatter = args.radius * 2.5, seconds = 0.5, size = 0.3, glows = true })
		show.burst(at, 20, { color = "#555555cc", scatter = 1.5, velocity = vec3(0, 1.5, 0), seconds = 1.4, size = 0.2, growth = 0.25 })
		show.shake(at, 0.6)
		senses.noise(at, 30, actors.maker(node))
		weapons.blast(at, args.radius, args, actors.maker(node), node)
	else
		show.burst(at, 10, { color = args.color, scatter = 3, seconds = 0.3, glows = true })
	end
end

actors.class("projectile", {
	help = "Flies the way that it faces, and harms what it meets. Its maker gets the credit.",
	life = 5,
	args = looks.args({
		speed = amount(30, 1000),
		gravity = { type = "number", default = 0, min = -1000, max = 1000 },
		damage = amount(20, 1e12),
		type = { type = "name", default = "physical" },
		effect = "effect?",
		push = amount(0, 240),
		radius = { type = "number", default = 0, min = 0, max = 16, help = "Of its blast, which also goes off at the end of its life." },
		bounce = { type = "number", default = 0, min = 0, max = 1, help = "The share of its speed that it keeps off blocks. With 0 it ends there." },
		trail = { type = "bool", default = false },
		sound = { type = "asset", optional = true, help = "Of its end." },
	}, "#ffd27a"),
	check = function(args: any): string?
		return if args.radius > 0 and args.radius < 0.1 then "a blast's radius is at least 0.1" else nil
	end,
	tree = function(args: any): any
		local traits = looks.traits({ ["kit:style"] = { glow = if args.model then 0.2 else 1 } }, args, { shape = "sphere", size = vec3(1, 1, 1) * 0.25 * args.scale })
		traits["kit:emitter"] = if args.trail then { rate = 50, particles = { color = args.color, seconds = 0.35, size = 0.12, scatter = 0.4, glows = true } } else nil
		return { traits = traits }
	end,
	construct = function(node: Node, args: any)
		node:set("kit:flight", "velocity", node:look() * args.speed)
	end,
	tick = function(node: Node, args: any, seconds: number)
		local at, velocity = node:position(), node:get("kit:flight", "velocity") - vec3(0, args.gravity * seconds, 0)
		local step = velocity * seconds
		local hit = step:length() > 1e-9 and weapons.trace(at, step, step:length() + 0.05, actors.maker(node))
		if math.abs(at.y) > 4096 or math.max(math.abs(at.x), math.abs(at.z)) > 3e7 then
			actors.destroy(node, "lost")
		elseif not hit then
			node:set_position(at + step)
			node:set("kit:flight", "velocity", velocity)
		elseif args.bounce > 0 and not (hit.node and hit.node:has("kit:health")) then
			node:set_position(hit.point + hit.normal * 0.08)
			node:set("kit:flight", "velocity", (velocity - hit.normal * 2 * velocity:dot(hit.normal)) * args.bounce)
		else
			if args.radius == 0 then
				weapons.land(hit, args, step:unit(), actors.maker(node), node)
			end
			if node:exists() then
				burst(node, args, hit.point + hit.normal * 0.1)
				actors.destroy(node, "hit")
			end
		end
	end,
	ended = function(node: Node, args: any, reason: string)
		if reason == "life_span" and args.radius > 0 then
			burst(node, args, node:position())
		end
	end,
})

return {}
