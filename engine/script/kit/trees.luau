-- Behaviour trees. A node's place in its tree and its memory are in the trait kit:brain, and a timer has it think.

local arguments = require("./arguments")
local signals = require("./signals")

local trees = {}

--- `"running"`, or `false` for failure. Anything else is success.
export type Status = (boolean | string)?

--- A node's memory, as it is while it thinks. It keeps numbers, booleans, strings, points and nodes.
export type Memory = { [string]: any }

--- A function of one's own is a leaf.
export type Branch = ((node: Node, memory: Memory) -> Status) | { run: any, [any]: any }

local RUNNING, TIMER = "running", "kit:think"

local declared: { [string]: { root: any, period: number } } = {}

arguments.define("tree", function(_: any, value: any, path: string): string
	return arguments.known(declared, value, "tree", path) and arguments.word(value)
end)

-- `mind.before` has what each branch noted in the last thought. What is not noted again is forgotten, so a branch that was
-- cut off starts afresh.
local function run(branch: any, node: Node, memory: Memory, mind: any): Status
	if not node:exists() then
		return false
	end
	local status = if branch.leaf then branch.leaf(node, memory) else branch.run(branch, node, memory, mind)
	return if status == RUNNING then RUNNING else status ~= false
end

local function composite(step: (branch: any, node: Node, memory: Memory, mind: any) -> Status): (...Branch) -> Branch
	return function(...: Branch): Branch
		return { run = step, children = table.pack(...) }
	end
end

--- Runs its children in turn until one fails, and goes on from the one that is running.
trees.sequence = composite(function(branch, node, memory, mind)
	for place = mind.before[branch.id] or 1, #branch.children do
		local status = run(branch.children[place], node, memory, mind)
		if status ~= true then
			mind.now[branch.id] = if status == RUNNING then place else nil
			return status
		end
	end
	return true
end)

--- Tries its children from the first in every thought, until one does not fail. So an earlier one cuts a later one off.
trees.selector = composite(function(branch, node, memory, mind)
	for _, child in branch.children do
		local status = run(child, node, memory, mind)
		if status then
			return status
		end
	end
	return false
end)

--- Runs all of its children in every thought. It fails if any does, and else runs while any does.
trees.parallel = composite(function(branch, node, memory, mind)
	local outcome: Status = true
	for _, child in branch.children do
		local status = run(child, node, memory, mind)
		outcome = if outcome and status ~= true then status else outcome
	end
	return outcome
end)

--- Turns success into failure, and failure into success.
trees.invert = composite(function(branch, node, memory, mind)
	local status = run(branch.children[1], node, memory, mind)
	return if status == RUNNING then RUNNING else not status
end)

--- Runs its child for as long as a test gives something true, which is asked in every thought.
function trees.when(test: (node: Node, memory: Memory) -> any, child: Branch): Branch
	arguments.check("function", test, "the test")
	return composite(function(branch, node, memory, mind)
		return if test(node, memory) then run(branch.children[1], node, memory, mind) else false
	end)(child)
end

--- Runs for some seconds.
function trees.wait(seconds: number): Branch
	arguments.check("number", seconds, "the seconds")
	return composite(function(branch, _, _, mind)
		local due = mind.before[branch.id] or mind.clock + seconds
		mind.now[branch.id] = if mind.clock < due - 1e-9 then due else nil
		return if mind.now[branch.id] then RUNNING else true
	end)()
end

--- Fails for some seconds after each success of its child.
function trees.cooldown(seconds: number, child: Branch): Branch
	arguments.check("number", seconds, "the seconds")
	return composite(function(branch, node, memory, mind)
		local status = not mind.resting[branch.id] and run(branch.children[1], node, memory, mind)
		if status == true then
			mind.resting[branch.id] = mind.clock + seconds
		end
		return status
	end)(child)
end

--- Declares a tree, at the top level. Those who have it think every `period` seconds, by default 0.2.
function trees.define(given_name: string, root: Branch, period: number?)
	signals.declaring()
	local name, count = arguments.check("name", given_name, "a tree's name"), 0
	local function number(branch: any): any
		if type(branch) == "function" then
			return { leaf = branch }
		elseif type(branch) ~= "table" or not branch.run then
			arguments.fail(name, `a branch is a function, or is made by this module, and not {typeof(branch)}`)
		end
		count += 1
		local own = { run = branch.run, id = count, children = {} }
		for place = 1, branch.children.n do
			own.children[place] = number(branch.children[place])
		end
		return own
	end
	if declared[name] then
		arguments.fail(name, "this tree is declared twice")
	end
	declared[name] = { root = number(root), period = arguments.check({ type = "number", default = 0.2, min = 0.01 }, period, `{name}'s period`) }
end

--- Gives a node a tree and an empty memory, or with `nil` takes them away.
function trees.start(node: Node, name: string?)
	node:remove("kit:brain")
	timers.cancel(TIMER, node)
	if name then
		node:set("kit:brain", "tree", arguments.check("tree", name, ""))
		-- So that those who start together do not all think in one tick.
		timers.after(declared[arguments.word(name)].period * (node:id() * 0.618 % 1), TIMER, node)
	end
end

local function memory_of(entries: { any }): Memory
	local memory = {}
	for _, entry in entries do
		local value = entry.value.value
		memory[entry.key] = if type(value) ~= "userdata" or value:exists() then value else nil
	end
	return memory
end

local function keep(node: Node, memory: Memory)
	local entries = {}
	for place, key in arguments.sorted_keys(memory) do
		local kind = type(memory[key])
		entries[place] = { key = key, value = { type = if kind == "table" then "point" elseif kind == "userdata" then "node" else kind, value = memory[key] } }
	end
	node:set("kit:brain", "memory", entries)
end

--- Something in a node's memory. A node that is gone is forgotten. Within a thought, use the table that leaves are given.
function trees.recall(node: Node, key: string): any
	return memory_of(node:get("kit:brain", "memory") or {})[key]
end

function trees.remember(node: Node, key: string, value: any)
	local memory = memory_of(node:get("kit:brain", "memory") or {})
	memory[key] = value
	keep(node, memory)
end

local function differs(a: { [any]: any }, b: { [any]: any }): boolean
	for key, value in a do
		if b[key] ~= value then
			return true
		end
	end
	return false
end

game.timer(TIMER, function(node: Node)
	local brain = node:exists() and node:get("kit:brain")
	local tree = brain and declared[brain.tree]
	if not tree then
		return
	end
	timers.after(tree.period, TIMER, node)
	if node:get("kit:health", "points") == 0 or node:has("kit:driven") then
		return
	end
	local mind, memory = { clock = brain.clock + tree.period, before = {}, now = {}, resting = {} }, memory_of(brain.memory)
	for _, note in brain.running do
		if not note.lasts then
			mind.before[note.id] = note.value
		elseif note.value > mind.clock + 1e-9 then
			mind.resting[note.id] = note.value
		end
	end
	local recalled = table.clone(memory)
	run(tree.root, node, memory, mind)
	if not node:exists() or node:get("kit:brain", "clock") ~= brain.clock then
		return
	end
	node:set("kit:brain", "clock", mind.clock)
	if #brain.running > 0 or next(mind.now) or next(mind.resting) then
		local notes = {}
		for place, held in { mind.now, mind.resting } do
			for _, id in arguments.sorted_keys(held) do
				table.insert(notes, { id = id, value = held[id], lasts = place == 2 })
			end
		end
		node:set("kit:brain", "running", notes)
	end
	if differs(memory, recalled) or differs(recalled, memory) then
		keep(node, memory)
	end
end)

return trees
