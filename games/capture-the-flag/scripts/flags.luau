local actors = require("@kit/actors")
local health = require("@kit/health")
local hud = require("@kit/hud")
local match = require("@kit/match")
local show = require("@kit/show")

local flags = {}

local MODEL, RETURN_SECONDS = "assets/models/flag.glb", 20

function flags.of(team: number): Node?
	return nodes.tagged(`flag:{team}`)[1]
end

function flags.is_home(flag: Node?): boolean
	return flag ~= nil and not flag:get("flag", "carrier") and flag:position() == flag:get("flag", "home")
end

-- Hands it to a carrier, or with none puts it down.
local function move(flag: Node, carrier: Node?, at: Vec3, news: string?, sound: string?)
	local last, team = flag:get("flag", "carrier"), match.settings().teams[actors.args(flag).team]
	if last and last:exists() then
		show.hold(last, "back", nil)
	end
	flag:set("flag", "carrier", carrier)
	flag:set("kit:style", { hidden = carrier ~= nil, tint = team.color, glow = 0.3 })
	flag:teleport(at)
	if carrier then
		(show.hold(carrier, "back", MODEL) :: Node):set("kit:style", { tint = team.color, glow = 0.5 })
	end
	hud.show("all", `flag:{team.name}`, { over = carrier or flag, height = 2.9, text = `{team.name} flag`, color = team.color, scale = 0.8, pinned = true })
	timers.cancel("return", flag)
	if news then
		hud.announce("all", string.format(news, team.name), team.color)
		show.sound(`assets/sounds/{sound}.wav`)
	end
end

local function send_home(flag: Node)
	move(flag, nil, flag:get("flag", "home"), "The %s flag is back", "returned")
end

local function watch(flag: Node, args: any)
	local carrier, own = flag:get("flag", "carrier"), flags.of(3 - args.team)
	if not flags.is_home(flag) or #actors.inside(flag) > 0 then
		timers.after(0.1, "watch", flag)
	end
	if carrier and not health.is_alive(carrier) then
		move(flag, nil, flag:position(), "The %s flag is down", "returned")
		timers.after(if flag:position().y < flag:get("flag", "home").y - 3 then 0 else RETURN_SECONDS, "return", flag)
	elseif carrier and flags.is_home(own) and carrier:position():distance((own :: Node):position()) < 2 then
		match.score(carrier)
		show.burst(carrier:position() + vec3(0, 2, 0), 120, { color = "#ffe066", scatter = 7, gravity = 6, seconds = 1.5, glows = true })
		move(flag, nil, flag:get("flag", "home"), "The %s flag is captured!", "capture")
	elseif carrier then
		flag:set_position(carrier:position())
	else
		for _, other in actors.inside(flag) do
			if match.is_live() and health.is_alive(other) and other:team() ~= args.team then
				return move(flag, other, flag:position(), "The %s flag is taken!", "taken")
			elseif health.is_alive(other) and other:team() == args.team and not flags.is_home(flag) then
				return send_home(flag)
			end
		end
	end
end

actors.class("flag", {
	help = "A team's flag. The other team scores by bringing it to their own.",
	args = { team = { type = "int", default = 1, min = 1, max = 2 } },
	tree = function(args: any): any
		local body = { kind = "kinematic", sensor = true, shape = { type = "sphere", radius = 1.3 } }
		return { tags = { `flag:{args.team}` }, always_relevant = true, traits = { body = body, ["kit:model"] = { asset = MODEL, clip = "wave" } } }
	end,
	construct = function(flag: Node)
		flag:set("flag", "home", flag:position())
		move(flag, nil, flag:position())
	end,
	enter = watch,
	ended = function(flag: Node)
		local carrier = flag:get("flag", "carrier")
		if carrier and carrier:exists() then
			show.hold(carrier, "back", nil)
		end
	end,
	timers = { watch = watch, ["return"] = send_home },
})

match.on("waiting", function()
	for _, flag in actors.of_class("flag") do
		move(flag, nil, flag:get("flag", "home"))
	end
end)

match.on("round", function()
	hud.announce("all", "Bring their flag to yours!", nil, 4)
end)

return flags
