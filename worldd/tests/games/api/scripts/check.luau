-- Assertions, for the game and for its tests.

local check = {}

local function show(value: any): string
	if type(value) ~= "table" or getmetatable(value) then
		return if type(value) == "string" then `"{value}"` else tostring(value)
	end
	local parts = {}
	for key, item in value do
		table.insert(parts, if #value > 0 then show(item) else `{key} = {show(item)}`)
	end
	return `\{{table.concat(parts, ", ")}}`
end

local function same(a: any, b: any, tolerance: number): boolean
	if type(a) == "number" and type(b) == "number" then
		return math.abs(a - b) <= tolerance
	elseif type(a) ~= "table" or type(b) ~= "table" then
		return a == b
	end
	for key, value in a do
		if not same(value, b[key], tolerance) then
			return false
		end
	end
	for key in b do
		if a[key] == nil then
			return false
		end
	end
	return true
end

-- Tables are compared by what they hold, and numbers exactly unless there is a tolerance.
function check.equal(found: any, wanted: any, tolerance: number?)
	if not same(found, wanted, tolerance or 0) then
		error(`expected {show(wanted)}, not {show(found)}`, 2)
	end
end

-- A call must raise a string that holds a text.
function check.fails(text: string, call: any, ...: any)
	local ok, cause = pcall(call, ...)
	if ok or type(cause) ~= "string" or not string.find(cause, text, 1, true) then
		error(`expected an error with "{text}", not {if ok then "success" else show(cause)}`, 2)
	end
end

-- A call must raise a `Failure` with a code.
function check.refused(code: string, call: any, ...: any)
	local ok, cause = pcall(call, ...)
	if ok or type(cause) ~= "table" or cause.code ~= code or tostring(cause) ~= `{code}: {cause.message}` then
		error(`expected the failure {code}, not {if ok then "success" else show(cause)}`, 2)
	end
end

return check
