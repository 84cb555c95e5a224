-- Checks that run within the room, where the kit's modules are. `/check GROUP` runs a group's, and says how that went.

local actors = require("@kit/actors")

local check, groups = {}, {}

--- Gives the function that adds a check to a group.
function check.group(name)
	groups[name] = {}
	return function(title, body)
		table.insert(groups[name], { title = title, body = body })
	end
end

function check.equal(found, wanted)
	local a, b = found, wanted
	if type(a) == "table" and type(b) == "table" then
		a, b = json.encode(a), json.encode(b)
	end
	if a ~= b then
		error(`expected {b}, found {a}`, 2)
	end
end

function check.near(found, wanted, slack)
	local apart = if type(found) == "table" then found:distance(wanted) else math.abs(found - wanted)
	if not (apart <= (slack or 1e-6)) then
		error(`expected about {wanted}, found {found}`, 2)
	end
end

function check.fails(text, call, ...)
	local ok, cause = pcall(call, ...)
	if ok or not string.find(tostring(cause), text, 1, true) then
		error(`expected an error with {text}, found {if ok then "none" else cause}`, 2)
	end
end

function check.soon(is_so, seconds)
	return task.wait_for(is_so, seconds or 10) or error("waited in vain", 2)
end

--- A walker with health, which goes when the check ends.
function check.dummy(at, team)
	return nodes.spawn({ at = at or vec3(5, 64, 5), team = team, tags = { "litter" }, traits = { walker = {}, ["kit:health"] = {} } })
end

chat.command("check", { args = { { name = "group", type = "word" } } }, function(player, args)
	for _, it in groups[args.group] do
		local ok, cause = pcall(it.body, player)
		if not ok then
			error(`{it.title}: {cause}`, 0)
		end
		for _, list in { actors.all(), nodes.tagged("litter") } do
			for _, node in list do
				if node:exists() and (node:get("kit:actor", "level") or "") == "" then
					actors.destroy(node)
				end
			end
		end
		player:teleport(vec3(0.5, 64, 0.5), 0)
		task.wait(0.1)
	end
	chat.say("{} has passed", args.group)
end)

return check
