-- A player in another body. They sit in it as its child, and their walking commands steer it.

local arguments = require("./arguments")
local health = require("./health")
local show = require("./show")
local signals = require("./signals")

local possession = {}

--- Hears `"taken"` and `"released"` with a player and a body.
local on, emit = signals.new({ "taken", "released" })
possession.on = on

local UP, STEERING_SPEED, FOLLOWED = vec3(0, 1, 0), 3, "kit:followed"

--- The body that a player is in, if it is not their own.
function possession.body(player: Node): Node?
	local body = player:get("kit:away", "body")
	return if body and body:exists() and not player:get("kit:away", "is_spectator") then body else nil
end

function possession.driver(body: Node): Node?
	local driver = body:get("kit:driven", "driver")
	return if driver and driver:exists() then driver else nil
end

function possession.is_spectator(node: Node): boolean
	return node:get("kit:away", "is_spectator") == true
end

--- Puts a player back in their own body, with the camera that they had.
function possession.release(player: Node)
	local away = player:get("kit:away")
	if not away then
		return
	end
	local body = possession.body(player)
	player:remove("kit:away")
	player:set("kit:style", "hidden", false)
	show.camera(player, if away.camera ~= "" then json.decode(away.camera) else nil)
	if player:get("kit:avatar", "pose") == "seated" then
		player:set("kit:avatar", "pose", "normal")
	end
	if away.mode ~= "" and player:has("walker") then
		player:set("walker", "mode", away.mode)
	end
	if player:parent() then
		player:detach()
		player:teleport(if body then body:position() + UP * 0.1 else player:position())
	end
	if body then
		body:remove("kit:driven")
		body:set_owner(nil)
		if body:has("walker") then
			body:walk({})
		end
		emit("released", player, body)
	end
end

local function leave_own_body(player: Node, away: { [string]: any }, camera: { [string]: any }?)
	possession.release(player)
	local own = player:get("kit:camera")
	if own then
		own.target = nil
	end
	away.camera, away.mode = own and json.encode(own), player:get("walker", "mode")
	player:set("kit:away", away)
	if camera then
		show.camera(player, camera)
	end
end

--- Has a player take over a mob or a dynamic body, unless somebody has or it is dead. Its trait kit:pawn says how it moves.
function possession.take(player: Node, body: Node, camera: { [string]: any }?): boolean
	if not player:player_id() or body:player_id() or not (body:has("walker") or body:get("body", "kind") == "dynamic") then
		arguments.fail("", "a player can take over a mob or a dynamic body")
	elseif possession.driver(body) or body:get("kit:health", "points") == 0 then
		return false
	end
	body:set("kit:pawn")
	local pawn, view = body:get("kit:pawn"), table.clone(camera or { rig = "third", distance = 6 })
	view.target = body
	leave_own_body(player, { body = body }, view)
	player:attach(body)
	player:set_local_transform(pawn.seat, quat(UP, 0))
	player:set("kit:style", "hidden", not pawn.shows_driver)
	if player:has("kit:avatar") then
		player:set("kit:avatar", "pose", "seated")
	end
	body:set("kit:driven", "driver", player)
	emit("taken", player, body)
	return true
end

--- Hides a player, and lets them fly through all. With a target, they go along with that instead.
function possession.spectate(player: Node, target: Node?)
	leave_own_body(player, { is_spectator = true, body = target }, target and { rig = "third", target = target })
	player:set("kit:style", "hidden", true)
	player:set("walker", "mode", "no_clip")
	if target then
		player:attach(target)
		player:set_local_transform(vec3(0, 0, 0))
		target:add_tag(FOLLOWED)
	end
end

local function is_near_ground(body: Node): boolean
	local ok, hit = pcall(physics.ray, body:position() + UP * 0.1, -UP, 0.4, { groups = 2 ^ 30 })
	return ok and hit ~= nil
end

local function drive_walker(body: Node, pawn: any, command: WalkCommand, seconds: number)
	if pawn.drive == "wheels" then
		local forward = command.forward or 0
		-- It turns only as it rolls, and the other way in reverse.
		local rolling = math.clamp(body:velocity():dot(body:look()) / STEERING_SPEED, -1, 1)
		command = { forward = forward, yaw = body:facing() - (command.right or 0) * pawn.turn * rolling * seconds, jump = command.jump }
	end
	command.fly = pawn.drive == "fly"
	body:walk(command)
end

local function drive_body(body: Node, pawn: any, command: WalkCommand)
	local right, forward = command.right or 0, command.forward or 0
	local velocity, turning = vec3(0, 0, -forward), -right * pawn.turn * (if forward < 0 then -1 else 1)
	if pawn.drive == "wheels" then
		velocity = body:rotation() * velocity * pawn.speed
	else
		velocity = quat(UP, command.yaw or 0) * vec3(right, 0, -forward) * pawn.speed
		turning = (((command.yaw or 0) - body:facing() + math.pi) % (2 * math.pi) - math.pi) * pawn.turn
	end
	local rise = if pawn.drive == "fly" then ((command.jump and 1 or 0) - (command.crouch and 1 or 0)) * pawn.speed / 2 else body:velocity().y
	body:set("velocity", { linear = vec3(velocity.x, rise, velocity.z), angular = UP * turning })
end

game.trait("kit:driven", {
	tick = function(body: Node, seconds: number)
		local driver, pawn = possession.driver(body), body:get("kit:pawn")
		local command = driver and driver:last_command()
		if not driver or not command then
			body:remove("kit:driven")
		elseif command.crouch and pawn.crouch_leaves and (pawn.drive ~= "fly" or is_near_ground(body)) then
			possession.release(driver)
		elseif body:has("walker") then
			drive_walker(body, pawn, command, seconds)
		else
			drive_body(body, pawn, command)
		end
	end,
})

-- The body has been destroyed, or has unloaded.
game.watch({ with = { "kit:driven" } }, {
	exit = function(body: Node)
		for _, player in room.players() do
			if not body:exists() and player:get("kit:away", "body") == body then
				possession.release(player)
			end
		end
	end,
})

game.watch({ tags = { FOLLOWED } }, {
	exit = function(target: Node)
		for _, player in room.players() do
			if not target:exists() and possession.is_spectator(player) and player:get("kit:away", "body") == target then
				possession.spectate(player)
			end
		end
	end,
})

health.on("died", function(node: Node)
	possession.release(possession.driver(node) or node)
end)
game.on("join", possession.release)
game.on("leave", possession.release)

return possession
