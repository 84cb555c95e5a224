-- Widgets on players' screens. Each is a node with the trait kit:widget, which docs/presentation.md specifies.

local arguments = require("./arguments")
local signals = require("./signals")

local hud = {}

--- Everyone, one player, or a team.
export type Audience = "all" | Node | { team: number }

export type Press = { widget: Node, slot: number, onto: Node?, onto_slot: number }

local handlers: { [string]: { (player: Node, press: Press) -> () } } = {}

-- What each widget was last given, so that no call into the server is made for what is the same.
local shown: { [Node]: { [string]: any } } = {}

local function key_of(to: Audience): string
	return if to == "all" then "all" elseif type(to) == "table" then `team{arguments.check("int", to.team, "a team")}` else tostring(to:id())
end

local function is_same(a: any, b: any): boolean
	if type(a) ~= "table" or type(b) ~= "table" then
		return a == b
	end
	for key, value in a do
		if not is_same(value, b[key]) then
			return false
		end
	end
	for key in b do
		if a[key] == nil then
			return false
		end
	end
	return true
end

local function copy(value: any): any
	if type(value) ~= "table" then
		return value
	end
	local own = {}
	for key, item in value do
		own[key] = copy(item)
	end
	return own
end

--- The node of a widget, if it is shown.
function hud.find(to: Audience, id: string): Node?
	return nodes.find(`kit:hud:{key_of(to)}:{id}`)
end

--- Shows a widget, or changes the fields that are given of the one with this id. With `over` it is anchored to that node,
--- `height` above it, and goes when that does.
function hud.show(to: Audience, id: string, fields: { [string]: any }): Node
	local node, changes = hud.find(to, id), table.clone(fields)
	local over, height = changes.over, changes.height
	changes.over, changes.height = nil, nil
	if node and over and node:parent() ~= over then
		node:destroy()
		node = nil
	end
	if not node then
		changes.id, changes.anchor = id, if over then "node" else changes.anchor
		return nodes.spawn({
			name = `kit:hud:{key_of(to)}:{id}`,
			tags = { `kit:hud:{key_of(to)}` },
			parent = over,
			at = over and vec3(0, height or 0, 0),
			visibility = if to == "all" then "everyone" elseif type(to) == "table" then to else { to },
			always_relevant = not over or changes.pinned,
			traits = { ["kit:widget"] = changes },
		})
	end
	shown[node] = shown[node] or node:get("kit:widget")
	local before = shown[node]
	for key, value in changes do
		changes[key] = if is_same(value, before[key]) then nil else value
	end
	if next(changes) ~= nil then
		node:set("kit:widget", changes)
		for key, value in changes do
			before[key] = copy(value)
		end
	end
	return node
end

function hud.hide(to: Audience, id: string)
	local node = hud.find(to, id)
	if node then
		node:destroy()
	end
end

--- Shows a line in large letters for a while, in place of the last.
function hud.announce(to: Audience, text: string, color: string?, seconds: number?)
	local fields = { kind = "text", anchor = "top", order = 50, offset = { 0, 24 }, scale = 1.7, text = text, color = color or "" }
	timers.after(seconds or 2.5, "kit:fade", hud.show(to, "kit:announcement", fields))
end

--- At the top level: hears the presses of the buttons or grids with an id, from those who are shown them.
function hud.on_press(id: string, handler: (player: Node, press: Press) -> ())
	signals.declaring()
	handlers[id] = handlers[id] or {}
	table.insert(handlers[id], arguments.check("function", handler, "the handler"))
end

-- A client may name any node.
local function may_press(player: Node, node: Node?, slot: number): boolean
	local widget = node and node:exists() and node:get("kit:widget")
	if not widget or widget.hidden or widget.disabled then
		return false
	end
	local team = player:team()
	local is_theirs = node == hud.find(player, widget.id) or node == hud.find("all", widget.id) or team and node == hud.find({ team = team }, widget.id)
	return is_theirs and (widget.kind == "button" and slot == 0 or widget.kind == "grid" and widget.slots[slot] ~= nil) or false
end

game.command("kit:press", function(player: Node, press: Press)
	if may_press(player, press.widget, press.slot) and (not press.onto or may_press(player, press.onto, press.onto_slot)) then
		for _, handler in handlers[press.widget:get("kit:widget", "id")] or {} do
			if press.widget:exists() then
				handler(player, press)
			end
		end
	end
end)

game.timer("kit:fade", function(node: Node)
	if node:exists() then
		node:destroy()
	end
end)

game.trait("kit:widget", {
	stop = function(node: Node)
		shown[node] = nil
	end,
})

-- By now every `leave` has run, and so has made its last widget.
game.watch({ with = { "player" } }, {
	exit = function(player: Node)
		for _, node in nodes.tagged(`kit:hud:{player:id()}`) do
			if node:exists() then
				node:destroy()
			end
		end
	end,
})

return hud
