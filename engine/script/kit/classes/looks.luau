-- The arguments by which several classes are given a look.

local looks = {}

--- Adds `model`, `scale` and `color` to some arguments.
function looks.args(args: { [string]: any }, color: string): { [string]: any }
	args.model = { type = "asset", optional = true, help = "Without one it is a plain shape." }
	args.scale = { type = "number", default = 1, min = 0.01, max = 100 }
	args.color = { type = "color", default = color, help = "Of the plain shape." }
	return args
end

--- Adds the model or else a mesh to some traits. `base` is where the model stands.
function looks.traits(traits: { [string]: any }, args: any, mesh: { [string]: any }, base: Vec3?): { [string]: any }
	if args.model then
		traits["kit:model"] = { asset = args.model, scale = args.scale, offset = base }
	else
		mesh.color = args.color
		traits["kit:mesh"] = mesh
	end
	return traits
end

function looks.size(x: number, y: number, z: number): any
	return { type = "vec3", default = { x, y, z }, min = 0.01, max = 1024 }
end

return looks
