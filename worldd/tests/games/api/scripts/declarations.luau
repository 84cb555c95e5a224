-- What a script's top level may not do, and what only it may.

local check = require("./check")

local function nothing() end

check.fails('did you mean "tick"', game.on, "tik", nothing)
check.fails("must be a function", game.on, "tick", 5)
check.fails('no trait "helth"', game.trait, "helth", {})
check.fails("no hook of a trait", game.trait, "health", { tik = nothing })
check.fails("must be a function", game.trait, "health", { start = true })
check.fails('no trait "helth"', game.watch, { with = { "helth" } })
check.fails("wiht", game.watch, { wiht = { "health" } })
check.fails("no hook of a query", game.watch, {}, { entered = nothing })
check.fails('no command "pang"', game.command, "pang", nothing)
check.fails("must be a string", game.timer, 5, nothing)
check.fails("must be a function", game.migrate, "health", nil)
check.fails("declared twice", game.state, "journal", {})
check.fails("must be a table", game.state, "other", 5)

check.fails("declared twice", chat.command, "/Journal", { help = "Another" }, nothing)
check.fails("can't name a command", chat.command, "two words", {}, nothing)
check.fails("anyone", chat.command, "x", { permission = "all" }, nothing)
check.fails("float", chat.command, "x", { args = { { name = "a", type = "float" } } }, nothing)
check.fails("last argument", chat.command, "x", { args = { { name = "a", type = "text" }, { name = "b" } } }, nothing)

check.fails("only within a hook", room.players)
check.fails("only within a hook", math.random)
check.fails("only within a hook", task.spawn, nothing)
check.fails("can't wait", task.wait)

check.equal(require("./check.luau") == check and require("../scripts/check") == check, true)
check.fails('did you mean "scripts/check.luau"', require, "./chek")
check.fails("leaves the game", require, "../../check")
check.fails("requires itself", require, "./main")
check.fails("is not declared", function()
	undeclared = 1
end)

game.on("start", function()
	check.fails("top level", game.on, "tick", nothing)
	check.fails("top level", game.state, "late", {})
	check.fails("top level", chat.command, "late", {}, nothing)
end)
