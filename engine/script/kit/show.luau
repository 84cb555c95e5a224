-- Short ways to the events and traits of docs/presentation.md.

local show = {}

type Fields = { [string]: any }

-- An event at a place goes to the players this near, or within its own range.
local SEEN_WITHIN = 96

local function send(command: string, at: Vec3?, to: To?, fields: Fields)
	local audience: any = to or "all"
	if at and not to then
		audience = {}
		for _, player in room.players() do
			if player:position():distance(at) <= math.max(SEEN_WITHIN, fields.range or 0) then
				table.insert(audience, player)
			end
		end
	end
	if type(audience) ~= "table" or next(audience) then
		room.send(audience, command, fields)
	end
end

local function with(given: Fields?, more: Fields): Fields
	for key, value in given or {} do
		more[key] = value
	end
	return more
end

--- Plays a sound at a point, at a node, or with `nil` everywhere. With no asset it does nothing. `options` has `volume`,
--- `pitch` and `range`, and `to` for who hears it.
function show.sound(asset: string?, where: (Vec3 | Node)?, options: Fields?)
	if asset then
		local node: any = if type(where) == "userdata" then where else nil
		local at = if node then node:position() else where
		local fields = with(options, { asset = asset, node = node, at = at })
		fields.to = nil
		send("kit:play", at, options and options.to, fields)
	end
end

function show.burst(at: Vec3, count: number, particles: Fields)
	send("kit:burst", at, nil, { at = at, count = count, particles = particles })
end

function show.debris(at: Vec3, block: string, count: number?)
	send("kit:debris", at, nil, { at = at, block = block, count = count })
end

--- `options` has `node`, `color`, `width` and `seconds`.
function show.beam(from: Vec3, to: Vec3, options: Fields?)
	send("kit:beam", from, nil, with(options, { from = from, to = to }))
end

function show.flash(node: Node, color: string?, seconds: number?)
	send("kit:flash", node:position(), nil, { node = node, color = color, seconds = seconds })
end

function show.flash_screen(to: To, color: string?, seconds: number?)
	send("kit:flash", nil, to, { is_screen = true, color = color, seconds = seconds })
end

--- Shakes the cameras of some players, or of all who are near a point.
function show.shake(where: To | Vec3, strength: number, seconds: number?)
	local at: any = if type(where) == "table" and (where :: any).x then where else nil
	send("kit:shake", at, if at then nil else where :: any, { strength = strength, seconds = seconds, at = at })
end

--- Plays a clip of a node's model from its start. `options` has `loops`, `speed` and `fade`.
function show.animate(node: Node, clip: string, options: Fields?)
	node:set("kit:model", with(options, { clip = clip, started = room.time(), loops = true, speed = 1 }))
end

function show.gesture(node: Node, gesture: string)
	if node:has("kit:avatar") then
		node:set("kit:avatar", { gesture = gesture, started = room.time() })
	end
end

--- Puts a model at one of a node's bones or sockets, in place of the last, or with `nil` takes that away.
function show.hold(node: Node, bone: string, asset: string?): Node?
	local name = `kit:held:{bone}`
	for _, child in node:children() do
		if child:name() == name and child:get("kit:model", "asset") == asset then
			return child
		elseif child:name() == name then
			child:destroy()
		end
	end
	return asset and nodes.spawn({ name = name, parent = node, traits = { ["kit:socket"] = { bone = bone }, ["kit:model"] = { asset = asset } } })
end

--- Sets a player's camera, as a whole. With no fields it is theirs to choose again.
function show.camera(player: Node, fields: Fields?)
	player:remove("kit:camera")
	if fields then
		player:set("kit:camera", fields)
	end
end

return show
