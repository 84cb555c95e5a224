-- Ways of dealing damage: shots, blows and blasts, the blocks that they break, and abilities that are made of them.

local abilities = require("./abilities")
local actors = require("./actors")
local ai = require("./ai")
local arguments = require("./arguments")
local health = require("./health")
local senses = require("./senses")
local show = require("./show")
local signals = require("./signals")
local stats = require("./stats")
local teams = require("./teams")

local weapons = {}

--- `effect` is applied to those who are hurt, and `push` is the speed at which they are thrown back.
export type Harm = { damage: number?, type: string?, effect: string?, push: number? }

--- Hears `"broken"` with a cell, the block that was there, and who is to blame.
local on, emit = signals.new({ "broken" })
weapons.on = on

local UP, MAX_GHOSTS = vec3(0, 1, 0), 8

local function number(default: number, max: number): arguments.Spec
	return { type = "number", default = default, min = 0, max = max }
end

local WEAPON = {
	kind = { type = "enum", choices = { "shot", "blow", "throw", "blast" }, default = "shot" },
	damage = number(20, 1e12), type = { type = "name", default = "physical" }, effect = "effect?", push = number(0, 240),
	range = { type = "number", optional = true, min = 0.1, max = 512 }, spread = number(0, 360), shots = { type = "int", default = 1, min = 1, max = 32 },
	projectile = "class?", color = { type = "color", default = "#ffe9a0" }, sound = "asset?", noise = number(20, 512),
	cooldown = number(0.25, 3e7), costs = "table?", requires = "any?", blocked_by = "any?", effects = "any?", innate = "bool?",
}
local RANGES = { shot = 64, blow = 2.5, throw = 0, blast = 4 }

local strengths: { [string]: number } = {}

-- The damage that cells have taken, and the block that took it.
local wear = game.state("kit:wear", {} :: { [string]: { block: string, damage: number } })

--- At the top level: the blocks that can be broken, each with the damage that this takes.
function weapons.breakable(given: { [string]: number })
	signals.declaring()
	for block, strength in given do
		local name = string.match(arguments.check("block", block, "a breakable block"), "^[^[]*") :: string
		strengths[name] = arguments.check({ type = "number", min = 0 }, strength, block)
	end
end

--- Has all blocks be whole again.
function weapons.mend()
	table.clear(wear)
end

--- Damages the block in a cell, if it can be broken. Returns whether it broke.
function weapons.chip(cell: Vec3, damage: number, instigator: Node?): boolean
	local block = blocks.get(cell)
	local strength = block and strengths[string.match(block, "^[^[]*") :: string]
	if not block or not strength then
		return false
	end
	local key = tostring(cell:floor())
	local taken = damage + (if wear[key] and wear[key].block == block then wear[key].damage else 0)
	wear[key] = if taken < strength then { block = block, damage = taken } else nil :: any
	if taken >= strength then
		blocks.set(cell, "air")
		show.debris(cell:floor() + vec3(0.5, 0.5, 0.5), block)
		emit("broken", cell:floor(), block, instigator)
	end
	return taken >= strength
end

-- Walkers can stand in each other, and one in a huddle would hit nothing but their friends.
local function is_passed(hit: any, from: Node?): boolean
	if not hit.node:exists() or hit.node:get("kit:health", "points") == 0 then
		return true
	end
	return from ~= nil and hit.node:has("walker") and not teams.are_enemies(from, hit.node) and hit.node:position():distance(from:position()) < 1.5
end

--- The first thing along a line that is not `from`, what that rides, a friend beside them, or somebody dead. With `is_seen`, as that player saw things.
function weapons.trace(origin: Vec3, way: Vec3, reach: number, from: Node?, is_seen: boolean?): Hit?
	local options = { except = { from, from and from:parent() }, seen_by = if is_seen and from and from:player_id() then from else nil }
	for _ = 1, MAX_GHOSTS do
		local ok, hit = pcall(physics.ray, origin, way, reach, options)
		if not ok or not hit or not hit.node or not is_passed(hit, from) then
			return if ok then hit else nil
		end
		table.insert(options.except, hit.node)
	end
	return nil
end

--- Does harm to a node, or to the one with health above it. `way` is where it is pushed.
function weapons.hurt(node: Node, harm: Harm, way: Vec3, instigator: Node?, cause: Node?): number
	local victim, push = health.owner(node), harm.push or 0
	if node:mass() and push > 0 then
		node:apply_impulse(way * push * math.min(node:mass() :: number, 70))
	end
	local blow = { type = harm.type, instigator = instigator, cause = cause, push = if push > 0 then (way + UP * 0.4) * push else nil }
	local lost = if victim then health.damage(victim, harm.damage or 0, blow) else 0
	if victim and lost > 0 and harm.effect and health.is_alive(victim) then
		stats.apply(victim, harm.effect, instigator)
	end
	return lost
end

--- Does harm to what a trace has met.
function weapons.land(hit: Hit, harm: Harm, way: Vec3, instigator: Node?, cause: Node?)
	if hit.node then
		weapons.hurt(hit.node, harm, way, instigator, cause)
	elseif hit.cell then
		show.debris(hit.point + hit.normal * 0.1, blocks.get(hit.cell) or "stone", 3)
		weapons.chip(hit.cell, harm.damage or 0, instigator)
	end
end

local function living_near(at: Vec3, reach: number): { Node }
	local corner, found = vec3(1, 1, 1) * (reach + 3), {}
	for _, node in nodes.within(at - corner, at + corner) do
		if health.is_alive(node) then
			table.insert(found, node)
		end
	end
	return found
end

--- Harms all within a radius of up to 16 who are not behind blocks, down to half at its edge, and blocks likewise.
function weapons.blast(at: Vec3, radius: number, harm: Harm, instigator: Node?, cause: Node?, spares: Node?)
	arguments.check({ type = "number", min = 0.1, max = 16 }, radius, "a blast's radius")
	for _, node in living_near(at, radius) do
		local middle = node:exists() and node ~= spares and ai.middle(node)
		if middle and middle:distance(at) <= radius and senses.is_clear(at, middle) then
			local own = table.clone(harm)
			own.damage = (harm.damage or 0) * (1 - middle:distance(at) / radius / 2)
			weapons.hurt(node, own, (middle - at):unit(), instigator, cause)
		end
	end
	local reach = if next(strengths) then math.ceil(radius) else -1
	for x = -reach, reach do
		for y = -reach, reach do
			for z = -reach, reach do
				local distance = math.sqrt(x * x + y * y + z * z)
				if distance <= radius then
					weapons.chip(at + vec3(x, y, z), (harm.damage or 0) * (1 - distance / radius / 2), instigator)
				end
			end
		end
	end
end

--- A direction, turned at random by up to half of so many degrees.
function weapons.scatter(way: Vec3, degrees: number): Vec3
	if degrees <= 0 then
		return way
	end
	local side = way:cross(if math.abs(way.y) < 0.99 then UP else vec3(1, 0, 0))
	return quat(way, math.random() * 2 * math.pi) * (quat(side, math.sqrt(math.random()) * math.rad(degrees / 2)) * way)
end

local kinds: { [string]: (node: Node, weapon: any, eye: Vec3, aim: Vec3) -> () } = {}

function kinds.shot(node: Node, weapon: any, eye: Vec3, aim: Vec3)
	local way = weapons.scatter(aim, weapon.spread)
	local hit = weapons.trace(eye, way, weapon.range, node, true)
	show.beam(eye, if hit then hit.point else eye + way * weapon.range, { node = node, color = weapon.color })
	if hit then
		weapons.land(hit, weapon, way, node, node)
	end
end

function kinds.blow(node: Node, weapon: any, eye: Vec3, aim: Vec3)
	local least = math.cos(math.rad(if weapon.spread > 0 then weapon.spread else 100) / 2)
	local level = vec3(aim.x, 0, aim.z):unit()
	show.gesture(node, "swing")
	for _, other in living_near(eye, weapon.range) do
		local middle = other ~= node and other:exists() and ai.middle(other)
		local apart = middle and vec3(middle.x - eye.x, 0, middle.z - eye.z)
		local half = middle and (other:get("walker", "width") or 1) / 2
		if middle and middle:distance(eye) <= weapon.range + half and apart:dot(level) >= least * apart:length() - half and senses.is_clear(eye, middle) then
			weapons.hurt(other, weapon, apart:unit(), node, node)
		end
	end
	local hit = next(strengths) and node:exists() and weapons.trace(eye, aim, weapon.range, node)
	if hit and not hit.node then
		weapons.land(hit, weapon, aim, node, node)
	end
end

function kinds.throw(node: Node, weapon: any, eye: Vec3, aim: Vec3)
	local way = weapons.scatter(aim, weapon.spread)
	show.gesture(node, "swing")
	actors.spawn(weapon.projectile, { at = eye, maker = node, team = node:team(), turn = { math.deg(math.atan2(-way.x, -way.z)), math.deg(math.asin(math.clamp(way.y, -1, 1))), 0 } })
end

function kinds.blast(node: Node, weapon: any)
	show.burst(ai.middle(node), 80, { color = weapon.color, scatter = weapon.range * 2.5, seconds = 0.45, size = 0.22, glows = true })
	weapons.blast(ai.middle(node), weapon.range, weapon, node, node, node)
end

--- At the top level: declares an ability that is a weapon. docs/combat.md has its keys.
function weapons.define(name: string, given: { [string]: any })
	local weapon = arguments.read(WEAPON, given, name)
	weapon.range = weapon.range or RANGES[weapon.kind]
	if (weapon.kind == "throw") ~= (weapon.projectile ~= nil) then
		arguments.fail(name, `a weapon has a projectile if its kind is "throw", and only then`)
	elseif weapon.kind == "blast" and weapon.range > 16 then
		arguments.fail(`{name}.range`, "a blast reaches 16 blocks at most")
	end
	abilities.define(name, {
		cooldown = weapon.cooldown, costs = weapon.costs, requires = weapon.requires, blocked_by = weapon.blocked_by,
		effects = weapon.effects, innate = weapon.innate,
		activate = function(node: Node, aim: Vec3)
			local eye = ai.eye(node)
			show.sound(weapon.sound, node)
			if weapon.noise > 0 then
				senses.noise(node:position(), weapon.noise, node)
			end
			for _ = 1, weapon.shots do
				if node:exists() then
					kinds[weapon.kind](node, weapon, eye, aim)
				end
			end
		end,
	})
end

return weapons
