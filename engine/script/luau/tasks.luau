-- Every call into a script runs on a coroutine of ours, so that it can wait without holding up any other.

local DONE, WAITS = newproxy(), newproxy()
local NONE = table.freeze({})
-- Says whose time it is from now on.
local mark = native.mark

local idle: thread? = nil
local current: thread? = nil
local may_wait = true
-- Whether the tick's budget is spent.
local halted = false
-- Whether the call at hand has spawned nodes, which go again if it fails.
local has_spawned = false
-- Whether that is left open until several calls have run.
local holds_spawned = false

-- The ticks that have begun, and the last whose sleepers have been woken.
local now, woken = 0, 0
local sleepers: { [number]: { thread } } = {}
local errands: { [number]: thread } = {}
-- Those of the sleepers that wait to ask the server again.
local retrying: { [thread]: boolean } = {}
local ready: { [number]: { any } }, first_ready, last_ready = {}, 1, 0

local function work(call: any, a: any, b: any, c: any)
	while true do
		call, a, b, c = yield(DONE, (call(a, b, c)))
	end
end

local function apply(call: any, arguments: any)
	call(table.unpack(arguments, 1, arguments.n))
end

-- The nodes that a trait's hook is being called for, how many have had their call, and how many sweeps have ended.
local swept_nodes, swept, sweeps = {}, 0, 0
-- Whether a node may have left a query unheard. Until then a loop need not check each.
local has_removed = false

-- Calls a hook for node after node on one coroutine. After a call that waits, fails or spawns, another sweep goes on.
local function sweep(handler: any, trait: number, seconds: number)
	local own, nodes = sweeps, swept_nodes
	for place = swept + 1, #nodes do
		swept = place
		if not has_removed or native.still_holds(nodes[place], trait) then
			handler(nodes[place], seconds)
			if own ~= sweeps or has_spawned then
				return
			end
		end
	end
end

local function settle(thread: thread, origin: any, ok: boolean, signal: any, result: any): (boolean, any)
	current = nil
	ok = ok and (signal == DONE or signal == WAITS)
	if not ok then
		local cause = if coroutine.status(thread) == "dead" then signal else "use task.wait to wait in a hook"
		halted = report(thread, cause, origin)
	elseif signal == DONE then
		idle = thread
	end
	if has_spawned and not holds_spawned then
		has_spawned = false
		native.end_call(ok)
	end
	return ok, result
end

-- Returns whether the call got to its end or to a wait, and its result.
local function run(call: any, a: any, b: any, c: any): (boolean, any)
	if halted then
		return false, nil
	end
	local thread = idle or create(work)
	local origin = if call == apply or call == sweep then a else call
	idle, current = nil, thread
	mark(origin)
	return settle(thread, origin, resume(thread, call, a, b, c))
end

local function enqueue(task: { any })
	last_ready += 1
	ready[last_ready] = task
end

local function wake_sleepers(only: { [thread]: boolean }?)
	while woken < now do
		woken += 1
		for _, thread in sleepers[woken] or NONE do
			if only == nil or only[thread] then
				enqueue({ thread })
			end
		end
		sleepers[woken] = nil
	end
end

local function run_ready()
	while first_ready <= last_ready and not halted do
		local task = ready[first_ready]
		ready[first_ready] = nil
		first_ready += 1
		local what = task[1]
		if type(what) == "function" then
			run(apply, what, task[2])
		elseif coroutine.status(what) == "suspended" then
			current = what
			mark(what)
			settle(what, nil, resume(what, task[2], task[3]))
		end
	end
end

local function waiter(): thread
	if not may_wait then
		refuse("this can't wait here, since an answer is needed at once; do it in task.spawn")
	elseif running() ~= current or not coroutine.isyieldable() then
		refuse("this can't wait within a coroutine of your own, a metamethod or a sort; do it in task.spawn")
	end
	return current
end

local function sleep(ticks: number)
	local thread, due = waiter(), now + ticks
	sleepers[due] = sleepers[due] or {}
	table.insert(sleepers[due], thread)
	yield(WAITS)
end

local Failure = table.freeze({
	__tostring = function(failure)
		return `{failure.code}: {failure.message}`
	end,
})

local function answer(result: any, failure: any): any
	if failure then
		error(setmetatable(failure, Failure))
	end
	return result
end

-- Asks the server for something that takes time.
local function await(ask: (...any) -> number, ...: any): any
	local thread = waiter()
	errands[ask(...)] = thread
	return answer(yield(WAITS))
end

function G.coroutine.running(): thread?
	return if running() == current then nil else running()
end

--# Waiting

--- What a call raises that the server has refused. `pcall` gives it as its second result.
type Failure = { code: string, message: string }

local task = {}
G.task = task

--- Suspends the caller alone, for at least one tick. A reload ends it; a wait that must last is a timer.
function task.wait(seconds: number?)
	seconds = seconds or 0
	if type(seconds) ~= "number" or not (seconds >= 0 and seconds <= 1e8) then
		refuse("task.wait takes a number of seconds")
	end
	sleep(math.max(1, math.ceil(seconds * setup.tick_rate - 1e-6)))
end

--- Waits until a function gives something true, and returns that, or `nil` once the seconds are over.
function task.wait_for<T>(check: () -> T, seconds: number?): T?
	expect(check, "function", "what is waited for")
	if seconds ~= nil and (type(seconds) ~= "number" or not (seconds >= 0)) then
		refuse("task.wait_for takes a number of seconds")
	end
	local deadline = now + (seconds or math.huge) * setup.tick_rate
	local found = check()
	while not found and now < deadline do
		sleep(1)
		found = check()
	end
	return found or nil
end

--- Calls a function once the caller has ended or begun to wait.
function task.spawn<A...>(call: (A...) -> ...any, ...: A...)
	expect(call, "function", "a task")
	native.check_stage()
	enqueue({ call, table.pack(...) })
end
