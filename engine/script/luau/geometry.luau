--# Vectors and rotations

--- A point or a direction, in doubles. It has `+`, `-`, `*`, `/` and `==`. Treat it as a value that never changes.
type Vec3 = { x: number, y: number, z: number }

--- A rotation. `a * b` turns by `b` and then by `a`, and `rotation * point` turns a point.
type Quat = { x: number, y: number, z: number, w: number }

local Vec3, Quat = {}, {}
Vec3.__index, Quat.__index = Vec3, Quat

local function new(x: number, y: number, z: number): Vec3
	return setmetatable({ x = x, y = y, z = z }, Vec3)
end

local function xyz(point: Vec3): (number, number, number)
	if type(point) ~= "table" then
		refuse(`expected a vec3, not {typeof(point)}`)
	end
	return point.x, point.y, point.z
end

--- Y is up, north is -Z and east is +X.
function G.vec3(x: number, y: number, z: number): Vec3
	if type(x) ~= "number" or type(y) ~= "number" or type(z) ~= "number" then
		refuse("a vec3 takes three numbers")
	end
	return new(x, y, z)
end

---
function Vec3.__add(a: Vec3, b: Vec3): Vec3
	return new(a.x + b.x, a.y + b.y, a.z + b.z)
end

---
function Vec3.__sub(a: Vec3, b: Vec3): Vec3
	return new(a.x - b.x, a.y - b.y, a.z - b.z)
end

---
function Vec3.__mul(a: Vec3, b: number): Vec3
	if type(a) == "number" then
		a, b = b, a
	end
	return new(a.x * b, a.y * b, a.z * b)
end

---
function Vec3.__div(a: Vec3, b: number): Vec3
	return new(a.x / b, a.y / b, a.z / b)
end

---
function Vec3.__unm(a: Vec3): Vec3
	return new(-a.x, -a.y, -a.z)
end

function Vec3.__eq(a: Vec3, b: Vec3): boolean
	return a.x == b.x and a.y == b.y and a.z == b.z
end

function Vec3.__tostring(a: Vec3): string
	return `{a.x},{a.y},{a.z}`
end

--- How long it is.
function Vec3.length(a: Vec3): number
	return math.sqrt(a.x * a.x + a.y * a.y + a.z * a.z)
end

--- How far it is from another point.
function Vec3.distance(a: Vec3, b: Vec3): number
	local x, y, z = a.x - b.x, a.y - b.y, a.z - b.z
	return math.sqrt(x * x + y * y + z * z)
end

--- The same direction with the length 1, or zero if it has none.
function Vec3.unit(a: Vec3): Vec3
	local length = Vec3.length(a)
	return if length > 0 then a / length else new(0, 0, 0)
end

--- The dot product.
function Vec3.dot(a: Vec3, b: Vec3): number
	return a.x * b.x + a.y * b.y + a.z * b.z
end

--- The cross product.
function Vec3.cross(a: Vec3, b: Vec3): Vec3
	return new(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
end

--- The cell that holds the point.
function Vec3.floor(a: Vec3): Vec3
	return new(math.floor(a.x), math.floor(a.y), math.floor(a.z))
end

--- A share of the way to another point.
function Vec3.lerp(a: Vec3, b: Vec3, share: number): Vec3
	return a + (b - a) * share
end

--- A turn about an axis, anticlockwise as seen from its tip.
function G.quat(axis: Vec3, radians: number): Quat
	if type(axis) ~= "table" or type(radians) ~= "number" or not (Vec3.length(axis) > 0) then
		refuse("a quat takes an axis that is not zero, and an angle")
	end
	local half = Vec3.unit(axis) * math.sin(radians / 2)
	return setmetatable({ x = half.x, y = half.y, z = half.z, w = math.cos(radians / 2) }, Quat)
end

---
function Quat.__mul(a: Quat, b: any): any
	local axis = new(a.x, a.y, a.z)
	if b.w == nil then
		local twice = Vec3.cross(axis, b) * 2
		return b + twice * a.w + Vec3.cross(axis, twice)
	end
	local part = new(b.x, b.y, b.z) * a.w + axis * b.w + Vec3.cross(axis, b)
	return setmetatable({ x = part.x, y = part.y, z = part.z, w = a.w * b.w - Vec3.dot(axis, b) }, Quat)
end

native.set_types(table.freeze(Vec3), table.freeze(Quat))

--# Noise and JSON

--- A field of smooth numbers from about -1 to 1, the same wherever it is read.
type Noise = {}

local Noise = {}
Noise.__index = Noise

--- `scale` is the size of the widest bumps in blocks, by default 64. Each of up to 8 `octaves` adds finer ones.
function G.noise(options: { seed: number?, scale: number?, octaves: number? }): Noise
	expect_options(options, { seed = true, scale = true, octaves = true }, "a noise")
	local field = setmetatable({ options.seed or 0, options.scale or 64, options.octaves or 1 }, Noise)
	-- Shuffling the table of a seed.
	native.charge(200)
	-- A bad option fails here, and not where the field is read.
	field:flat(0, 0)
	return field
end

--- Its flat field at a place.
function Noise.flat(self: Noise, x: number, z: number): number
	return native.noise(self[1], self[2], self[3], x, nil, z)
end

--- Its solid field at a place.
function Noise.solid(self: Noise, x: number, y: number, z: number): number
	expect(y, "number", "y")
	return native.noise(self[1], self[2], self[3], x, y, z)
end

--- The flat field for 16 by 16 columns from a corner, as `f32` at the byte `4 * (x + 16 * z)`.
function Noise.plane(self: Noise, corner: Vec3): buffer
	return native.noise_cells(self[1], self[2], self[3], false, xyz(corner))
end

--- The solid field for 16³ cells from a corner, as `f32` at the byte `4 * (x + 16 * z + 256 * y)`.
function Noise.cube(self: Noise, corner: Vec3): buffer
	return native.noise_cells(self[1], self[2], self[3], true, xyz(corner))
end

table.freeze(Noise)

--- Tables are lists, or have strings as keys. An empty one is `{}`.
json.encode = native.encode :: (value: any) -> string

--- `null` becomes `nil`.
json.decode = native.decode :: (text: string) -> any
