local check = require("../scripts/check")
local support = require("./support")

local function info(name: string): RoomInfo?
	for _, listed in rooms.list() do
		if listed.name == name then
			return listed
		end
	end
	return nil
end

local function reaches(bot: Bot, name: string)
	task.wait_for(function()
		return bot:room() == name
	end, 5)
	check.equal(bot:room(), name)
end

test("a script moves a player to a new room, with data", function()
	local ann = bots.join("ann")
	ann:say("/probe rooms")
	reaches(ann, "arena-1")
	check.equal(support.journal(ann), { "create", 'start arena-1 arena {"mode":"duel"}', 'join ann {"from":"main"}' })
	check.equal({ blocks.get(vec3(1, 40, 0)), (storage.of(ann:node()):get("left")) }, { "bricks", "main" })
	local arena = info("arena-1")
	check.equal(arena.ticks, room.tick(), 2)
	check.equal(arena, {
		ticks = arena.ticks,
		game = info("main").game,
		name = "arena-1",
		kind = "arena",
		persistent = false,
		state = "running",
		options = { mode = "duel" },
		capacity = 2,
		locked = false,
		players = { { id = ann.id, name = "ann" } },
	})
	check.equal({ info("main").persistent, info("main").players }, { true, {} })

	check.equal(rooms.leave(ann:node(), 5).name, "main")
	reaches(ann, "main")
	check.equal(table.remove(support.journal(ann)), "join ann 5")
	check.refused("not_found", rooms.create, "maze")
	check.refused("too_large", rooms.move, ann:node(), "arena-1", string.rep("x", 20000))
	check.fails("no player", rooms.move, nodes.spawn({}), "arena-1")
	check.fails("must be a string", rooms.create)
	check.fails("must be a boolean", rooms.lock)
end)

test("matches heed options, space and locks, and a stopped room sends its players back", function()
	local ann, bo, cy = bots.join("ann"), bots.join("bo"), bots.join("cy")
	local first = rooms.match(ann:node(), "arena", { mode = "duel" }).name
	reaches(ann, first)
	support.probe(ann, "lock")
	check.equal(info(first).locked, true)
	local second = rooms.match(bo:node(), "arena", { mode = "duel" }).name
	assert(second ~= first)
	reaches(bo, second)
	rooms.stop(second)
	reaches(bo, "main")

	support.probe(ann, "unlock")
	check.refused("full", rooms.move, { bo:node(), cy:node() }, first)
	check.equal(rooms.match(bo:node(), "arena", { mode = "duel" }).name, first)
	reaches(bo, first)
	ann:say("/finish")
	reaches(ann, "main")
	reaches(bo, "main")
	local party = rooms.match({ ann:node(), cy:node() }, "arena").name
	reaches(ann, party)
	reaches(cy, party)
	check.equal(info(first), nil)
end)
