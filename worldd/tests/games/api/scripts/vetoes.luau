local check = require("./check")
local note = require("./journal")

game.on("allow_edit", function(player, edit)
	check.fails("can't wait", task.wait)
	note("allow_edit", player:name(), edit.at, edit.before, edit.after, edit.structure and edit.structure:name())
	if edit.after == "sand" then
		-- Nothing that a handler does to its argument reaches the server, or the next handler.
		edit.after = nil
		setmetatable(edit, { __index = error, __newindex = error })
		return "glass"
	end
	return edit.after ~= "bricks"
end)

-- It sees what the first has chosen.
game.on("allow_edit", function(_, edit)
	note("then", edit.after)
end)

game.on("allow_bulk", function(player, edit)
	note("allow_bulk", player:name(), edit.is_undo, edit.min, edit.max)
	return edit.is_undo or edit.max.y < 10
end)

game.on("allow_use", function(player, use)
	note("allow_use", player:name(), use.at, use.block, use.node and use.node:name(), use.held)
	return use.block ~= "bricks"
end)

game.on("allow_chat", function(_, text)
	return text ~= "secret" and (string.gsub(text, "darn", "****"))
end)

game.on("allow_chat", function(_, text)
	return if string.find(text, "****", 1, true) then `{text} (mended)` else nil
end)
