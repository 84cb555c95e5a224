local check = require("../scripts/check")

test("vectors and rotations", function()
	local a, b = vec3(1, 2, 2), vec3(4, 6, 2)
	check.equal({ a + b, b - a, a * 2, 2 * a }, { vec3(5, 8, 4), vec3(3, 4, 0), vec3(2, 4, 4), vec3(2, 4, 4) })
	check.equal({ b / 2, -a, a == vec3(1, 2, 2), a == b }, { vec3(2, 3, 1), vec3(-1, -2, -2), true, false })
	check.equal({ a:length(), a:distance(b), a:dot(b), tostring(a) }, { 3, 5, 20, "1,2,2" })
	check.equal({ a:cross(b), a:lerp(b, 0.5) }, { vec3(-8, 6, -2), vec3(2.5, 4, 2) })
	check.equal({ vec3(0, -4, 0):unit(), vec3(0, 0, 0):unit() }, { vec3(0, -1, 0), vec3(0, 0, 0) })
	check.equal(vec3(-0.5, 1.5, 2):floor(), vec3(-1, 1, 2))
	check.equal((vec3(1e7, 0, 0) + vec3(0.001, 0, 0)).x, 10000000.001)
	check.fails("three numbers", vec3, 1, "2", 3)

	local left, up = quat(vec3(0, 5, 0), math.pi / 2), quat(vec3(1, 0, 0), math.pi / 2)
	check.equal(left * vec3(0, 0, -1), vec3(-1, 0, 0), 1e-12)
	check.equal((left * up) * vec3(0, 1, 0), vec3(1, 0, 0), 1e-12)
	check.fails("a quat takes", quat, 1, 2)
	check.fails("a quat takes", quat, vec3(0, 0, 0), 1)
	check.fails("a quat takes", quat, a)
end)

test("noise", function()
	local field = noise({ seed = 5, scale = 10, octaves = 3 })
	local corner = vec3(32, -16, 48)
	check.equal(buffer.readf32(field:plane(corner), 4 * (3 + 16 * 5)), field:flat(35, 53), 1e-6)
	check.equal(buffer.readf32(field:cube(corner), 4 * (3 + 16 * 5 + 256 * 7)), field:solid(35, -9, 53), 1e-6)
	check.equal({ buffer.len(field:plane(corner)), buffer.len(field:cube(corner)) }, { 1024, 16384 })
	local least, most = 0, 0
	for x = 1, 500 do
		local value = field:flat(x, -x)
		least, most = math.min(least, value), math.max(most, value)
		check.equal(field:flat(x + 0.01, -x), value, 0.02)
	end
	assert(least > -1.1 and least < -0.3 and most > 0.3 and most < 1.1)
	assert(noise({ seed = 6 }):flat(3, 4) ~= noise({ seed = 5 }):flat(3, 4))
	check.equal(noise({}):flat(3, 4), noise({ seed = 0, scale = 64, octaves = 1 }):flat(3, 4))

	check.fails("must be a table", noise, 5)
	check.fails('did you mean "octaves"', noise, { octave = 2 })
	check.fails("1 to 8 octaves", noise, { octaves = 9 })
	check.fails("a scale from", noise, { scale = 0 })
	check.fails("that far out", field.flat, field, 0 / 0, 0)
	check.fails("a number", field.solid, field, 1, nil, 2)
	check.fails("a vec3", field.plane, field, 5)
end)

test("JSON and random numbers", function()
	check.equal(json.encode({ b = { 1, 2.5, "é" }, a = true, c = {} }), '{"a":true,"b":[1,2.5,"é"],"c":{}}')
	check.equal(json.decode('{"a": [1, {"b": null}], "c": "x"}'), { a = { 1, {} }, c = "x" })
	check.equal(json.decode(json.encode(vec3(1, 2, 3))), { x = 1, y = 2, z = 3 })
	local ring = {}
	ring.next = ring
	check.fails("holds itself", json.encode, ring)
	check.fails("no data", json.encode, { print })
	check.fails("can't hold", json.encode, 0 / 0)
	check.fails("no gaps", json.encode, { [2] = true })
	check.fails("not UTF-8", json.encode, "\xff")
	check.fails("no JSON", json.decode, "{")

	local seen = {}
	for _ = 1, 200 do
		local share = math.random()
		assert(share >= 0 and share < 1)
		seen[math.random(3)], seen[math.random(-2, -1)] = true, true
	end
	check.equal(seen, { true, true, true, [-1] = true, [-2] = true })
	check.fails("no whole number", math.random, 2, 1)
end)

test("waiting", function()
	local tick, time = room.tick(), room.time()
	task.wait()
	check.equal(room.tick(), tick + 1)
	task.wait(0.5)
	check.equal({ room.tick(), room.time() }, { tick + 31, time + 31 / 60 }, 1e-9)

	local log = {}
	task.spawn(function(a, b, c)
		table.insert(log, `{a} {b} {c}`)
		task.wait(0.1)
		table.insert(log, "later")
	end, 1, nil, 3)
	check.equal(log, {})
	local function second()
		return log[2]
	end
	check.equal(task.wait_for(second, 0.05), nil)
	check.equal({ task.wait_for(second), log[1], room.tick() }, { "later", "1 nil 3", tick + 38 }, 1)
	check.equal({ pcall(task.wait) }, { true })

	check.fails("number of seconds", task.wait, -1)
	check.fails("number of seconds", task.wait, "1")
	check.fails("number of seconds", task.wait_for, second, "1")
	check.fails("must be a function", task.wait_for, true)
	check.fails("must be a function", task.spawn, {})
	check.fails("coroutine of your own", coroutine.wrap(task.wait))
	check.fails("a sort", table.sort, { 1, 2 }, function()
		task.wait()
	end)
end)
