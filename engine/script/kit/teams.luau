-- Who is on whose side.

local teams = {}

--- Whether two may fight: they are not the same, and not in one team.
function teams.are_enemies(a: Node, b: Node): boolean
	return a ~= b and (a:team() == nil or a:team() ~= b:team())
end

local function sizes_of(members: { Node }, count: number): ({ number }, number, number)
	local sizes, smallest, largest = table.create(count, 0), 1, 1
	for _, node in members do
		local team = node:team()
		if team and sizes[team] then
			sizes[team] += 1
		end
	end
	for team, size in sizes do
		smallest, largest = if size < sizes[smallest] then team else smallest, if size > sizes[largest] then team else largest
	end
	return sizes, smallest, largest
end

--- The team from 1 to `count` that has the fewest of these.
function teams.smallest(members: { Node }, count: number): number
	return (select(2, sizes_of(members, count)))
end

--- Moves the newest of these until no team has two more than another. Returns those who have moved.
function teams.balance(members: { Node }, count: number): { Node }
	local moved = {}
	while true do
		local sizes, smallest, largest = sizes_of(members, count)
		if sizes[largest] - sizes[smallest] < 2 then
			return moved
		end
		for place = #members, 1, -1 do
			if members[place]:team() == largest then
				members[place]:set_team(smallest)
				table.insert(moved, members[place])
				break
			end
		end
	end
end

return teams
