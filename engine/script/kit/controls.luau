-- The game's own keys and touch buttons.

local abilities = require("./abilities")
local actors = require("./actors")
local arguments = require("./arguments")
local signals = require("./signals")

local controls = {}

--- `key` is as in docs/presentation.md. With `ability`, pressing it uses that; with `repeats`, so does holding it.
--- Only with `while_out` is it heard from the dead and from spectators.
export type Action = { key: string?, label: string?, icon: string?, repeats: boolean?, ability: string?, while_out: boolean? }

local ACTION = { key = "text?", label = "text?", icon = "asset?", repeats = "bool?", ability = "ability?", while_out = "bool?" }
local MAX_ACTIONS = 64

local listed, declared, builds = {}, {}, true

--- Declares an action for all players, at the top level. `phase` is `"down"`, `"held"` or `"up"`.
function controls.action(name: string, given: Action, handler: ((player: Node, aim: Vec3, phase: string) -> ())?)
	signals.declaring()
	local action = arguments.read(ACTION, given, arguments.check("name", name, "an action's name"))
	if declared[name] then
		arguments.fail(name, "this action is declared twice")
	elseif #listed == MAX_ACTIONS then
		arguments.fail(name, `a game may have {MAX_ACTIONS} actions`)
	end
	declared[name] = { ability = action.ability, while_out = action.while_out, handler = arguments.check("function?", handler, "the handler") }
	action.name, action.ability, action.while_out = name, nil, nil
	table.insert(listed, action)
end

--- At the top level: takes the hotbar away, and refuses guests' edits.
function controls.forbid_building()
	builds = false
	game.on("allow_edit", function(player: Node)
		return player:is_operator()
	end)
end

local function offer(player: Node)
	player:set("kit:controls", { actions = listed, builds = builds })
end

game.on("join", offer)
game.on("reload", function()
	for _, player in room.players() do
		offer(player)
	end
end)

game.command("kit:action", function(player: Node, command: any)
	local action = declared[command.name]
	-- What they held as they died must still be let go.
	if not action or not player:exists() or not (action.while_out or command.phase == "up" or actors.is_present(player)) then
		return
	end
	local aim = if command.aim:length() > 1e-6 then command.aim:unit() else player:look()
	if action.ability and command.phase ~= "up" then
		abilities.use(player, action.ability, aim)
	end
	if action.handler and player:exists() then
		action.handler(player, aim, command.phase)
	end
end)

return controls
