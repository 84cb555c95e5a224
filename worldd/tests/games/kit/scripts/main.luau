local levels = require("@kit/levels")
require("@kit/classes")
for _, group in { "actors", "combat", "items", "classes", "minds", "screens" } do
	require(`./checks/{group}`)
end

levels.start("yard")
levels.on("loaded", function(name)
	for _, player in if name == "yard" then room.players() else {} do
		player:teleport(vec3(0.5, 64, 0.5), 0)
	end
end)
chat.command("load", { args = { { name = "level", type = "word" } } }, function(_, args)
	levels.load(args.level)
end)
