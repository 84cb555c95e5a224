-- Checks that must run in the game, since a test's own requests count as the operator's. `/probe NAME` runs one.

local check = require("./check")
local note = require("./journal")

local probes = {}

function probes.order()
	blocks.set(vec3(1, 9, 1), "sand")
	timers.after(0, "bell")
	task.spawn(note, "spawned")
	note("waits")
	task.wait()
	note("woken")
end

-- For that, a walker that is made below the world, and is destroyed as its first tick ends.
game.on("block", function(event)
	if event.at == vec3(1, 9, 1) then
		local traits = { traced = {}, walker = {}, fleeting = {} }
		nodes.spawn({ name = "n", at = vec3(4, -9, 4), tags = { "loud" }, traits = traits })
	end
end)

function probes.edits()
	local edited = blocks.edit({ { op = "fill", min = vec3(0, 20, 0), max = vec3(3, 21, 3), pattern = "bricks" } })
	check.equal({ edited.changed, blocks.get(vec3(3, 21, 3)) }, { 32, "bricks" })
	check.equal({ blocks.undo(edited.edit).changed, blocks.get(vec3(3, 21, 3)) }, { 32, "air" })
	check.equal(blocks.paste("scenes/hut.scene", vec3(0, 20, 0)).changed, 4)
	check.refused("unknown_block", blocks.edit, { { op = "set", at = vec3(0, 20, 0), block = "stoen" } })
	check.refused("not_found", blocks.undo, 9999)
end

function probes.rates()
	local codes = {}
	for index = 1, 8 do
		task.spawn(function()
			local ok, cause = pcall(storage.game.set, storage.game, `key{index}`, index)
			table.insert(codes, if ok then "ok" else cause.code)
		end)
	end
	task.wait_for(function()
		return #codes == 8
	end)
	table.sort(codes)
	check.equal(codes, { "ok", "ok", "ok", "ok", "ok", "rate_limited", "rate_limited", "rate_limited" })
end

function probes.updates()
	local done = 0
	for _ = 1, 6 do
		task.spawn(function()
			storage.game:update("count", function(old)
				return (old or 0) + 1
			end)
			done += 1
		end)
	end
	task.wait_for(function()
		return done == 6
	end)
	check.equal(storage.game:get("count"), 6)
end

function probes.values(player: Node)
	local own, tick = storage.of(player), room.tick()
	local version = own:set("coins", 5, 0)
	check.equal({ own:get("coins") }, { 5, version })
	check.equal(own:list().entries, { { key = "coins", value = 5, version = version } })
	check.refused("version_conflict", own.set, own, "coins", 6, version + 1)
	check.refused("too_large", own.set, own, "big", string.rep("x", 16384))
	check.refused("invalid", own.get, own, "no spaces")
	for _ = 1, 7 do
		own:delete("none")
	end
	check.refused("rate_limited", own.set, own, "coins", 6)
	check.equal(room.tick(), tick)
	task.wait(1)
	own:set("coins", 7)
end

function probes.cap(player: Node)
	local own = storage.of(player)
	check.refused("cap_exceeded", own.set, own, "more", 1)
	own:set("key1", 2)
end

function probes.rooms(player: Node)
	local made = rooms.create("arena", { mode = "duel" })
	check.refused("not_found", rooms.move, player, "nowhere")
	check.equal(rooms.move(player, made.name, { from = room.name }).name, made.name)
end

function probes.lock()
	rooms.lock(true)
end

function probes.unlock()
	rooms.lock(false)
end

chat.command("probe", { args = { { name = "name" } } }, function(player, args)
	probes[args.name](player)
	chat.say("{} is done", args.name)
end)

chat.command("finish", {}, function()
	rooms.stop()
end)
