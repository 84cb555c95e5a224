-- The start of every sandbox's prelude. The files of a prelude are joined into one chunk, whose `---` comments and
-- signatures also make the type definitions and the reference.

local native, setup = ...
local create, resume, yield, running = coroutine.create, coroutine.resume, coroutine.yield, coroutine.running

-- What scripts see as globals.
local G = {}
for _, name in {
	"_VERSION", "assert", "bit32", "buffer", "error", "getmetatable", "ipairs", "next", "pairs", "rawequal", "rawget",
	"rawlen", "rawset", "select", "setmetatable", "string", "table", "tonumber", "tostring", "type", "typeof", "unpack",
	"utf8",
} do
	G[name] = _G[name]
end
G.coroutine, G.math, G.debug = table.clone(coroutine), table.clone(math), { traceback = debug.traceback }

local function refuse(message: string): never
	error(message, 0)
end

local function expect(value: any, kind: string, what: string)
	if type(value) ~= kind then
		refuse(`{what} must be a {kind}, not {typeof(value)}`)
	end
end

local function known<T>(all: { [string]: T }, name: string, what: string): T
	local found = all[name]
	if found == nil then
		local names = {}
		for other in all do
			table.insert(names, other)
		end
		table.sort(names)
		refuse(native.unknown(what, tostring(name), names))
	end
	return found
end

-- A misspelt key is an error.
local function expect_options(options: any, keys: { [string]: any }, what: string)
	expect(options, "table", `the options of {what}`)
	for key in options do
		known(keys, key, `option of {what} named`)
	end
end

-- Raising an error takes as long as this many steps.
local ERROR_STEPS = 1000

local function plain_error(cause: any): any
	return if typeof(cause) == "error" then native.message(cause) else cause
end

local function caught(ok: boolean, ...: any): ...any
	if ok then
		return true, ...
	end
	native.charge(ERROR_STEPS)
	return false, plain_error((...))
end

function G.pcall(...: any): ...any
	return caught(pcall(...))
end

function G.xpcall(call: any, handler: any, ...: any): ...any
	return caught(xpcall(call, function(cause)
		return handler(plain_error(cause))
	end, ...))
end

function G.coroutine.resume(...: any): ...any
	return caught(resume(...))
end

function G.coroutine.close(thread: thread): (boolean, any)
	local ok, cause = coroutine.close(thread)
	return ok, plain_error(cause)
end

function G.print(...: any)
	local parts = table.pack(...)
	for index = 1, parts.n do
		parts[index] = tostring(parts[index])
	end
	native.print(table.concat(parts, " "))
end

G.math.randomseed = nil
function G.math.random(low: number?, high: number?): number
	if low == nil then
		return native.random()
	end
	return if high == nil then native.random(1, low) else native.random(low, high)
end

local modules: { [string]: { any } } = {}

local function load_module(path: string): any
	local loaded = modules[path]
	if loaded == nil then
		modules[path] = {}
		loaded = { true, (native.module(path)()) }
		modules[path] = loaded
	elseif not loaded[1] then
		refuse(`{path} has failed, or requires itself by way of others`)
	end
	return loaded[2]
end

function G.require(path: string): any
	expect(path, "string", "a module's path")
	local level = 2
	while debug.info(level, "s") == "[C]" or debug.info(level, "s") == "[worldd]" do
		level += 1
	end
	return load_module(native.resolve(debug.info(level, "s") or "", path))
end

local MAX_FRAMES = 12

-- The script's own calls on a coroutine's stack, and the function of ours that the innermost has called.
local function frames(thread: thread): (string, string?)
	local calls, called = {}, nil
	for level = 0, 8 * MAX_FRAMES do
		local file, line, name = debug.info(thread, level, "sln")
		if file == nil or #calls == MAX_FRAMES then
			break
		elseif file ~= "[C]" and file ~= "[worldd]" then
			table.insert(calls, if name ~= "" then `{file}:{line} in {name}` else `{file}:{line}`)
		elseif #calls == 0 and file ~= "[C]" and name ~= "" then
			called = name
		end
	end
	return table.concat(calls, "\n"), if #calls > 0 then called else nil
end

-- It runs none of the script's code, since the budget does not stop the main thread. Returns whether that is spent.
-- `origin` is the function that the coroutine was to call, and is named if the budget ran out before its first line.
local function report(thread: thread, cause: any, origin: any): boolean
	native.make_room()
	local message = if type(cause) == "table" then rawget(cause, "message") else plain_error(cause)
	if type(message) ~= "string" and type(message) ~= "number" then
		message = `an error was raised with a {typeof(cause)}`
	end
	local stack, called = frames(thread)
	if stack == "" and type(origin) == "function" then
		local file, line = debug.info(origin, "sl")
		stack = if file ~= "[C]" and file ~= "[worldd]" then `{file}:{line}` else ""
	end
	return native.fail(message, stack, called)
end

local function publish()
	for _, library in G do
		if type(library) == "table" and not table.isfrozen(library) then
			table.freeze(library)
		end
	end
	native.publish(setmetatable({}, {
		__index = table.freeze(G),
		__newindex = function(_, name)
			refuse(`{name} is not declared; write "local {name}", since scripts have no globals of their own`)
		end,
	}))
end

local json = {}
G.json = json
