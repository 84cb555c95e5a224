local check = require("./check")
local note = require("./journal")
require("./declarations")
require("./vetoes")
require("./commands")
require("./probes")

game.on("create", function()
	note("create")
	nodes.spawn({ name = "monument", at = room.spawn_point(), persistent = true })
end)

game.on("start", function()
	note("start", room.name, room.kind, json.encode(room.options))
end)

game.on("stop", function()
	blocks.set(vec3(8, 12, 8), if #room.players() > 0 then "bricks" else "sand")
end)

game.on("join", function(player, data)
	note("join", player:name(), json.encode(data))
end)

game.on("leave", function(player)
	note("leave", player:name())
	storage.of(player):set("left", room.name)
end)

game.on("block", function(event)
	local by, structure = event.player and event.player:name(), event.structure and event.structure:name()
	note("block", event.kind, event.at, event.before, event.after, by, structure)
end)

game.timer("bell", function(node)
	note("bell", node and node:name())
end)

-- The hooks of every tick are noted only for a node with the tag "loud".
local loud = game.watch({ tags = { "loud" } })
local traced: TraitHooks = {}
for _, hook in { "tick", "before_physics", "after_physics" } do
	game.on(hook, function(seconds)
		check.equal(seconds, 1 / 60, 1e-12)
		if #loud:nodes() > 0 then
			note(hook)
		end
	end)
	traced[hook] = function(node, seconds)
		check.equal(seconds, 1 / 60, 1e-12)
		if node:has_tag("loud") then
			note(node:name(), hook)
		end
	end
end

game.on("contact", function(node, contact)
	if contact.phase ~= "persisted" then
		local other = contact.other and contact.other:exists() and contact.other:name()
		note("contact", node:name(), contact.phase, other or contact.cell)
	end
	if contact.phase == "began" and node:name() == "ball" then
		check.equal({ contact.normal, contact.point.y }, { vec3(0, 1, 0), 4 }, 0.2)
		assert(contact.impulse >= 0)
	end
end)

game.on("landed", function(node, speed)
	if node:player_id() == nil then
		note("landed", node:name(), math.round(speed))
	end
end)

game.on("fell_out", function(node)
	note("fell_out", node:name())
end)

for _, hook in { "start", "stop", "landed", "fell_out" } do
	traced[hook] = function(node)
		note(node:name(), hook)
	end
end

function traced.contact(node, contact)
	if contact.phase ~= "persisted" then
		note(node:name(), "contact", contact.phase)
	end
end

function traced.use(node, player)
	note(node:name(), "use", player:name())
	return not node:get("traced", "is_locked")
end

game.trait("traced", traced)
game.trait("fleeting", {
	after_physics = function(node)
		node:destroy()
	end,
})

local function watch(name: string, filter: Filter): Query
	return game.watch(filter, {
		enter = function(node)
			note(node:name(), "enters", name)
		end,
		exit = function(node)
			note(node:name(), "exits", name)
		end,
	})
end

local plain = watch("plain", { with = { "health" }, without = { "every" }, tags = { "watched" } })
watch("child", { on_parent = { "health" }, tags = { "watched" } })
watch("descendant", { on_ancestor = { "health" }, tags = { "watched" } })

chat.command("members", {}, function()
	for _, node in plain:nodes() do
		note("member", node:name())
	end
end)
