-- Health, damage and death.

local actors = require("./actors")
local arguments = require("./arguments")
local signals = require("./signals")
local stats = require("./stats")

local health = {}

--- `instigator` is who is to blame, `cause` the node that did it, and `push` a velocity for the victim.
export type Blow = { type: string?, instigator: Node?, cause: Node?, push: Vec3? }

--- What the events are given. At a death, `instigator` is who gets the credit.
export type Hit = { amount: number, type: string, instigator: Node?, cause: Node? }

--- Hears `"damaged"` and `"died"` with a node and a `Hit`, `"healed"` with a node and an amount, and `"changed"` with a node.
local on, emit = signals.new({ "damaged", "died", "healed", "changed" })
health.on = on

-- One who dies by nobody's hand this soon after a blow was killed by whoever struck that.
local CREDIT_SECONDS = 8

local BLOW = { type = { type = "name", default = "physical" }, instigator = "any?", cause = "any?", push = "vec3?" }
local AMOUNT = { type = "number", min = 0 }

local filters: { (node: Node, hit: Hit) -> number? } = {}

stats.effect("kit:dead", { lasting = true, tags = { "state.dead" }, override = { speed = 0, jump = 0 } })

--- At the top level: has a function see each blow before it lands, and perhaps return another amount.
function health.filter(filter: (node: Node, hit: Hit) -> number?)
	signals.declaring()
	table.insert(filters, arguments.check("function", filter, "the filter"))
end

--- Gives a node full health, and so brings it back to life. `max` is by default what it had, or 100.
function health.give(node: Node, max: number?)
	local most = arguments.check({ type = "number", min = 1e-9 }, max or node:get("kit:health", "max") or 100, "the most health")
	node:set("kit:health", { points = most, max = most })
	node:set("kit:health", "attacker", nil)
	stats.remove(node, "kit:dead")
	emit("changed", node)
end

--- Whether it is here, and has health left.
function health.is_alive(node: Node?): boolean
	return node ~= nil and node:exists() and (node:get("kit:health", "points") or 0) > 0
end

--- The node itself, or the nearest above it that has health.
function health.owner(node: Node?): Node?
	while node and not node:has("kit:health") do
		node = node:parent()
	end
	return node
end

local function present(node: Node?): Node?
	return if node and node:exists() then node else nil
end

local function land(node: Node, hit: any)
	local points = node:get("kit:health", "points") - hit.amount
	node:set("kit:health", "points", points)
	if hit.instigator and hit.instigator ~= node then
		node:set("kit:health", "attacker", hit.instigator)
		timers.after(CREDIT_SECONDS, "kit:credit", node)
	end
	local credited = hit.instigator or present(node:get("kit:health", "attacker"))
	if points <= 0 then
		stats.clear(node)
		stats.apply(node, "kit:dead")
	end
	for _, event in { "changed", "damaged", if points <= 0 then "died" else nil } do
		hit.instigator = present(if event == "died" then credited else hit.instigator)
		if node:exists() then
			emit(event, node, hit)
		end
	end
	if node:exists() then
		actors.send(node, if points <= 0 then "died" else "damaged", present(hit.instigator))
	end
end

local function is_immune(node: Node, kind: string): boolean
	for _, tag in node:get("kit:stats", "tags") or {} do
		if tag == "immune" or string.sub(`immune.{kind}.`, 1, #tag + 1) == `{tag}.` then
			return true
		end
	end
	return false
end

--- Hurts a node that is alive, and returns the health that it has lost.
function health.damage(node: Node, amount: number, blow: Blow?): number
	local hit = arguments.read(BLOW, blow, "a blow")
	hit.amount, hit.instigator = arguments.check(AMOUNT, amount, "the damage"), present(hit.instigator)
	if not health.is_alive(node) or is_immune(node, hit.type) or node:get("kit:away", "is_spectator") then
		return 0
	end
	hit.amount *= stats.get(node, "damage_taken") * (if hit.instigator then stats.get(hit.instigator, "damage") else 1)
	for _, filter in filters do
		if node:exists() then
			hit.amount = arguments.check("number", filter(node, hit) or hit.amount, "a filter's amount")
			hit.instigator = present(hit.instigator)
		end
	end
	if hit.amount <= 0 or not health.is_alive(node) then
		return 0
	end
	hit.amount = math.min(hit.amount, node:get("kit:health", "points"))
	if hit.push and node:has("walker") then
		node:knock_back(hit.push)
	end
	local lost = hit.amount
	land(node, hit)
	return lost
end

--- Kills one who is alive, whatever protects them.
function health.kill(node: Node, blow: Blow?)
	local hit = arguments.read(BLOW, blow, "a blow")
	if health.is_alive(node) then
		hit.amount, hit.instigator = node:get("kit:health", "points"), present(hit.instigator)
		land(node, hit)
	end
end

--- Heals one who is alive, and returns the health that they have gained.
function health.heal(node: Node, amount: number): number
	local offered = arguments.check(AMOUNT, amount, "the healing")
	if not health.is_alive(node) then
		return 0
	end
	local points = node:get("kit:health", "points")
	local healed = math.min(points + offered, node:get("kit:health", "max"))
	if healed > points then
		node:set("kit:health", "points", healed)
		emit("changed", node)
		emit("healed", node, healed - points)
	end
	return math.max(healed - points, 0)
end

game.timer("kit:credit", function(node: Node)
	if node:exists() and node:has("kit:health") then
		node:set("kit:health", "attacker", nil)
	end
end)

stats.on("executed", function(node: Node, effect: any, stacks: number, source: Node?)
	if effect.damage then
		health.damage(node, effect.damage * stacks, { type = effect.damage_type, instigator = source })
	end
	if effect.heal then
		health.heal(node, effect.heal * stacks)
	end
end)

game.trait("kit:health", {
	fell_out = function(node: Node)
		if actors.is_present(node) then
			health.kill(node, { type = "fall" })
		end
	end,
})

return health
