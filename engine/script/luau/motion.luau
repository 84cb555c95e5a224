--# Physics

--- As in the trait `body`: `{ type = "box", size = vec3(1, 1, 1) }`, `{ type = "sphere", radius = 1 }` and so on.
type Shape = { type: string, [string]: any }

--- What a cast may find. `seen_by` puts characters where that player saw them, and `selects` meets flowers too.
type CastOptions = { except: { Node }?, groups: number?, sensors: boolean?, selects: boolean?, seen_by: Node? }

--- `node` is a body, a character or a structure, and `cell` a block of that structure or of the world.
type Hit = { node: Node?, cell: Vec3?, point: Vec3, normal: Vec3, distance: number }

local physics = {}
G.physics = physics

--- The first thing that a ray meets. It fails if a chunk before that has not loaded.
physics.ray = native.ray :: (origin: Vec3, direction: Vec3, reach: number, options: CastOptions?) -> Hit?
--- All that it meets, nearest first.
physics.ray_all = native.ray_all :: (origin: Vec3, direction: Vec3, reach: number, options: CastOptions?) -> { Hit }
--- The first thing that a moving shape meets.
physics.cast = native.cast :: (shape: Shape, from: Vec3, motion: Vec3, options: CastOptions?) -> Hit?
--- What a shape overlaps.
physics.overlaps = native.overlaps :: (shape: Shape, at: Vec3, options: CastOptions?) -> { { node: Node?, cell: Vec3? } }
--- Sets the gravity of bodies.
physics.set_gravity = native.set_gravity :: (gravity: Vec3) -> ()

--- Pushes a body for this tick, in newtons, at a point or at its centre of mass.
Node.apply_force = native.apply_force :: (self: Node, force: Vec3, at: Vec3?) -> ()
--- Strikes a body, in newton-seconds, likewise.
Node.apply_impulse = native.apply_impulse :: (self: Node, impulse: Vec3, at: Vec3?) -> ()
---
Node.apply_torque = native.apply_torque :: (self: Node, torque: Vec3) -> ()
---
Node.apply_angular_impulse = native.apply_angular_impulse :: (self: Node, impulse: Vec3) -> ()
--- How a body or a walker moves, and how it spins. Both are zero for any other node.
Node.velocity = native.velocity :: (self: Node) -> (Vec3, Vec3)
--- Of a dynamic body, in kilograms.
Node.mass = native.mass :: (self: Node) -> number?
---
Node.is_sleeping = native.is_sleeping :: (self: Node) -> boolean
--- Why its body or its joint is left out of the simulation, if it is.
Node.fault = native.fault :: (self: Node) -> string?

--# Walking and paths

--- `right` and `forward` run from -1 to 1.
type WalkCommand = {
	right: number?,
	forward: number?,
	yaw: number?,
	pitch: number?,
	jump: boolean?,
	sprint: boolean?,
	crouch: boolean?,
	fly: boolean?,
}

--- `cell` and `block` are what it stands on, and `carrier` the body or the structure that has them.
type WalkState = {
	on_ground: boolean,
	crouching: boolean,
	swimming: boolean,
	climbing: boolean,
	flying: boolean,
	eye: Vec3,
	cell: Vec3?,
	block: string?,
	carrier: Node?,
}

--- As [navigation](navigation.md) describes them. `walker` is the node whose size `paths.find` searches for.
type PathOptions = {
	within: number?,
	budget: number?,
	max_drop: number?,
	slack: number?,
	ladders: boolean?,
	swim: boolean?,
	sprint: boolean?,
	gaps: boolean?,
	walker: Node?,
}

---
type Progress = "planning" | "walking" | "at_link" | "arrived" | "stuck" | "unreachable"

---
type Path = {
	outcome: "complete" | "out_of_budget" | "no_way" | "no_start",
	waypoints: { { position: Vec3, by: string } },
	length: number,
	cost: number,
}

--- Has a mob, which is a node with the trait `walker`, run a command until it is given another or a goal.
Node.walk = native.walk :: (self: Node, command: WalkCommand) -> ()
--- Has a mob find its way to a goal, and again when blocks change.
Node.navigate = native.navigate :: (self: Node, goal: Vec3, options: PathOptions?) -> ()
--- How it is getting on. At a link that carries, also where to put it.
Node.progress = native.progress :: (self: Node) -> (Progress?, Vec3?)

local function arrives(node: Node): boolean
	while true do
		sleep(1)
		local progress = native.exists(node) and native.progress(node)
		if progress ~= "planning" and progress ~= "walking" and progress ~= "at_link" then
			return progress == "arrived"
		end
	end
end

--- As `navigate`, but waits until it has arrived, which gives `true`, or has given up or gone.
function Node.go_to(self: Node, goal: Vec3, options: PathOptions?): boolean
	waiter()
	native.navigate(self, goal, options)
	return arrives(self)
end

--- Of a player or a mob, as of its last step.
Node.walk_state = native.walk_state :: (self: Node) -> WalkState?
--- The last command that it ran.
Node.last_command = native.last_command :: (self: Node) -> WalkCommand?
--- Adds to a walker's velocity.
Node.knock_back = native.knock_back :: (self: Node, velocity: Vec3) -> ()

local paths = {}
G.paths = paths

--- Searches at once, at about 130 steps of the budget for each expansion.
paths.find = native.find_path :: (from: Vec3, goal: Vec3, options: PathOptions?) -> Path
--- Makes walking on or in a block cost so many times the usual.
paths.set_block_cost = native.set_block_cost :: (block: string, cost: number) -> ()
--- Adds a costly box, or with no cost a blocked one, and returns its id.
paths.add_area = native.add_area :: (min: Vec3, max: Vec3, cost: number?) -> number
--- Adds a way that searches take on trust, and returns its id. `by` is `walk`, `jump` or `carry`.
paths.add_link = native.add_link :: (from: Vec3, to: Vec3, options: { by: string?, cost: number?, both_ways: boolean? }?) -> number
--- Takes an area or a link away.
paths.remove = native.remove_mark :: (id: number) -> ()
