-- Tables of data from JSON or CSV files, checked against their columns.

local arguments = require("./arguments")

local tables = {}

type Row = { [string]: any }

local Table = {}
Table.__index = Table

export type Table = typeof(setmetatable({} :: { rows: { Row }, path: string, columns: { [string]: any }, by_key: { [string]: Row }? }, Table))

local function csv_rows(path: string, content: { CsvRow }, columns: { [string]: any }): ({ Row }, { string })
	local head, names = content[1] or arguments.fail(path, "it needs a first line with the names of its columns"), {}
	for place, cell in head.cells do
		names[place] = string.gsub(arguments.word(cell), "[ -]", "_")
		if cell ~= "" then
			arguments.known(columns, names[place], "column", `{path}:{head.line}`)
			if table.find(names, names[place]) < place then
				arguments.fail(`{path}:{head.line}`, `the column "{names[place]}" is there twice`)
			end
		end
	end
	for _, name in arguments.sorted_keys(columns) do
		if not (table.find(names, name) or columns[name].optional or columns[name].default ~= nil) then
			arguments.fail(`{path}:{head.line}`, `the column "{name}" is missing`)
		end
	end
	local rows, places = {}, {}
	for place = 2, #content do
		local row, given, where = {}, {}, `{path}:{content[place].line}`
		for column, cell in content[place].cells do
			if cell ~= "" and (names[column] or "") == "" then
				arguments.fail(where, `cell {column} is in no column; put quotes around a cell that has a comma in it`)
			elseif cell ~= "" then
				given[names[column]] = cell
			end
		end
		for _, name in arguments.sorted_keys(columns) do
			row[name] = arguments.check(columns[name], given[name], `{where}: {name}`)
		end
		rows[place - 1], places[place - 1] = row, where
	end
	return rows, places
end

local function json_rows(path: string, content: any, columns: { [string]: any }): ({ Row }, { string })
	local rows, places = arguments.check({ type = "list", of = { type = "record", fields = columns } }, content, `{path}: $`), {}
	for place in rows do
		places[place] = arguments.item_path(`{path}: $`, place)
	end
	return rows, places
end

--- Reads a file of the folder `data`: CSV with a line of names, or a JSON list of objects. No two rows may have one `key`.
function tables.read(given_path: string, given_columns: { [string]: arguments.Spec }, key: string?): Table
	local content, columns = files.read(given_path), arguments.declare(given_columns, "the columns")
	local path = arguments.check("asset", given_path, "")
	local rows, places = (if string.match(string.lower(path), "%.csv$") then csv_rows else json_rows)(path, content, columns)
	local by_key = key and arguments.known(columns, key, "column") and {}
	for place, row in rows do
		table.freeze(row)
		if by_key then
			local name = arguments.word(arguments.check("any", row[arguments.word(key)], `{places[place]}: {key}`))
			if by_key[name] then
				arguments.fail(places[place], `an earlier row has the {key} "{name}" too`)
			end
			by_key[name] = row
		end
	end
	return table.freeze(setmetatable({ rows = table.freeze(rows), path = path, columns = columns, by_key = by_key }, Table))
end

--- The row with a key, in any letter case. It fails if there is none.
function Table.get(self: Table, key: string | number): Row
	return arguments.known(self.by_key or arguments.fail(self.path, "it was read with no key"), key, "row")
end

local function numbers_in(self: Table, column: string): string
	local kind = arguments.known(self.columns, column, "column").type
	return if kind == "number" or kind == "int" then arguments.word(column) else arguments.fail(self.path, `{column} is no column of numbers`)
end

--- A row at random, by the weights in a column, of those that `is_allowed` lets by. It is `nil` if none has any weight.
function Table.pick(self: Table, column: string, is_allowed: ((row: Row) -> boolean)?): Row?
	local name, total, allowed = numbers_in(self, column), 0, {}
	for _, row in self.rows do
		if (row[name] or 0) > 0 and (not is_allowed or is_allowed(row)) then
			total += row[name]
			table.insert(allowed, row)
		end
	end
	local left = math.random() * total
	for _, row in allowed do
		left -= row[name]
		if left < 0 then
			return row
		end
	end
	return allowed[#allowed]
end

--- One column as a function of another: straight between the rows, or with `steps` level, and level beyond its ends.
function Table.curve(self: Table, along: string, of: string, steps: boolean?): (at: number) -> number
	local x, y, points = numbers_in(self, along), numbers_in(self, of), {}
	for _, row in self.rows do
		if row[x] and row[y] then
			table.insert(points, row)
		end
	end
	table.sort(points, function(a, b)
		return a[x] < b[x]
	end)
	for place = 2, #points do
		if points[place][x] == points[place - 1][x] then
			arguments.fail(self.path, `two rows have the {x} {points[place][x]}, so they make no curve`)
		end
	end
	if #points == 0 then
		arguments.fail(self.path, `no row has both {x} and {y}`)
	end
	return function(at: number): number
		local low, high = 1, #points
		while low < high do
			local middle = (low + high + 1) // 2
			if points[middle][x] <= at then
				low = middle
			else
				high = middle - 1
			end
		end
		local a, b = points[low], points[low + 1]
		return if steps or not b or at <= a[x] then a[y] else a[y] + (b[y] - a[y]) * (at - a[x]) / (b[x] - a[x])
	end
end

return tables
