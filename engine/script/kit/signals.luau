-- Named events that one module raises and others hear, at once and in the order in which they asked.

local arguments = require("./arguments")

local signals = {}

local function nothing() end

--- Fails unless the script's top level is running, so that a reload replaces what is being declared.
function signals.declaring()
	game.on("check", nothing)
end

--- Gives `on` and `emit` for some names.
function signals.new(names: { string }): ((name: string, handler: (...any) -> ...any) -> (), (name: string, ...any) -> ())
	local handlers = {}
	for _, name in names do
		handlers[name] = {}
	end
	local function on(name: string, handler: (...any) -> ...any)
		signals.declaring()
		table.insert(arguments.known(handlers, name, "event"), arguments.check("function", handler, "the handler"))
	end
	local function emit(name: string, ...: any)
		for _, handler in handlers[name] do
			handler(...)
		end
	end
	return on, emit
end

return signals
