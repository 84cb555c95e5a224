-- Typed values with defaults: the arguments of classes, the columns of tables, and the options of the kit's own calls.

local arguments = {}

--- A type's name, with `?` if it may be left out, or a table that says more.
export type Spec = string | {
	type: string,
	default: any?,
	optional: boolean?,
	min: number?,
	max: number?,
	choices: { string }?,
	of: Spec?,
	fields: { [string]: Spec }?,
	help: string?,
}

local Vec3 = getmetatable(vec3(0, 0, 0))

function arguments.fail(path: string, cause: string): never
	error(if path == "" then cause else `{path}: {cause}`, 0)
end
local fail = arguments.fail

--- A key or a name as the kit spells it.
function arguments.word(text: any): string
	return (string.lower(string.match(tostring(text), "^%s*(.-)%s*$") :: string))
end
local word = arguments.word

function arguments.sorted_keys(map: { [any]: any }): { any }
	local keys = {}
	for key in map do
		table.insert(keys, key)
	end
	table.sort(keys, function(a, b)
		return tostring(a) < tostring(b)
	end)
	return keys
end

local function edits_between(a: string, b: string): number
	local last = {}
	for j = 0, #b do
		last[j] = j
	end
	for i = 1, #a do
		local row = { [0] = i }
		for j = 1, #b do
			row[j] = math.min(last[j] + 1, row[j - 1] + 1, last[j - 1] + (if string.byte(a, i) == string.byte(b, j) then 0 else 1))
		end
		last = row
	end
	return last[#b]
end

--- Says that a name is none of these, and which it is nearest to.
function arguments.unknown(what: string, name: any, names: { string }): string
	local typed = string.sub(tostring(name), 1, 64)
	local nearest, fewest = nil, math.max(2, #typed // 3) + 1
	for place = 1, math.min(#names, 200) do
		local edits = if math.abs(#names[place] - #typed) < fewest then edits_between(word(typed), word(names[place])) else fewest
		if edits < fewest then
			nearest, fewest = names[place], edits
		end
	end
	local hint = if nearest then `; did you mean "{nearest}"?` elseif #names > 0 and #names <= 40 then `; the choices are {table.concat(names, ", ")}` else ""
	return `there is no {what} "{typed}"{hint}`
end

--- What a map has under a name, in any letter case.
function arguments.known<T>(map: { [string]: T }, name: any, what: string, path: string?): T
	return map[name] or map[word(name)] or fail(path or "", arguments.unknown(what, name, arguments.sorted_keys(map)))
end

local function expected(path: string, wanted: string, value: any): never
	local shown = if type(value) == "string" then `"{string.sub(value, 1, 64)}"` elseif type(value) == "table" then "a list or a table" else tostring(value)
	return fail(path, `expected {wanted}, not {shown}`)
end

--- The path of a list's item. JSON counts from 0, and Luau from 1.
function arguments.item_path(path: string, place: number): string
	return `{path}[{if string.find(path, ": $", 1, true) then place - 1 else place}]`
end

local types: { [string]: (spec: any, value: any, path: string) -> any } = {}

function types.number(spec: any, value: any, path: string): number
	local number = value
	if type(value) == "string" then
		local text = word(value)
		if string.match(text, "^%-?[1-9]%d?%d?,%d%d%d$") then
			fail(path, `"{text}" could be two numbers; write it with a point, or with no comma`)
		end
		number = tonumber((string.gsub(text, ",", ".", 1)))
	end
	if type(number) ~= "number" or not (math.abs(number) < math.huge) then
		expected(path, "a number", value)
	elseif spec.min and number < spec.min then
		expected(path, `at least {spec.min}`, number)
	elseif spec.max and number > spec.max then
		expected(path, `at most {spec.max}`, number)
	end
	return number
end

function types.int(spec: any, value: any, path: string): number
	local number = types.number(spec, value, path)
	return if number % 1 == 0 then number else expected(path, "a whole number", number)
end

local FLAGS = { ["true"] = true, yes = true, ["1"] = true, ["false"] = false, no = false, ["0"] = false }

function types.bool(_: any, value: any, path: string): boolean
	local flag = if type(value) == "boolean" then value else FLAGS[word(value)]
	return if flag == nil then expected(path, "true or false", value) else flag
end

function types.text(_: any, value: any, path: string): string
	return if type(value) == "string" or type(value) == "number" then tostring(value) else expected(path, "text", value)
end

function types.name(_: any, value: any, path: string): string
	local name = word(types.text(nil, value, path))
	return if #name <= 64 and string.match(name, "^[%w_.:-]+$") then name else expected(path, "1 to 64 letters from a to z, digits and _ - . :", value)
end

function types.vec3(spec: any, value: any, path: string): Vec3
	local parts = value
	if type(value) == "string" then
		parts = string.split(string.gsub(word(value), "[%s,]+", " ") :: string, " ")
	elseif type(value) == "table" and value.x ~= nil then
		parts = { value.x, value.y, value.z }
	end
	if type(parts) ~= "table" or #parts ~= 3 then
		expected(path, "three numbers, as in [0, 64, 0]", value)
	end
	return vec3(types.number(spec, parts[1], path), types.number(spec, parts[2], path), types.number(spec, parts[3], path))
end

function types.color(_: any, value: any, path: string): string
	local digits = if type(value) == "string" then string.match(word(value), "^#?(%x+)$") else nil
	digits = if digits and #digits == 3 then string.gsub(digits, ".", "%0%0") else digits
	return if digits and (#digits == 6 or #digits == 8) then `#{digits}` else expected(path, `a colour, such as "#ff8800"`, value)
end

function types.enum(spec: any, value: any, path: string): string
	local place = table.find(spec.choices, value) or table.find(spec.choices, word(value))
	return if place then spec.choices[place] else fail(path, arguments.unknown("choice", value, spec.choices))
end

--- An actor is kept as its name, or as its id.
function types.actor(_: any, value: any, path: string): string | number
	return if type(value) == "userdata" then value:id() elseif type(value) == "number" then value else types.name(nil, value, path)
end

local assets: { [string]: string }? = nil

function types.asset(_: any, value: any, path: string): string
	if not assets then
		local found = {}
		for _, file in files.list("") do
			found[file], found[string.lower(file)] = file, found[string.lower(file)] or file
		end
		assets = found
	end
	return arguments.known(assets :: any, (string.gsub(types.text(nil, value, path), "\\", "/")), "asset", path)
end

function types.block(_: any, value: any, path: string): string
	local ok, key = pcall(blocks.check, types.text(nil, value, path))
	return if ok then key else fail(path, key)
end

function types.list(spec: any, value: any, path: string): { any }
	local items = if type(value) == "string" then string.split(value, "|") else value
	if type(items) ~= "table" or #items == 0 and next(items) ~= nil then
		expected(path, "a list", if type(value) == "table" then "a table with keys" else value)
	end
	local list = {}
	for place = 1, table.maxn(items) do
		list[place] = arguments.check(spec.of, items[place], arguments.item_path(path, place))
	end
	return list
end

function types.record(spec: any, value: any, path: string): { [string]: any }
	return arguments.read(spec.fields, value, path)
end

for _, kind in { "table", "function" } do
	types[kind] = function(_: any, value: any, path: string): any
		return if type(value) == kind then value else expected(path, `a {kind}`, value)
	end
end

function types.any(_: any, value: any): any
	return value
end

--- Adds a type. Its reader gives the value as it is to be kept, or fails.
function arguments.define(name: string, read: (spec: any, value: any, path: string) -> any)
	types[name] = read
end

local SPEC_KEYS = { type = 1, default = 1, optional = 1, min = 1, max = 1, choices = 1, of = 1, fields = 1, help = 1 }
local short_specs: { [string]: any } = {}

--- A spec as a table.
function arguments.spelt(spec: Spec): any
	if type(spec) == "string" and not short_specs[spec] then
		short_specs[spec] = { type = string.match(spec, "^[^?]*"), optional = string.sub(spec, -1) == "?" or nil }
	end
	return if type(spec) == "string" then short_specs[spec] else spec
end

--- Checks the specs that a game has written, and gives them as tables, under their names in lower case.
function arguments.declare(specs: { [string]: Spec }, path: string): { [string]: any }
	local declared = {}
	for name, given in types.table(nil, specs, path) do
		local own = `{path}.{name}`
		local spec = types.table(nil, arguments.spelt(given), own)
		for key in spec do
			arguments.known(SPEC_KEYS, key, "key", own)
		end
		arguments.known(types, spec.type, "type", own)
		local needed = ({ list = "of", enum = "choices", record = "fields" })[spec.type]
		if needed and not spec[needed] then
			fail(own, `the type {spec.type} needs "{needed}"`)
		elseif spec.default ~= nil then
			arguments.check(spec, spec.default, `{own}.default`)
		end
		declared[word(name)] = spec
	end
	return declared
end

--- A value as its spec has it, or its default.
function arguments.check(given: Spec, value: any, path: string): any
	local spec = arguments.spelt(given)
	if value == nil then
		if spec.default == nil then
			return if spec.optional then nil else fail(path, "this is needed")
		end
		value = spec.default
	end
	return (types[spec.type] or arguments.known(types, spec.type, "type", path))(spec, value, path)
end

--- A table's values under the names of its specs. A key that has no spec is an error.
function arguments.given(specs: { [string]: Spec }, values: any, path: string): { [string]: any }
	local given = {}
	if values ~= nil and (type(values) ~= "table" or getmetatable(values) == Vec3 or #values > 0) then
		expected(path, "a table with keys", if type(values) == "table" then "a list" else values)
	end
	for key, value in values or given do
		local name = if specs[key] then key else string.gsub(word(key), "[ -]", "_")
		if not specs[name] then
			fail(`{path}.{string.sub(tostring(key), 1, 64)}`, arguments.unknown("property", key, arguments.sorted_keys(specs)))
		elseif given[name] ~= nil then
			fail(`{path}.{name}`, "this is given twice, in two spellings")
		end
		given[name] = value
	end
	return given
end

--- The same, checked, and with defaults for the rest.
function arguments.read(specs: { [string]: Spec }, values: any, path: string): { [string]: any }
	local read = arguments.given(specs, values, path)
	for name, spec in specs do
		if read[name] ~= nil or not arguments.spelt(spec).optional or arguments.spelt(spec).default ~= nil then
			read[name] = arguments.check(spec, read[name], `{path}.{name}`)
		end
	end
	return read
end

return arguments
