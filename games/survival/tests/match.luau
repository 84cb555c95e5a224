local autopilot = require("@kit/autopilot")

local function state(): any
	return nodes.find("kit:match"):get("kit:match")
end

test("loot is picked up, worn and drunk, and the key opens the crypt", function()
	local ann = bots.join("ann")
	assert(task.wait_for(function()
		return state().is_live
	end, 10))
	local player = ann:node()
	local function slot_of(item: string): number?
		for place, slot in player:get("kit:inventory", "slots") do
			if slot.item == item then
				return place
			end
		end
		return nil
	end
	local function click(item: string)
		-- The bag's grid starts after the three slots of equipment.
		ann:send("kit:press", { widget = nodes.find(`kit:hud:{player:id()}:kit:bag`), slot = slot_of(item) - 3 })
		task.wait(0.2)
	end
	nodes.find("horde"):destroy()
	assert(slot_of("sword") == 1 and autopilot.run(ann, { "spare_wand" }))
	click("wand")
	assert(slot_of("wand") == 1 and slot_of("sword") > 3)
	player:set("kit:health", "points", 20)
	click("potion")
	assert(player:get("kit:health", "points") == 70 and not slot_of("potion"))

	assert(autopilot.run(ann, { vec3(15, 64, -10.5) }) and ann:use(nodes.find("crypt_gate")))
	assert(not nodes.find("crypt_gate"):get("kit:switch", "is_on"), "the gate opened with no key")
	local slots = player:get("kit:inventory", "slots")
	slots[#slots] = { name = "", item = "key", count = 1 }
	player:set("kit:inventory", "slots", slots)
	assert(ann:use(nodes.find("crypt_gate")) and not slot_of("key"))
	task.wait(2)
	assert(autopilot.run(ann, { vec3(15, 64, -16.5) }) and ann:use(nodes.find("crypt_chest")))
	assert(autopilot.run(ann, { vec3(15, 64, -18.5) }) and slot_of("mail") == 2)
end)

test("bots play a match to its end, and a snapshot from its middle ends the same", function()
	local first = rooms.create("match", { min_players = 0 }).name
	task.wait(30)
	bots.look(first)
	assert(state().is_live)
	bots.snapshot("copy")

	local endings = {}
	while not (endings[first] and endings.copy) do
		for _, name in { first, "copy" } do
			bots.look(name)
			if state().state == "ended" and not endings[name] then
				local scores = {}
				for _, node in nodes.tagged("kit:contestant") do
					scores[node:name()] = node:get("kit:score")
				end
				endings[name] = { outcome = state(), scores = scores }
			end
		end
		task.wait(1)
	end
	local outcome, kills = endings.copy.outcome, 0
	for _, score in endings.copy.scores do
		kills += score.kills
	end
	assert(outcome.reason == "dawn" or outcome.reason == "the crystal broke" or outcome.reason == "last_standing")
	assert(kills >= 5, `only {kills} kills`)
	assert(json.encode(endings[first]) == json.encode(endings.copy), json.encode(endings))
end)
