-- Named events that one module raises and others hear, at once and in the order in which they asked.

local arguments = require("./arguments")

local signals = {}

local function nothing() end

--- Fails unless the script's top level is running, so that a reload replaces what is being declared.
function signals.declaring()
	game.on("check", nothing)
end

-- These are heard even if their node is gone.
local ENDINGS = { ended = true, round_end = true, ["end"] = true }

--- Gives `on` and `emit` for some names. Once a handler has destroyed the node that an event is about, the rest are passed over.
function signals.new(names: { string }): ((name: string, handler: (...any) -> ...any) -> (), (name: string, ...any) -> ())
	local handlers = {}
	for _, name in names do
		handlers[name] = {}
	end
	local function on(name: string, handler: (...any) -> ...any)
		signals.declaring()
		table.insert(arguments.known(handlers, name, "event"), arguments.check("function", handler, "the handler"))
	end
	local function emit(name: string, subject: any, ...: any)
		for place, handler in handlers[name] do
			if place > 1 and type(subject) == "userdata" and not ENDINGS[name] and not subject:exists() then
				return
			end
			handler(subject, ...)
		end
	end
	return on, emit
end

return signals
