--# Nodes

--- A node's lasting id. It can be compared and be a key. Once its node is gone, each method but `exists` and `id` fails.
type Node = {}

--- Who sees a node: all, none, some players, or a team.
type Visibility = "everyone" | "nobody" | { Node } | { team: number }

--- `at` and `rotation` are in the frame of `parent`. `traits` has the fields of each trait; those left out take their defaults.
type Spawn = {
	at: Vec3?,
	rotation: Quat?,
	name: string?,
	tags: { string }?,
	parent: Node?,
	traits: { [string]: any }?,
	blocks: { { min: Vec3, max: Vec3, block: string } }?,
	visibility: Visibility?,
	always_relevant: boolean?,
	persistent: boolean?,
	owner: Node?,
	team: number?,
}

local nodes, Node = {}, {}
G.nodes = nodes

--- Makes a node, whole or not at all. It goes again if the calling hook fails before it ends or waits.
function nodes.spawn(spawn: Spawn): Node
	has_spawned = true
	return native.spawn(spawn)
end

--- The oldest node with a name, of those that have loaded.
nodes.find = native.find :: (name: string) -> Node?
--- The nodes with a tag, oldest first.
nodes.tagged = native.tagged :: (tag: string) -> { Node }
--- The nodes in a box, oldest first.
nodes.within = native.within :: (min: Vec3, max: Vec3) -> { Node }
--- The node of an id, if it is here.
nodes.by_id = native.by_id :: (id: number) -> Node?

--- A number that no other node of the world ever has.
Node.id = native.id :: (self: Node) -> number
--- Whether it is here, and neither destroyed nor being unloaded.
Node.exists = native.exists :: (self: Node) -> boolean

--- Removes it and its descendants. Only `stop` and `exit` hooks can still read them.
function Node.destroy(self: Node)
	has_removed = true
	native.destroy(self)
end

--- Copies it and its descendants to a new root.
function Node.duplicate(self: Node, at: Vec3): Node
	has_spawned = true
	return native.duplicate(self, at)
end

--- Its name, or the one that a player logged in under. It need not be unique.
Node.name = native.name :: (self: Node) -> string
---
Node.set_name = native.set_name :: (self: Node, name: string) -> ()
--- Sorted.
Node.tags = native.tags :: (self: Node) -> { string }
---
Node.has_tag = native.has_tag :: (self: Node, tag: string) -> boolean
---
Node.add_tag = native.add_tag :: (self: Node, tag: string) -> ()
---
Node.remove_tag = native.remove_tag :: (self: Node, tag: string) -> ()
---
Node.parent = native.parent :: (self: Node) -> Node?
---
Node.children = native.children :: (self: Node) -> { Node }
--- The top of its tree.
Node.root = native.root :: (self: Node) -> Node
--- Makes it a child. It stays where it is in the world.
Node.attach = native.attach :: (self: Node, parent: Node) -> ()
--- Makes it a root, likewise.
Node.detach = native.detach :: (self: Node) -> ()

local position, set_position = native.position, native.set_position

--- Where it is in the world. That of a walker is its feet.
function Node.position(self: Node): Vec3
	local x, y, z = position(self)
	return new(x, y, z)
end

--- Moves it, and clients glide there.
function Node.set_position(self: Node, to: Vec3)
	local x, y, z = xyz(to)
	set_position(self, x, y, z)
end

--- Moves it so that clients show a jump. Yaw 0 looks north.
Node.teleport = native.teleport :: (self: Node, to: Vec3, yaw: number?, pitch: number?) -> ()
---
Node.rotation = native.rotation :: (self: Node) -> Quat
---
Node.set_rotation = native.set_rotation :: (self: Node, rotation: Quat) -> ()
--- Its yaw and its pitch, in radians.
Node.facing = native.facing :: (self: Node) -> (number, number)
--- The direction in which it looks.
Node.look = native.look :: (self: Node) -> Vec3
--- Where it is in its parent's frame.
Node.local_transform = native.local_transform :: (self: Node) -> (Vec3, Quat)
---
Node.set_local_transform = native.set_local_transform :: (self: Node, at: Vec3, rotation: Quat?) -> ()
---
Node.is_persistent = native.is_persistent :: (self: Node) -> boolean
--- Has a root saved with the world, with its tree.
Node.set_persistent = native.set_persistent :: (self: Node, persistent: boolean) -> ()
--- The id of the player who owns it.
Node.owner = native.owner :: (self: Node) -> string?
---
Node.set_owner = native.set_owner :: (self: Node, player: Node?) -> ()
---
Node.team = native.team :: (self: Node) -> number?
---
Node.set_team = native.set_team :: (self: Node, team: number?) -> ()
---
Node.set_visibility = native.set_visibility :: (self: Node, visibility: Visibility) -> ()
--- Sends it to those who may see it, however far away they are.
Node.set_always_relevant = native.set_always_relevant :: (self: Node, always: boolean) -> ()

--# Traits

local field, set_field = native.field, native.set_field

---
function Node.has(self: Node, trait: string): boolean
	return native.has(self, (traits[trait] or known(traits, trait, "trait")).index)
end

--- A copy of one field, or with none named of all. It is `nil` if the node lacks the trait.
function Node.get(self: Node, trait: string, name: string?): any
	local schema = traits[trait] or known(traits, trait, "trait")
	if name == nil then
		return native.fields(self, schema.index)
	end
	return field(self, schema.index, schema.fields[name] or known(schema.fields, name, `field of {trait}`))
end

--- Writes one field, or all of a table of them or none. A node that lacks the trait gets it.
function Node.set(self: Node, trait: string, name: (string | { [string]: any })?, value: any?)
	local schema = traits[trait] or known(traits, trait, "trait")
	if type(name) == "string" then
		set_field(self, schema.index, schema.fields[name] or known(schema.fields, name, `field of {trait}`), value)
	else
		native.set_fields(self, schema.index, name)
	end
end

--- Writes fields of several nodes in one step: all of them or none, even if the tick's budget runs out.
nodes.set_all = native.set_all :: (writes: { { node: Node, trait: string, fields: { [string]: any } } }) -> ()

--- Takes a trait off.
function Node.remove(self: Node, trait: string)
	has_removed = true
	native.remove(self, known(traits, trait, "trait").index)
end

--# Structures

--- The block in one of a structure's own cells.
function Node.block(self: Node, at: Vec3): string
	return blocks.key(native.own_block(self, at))
end

--- Fills a box of a node's own cells, which makes it a structure.
function Node.fill(self: Node, min: Vec3, max: Vec3, block: string)
	native.fill_own(self, min, max, blocks.id(block))
end

--- Puts a structure's blocks into the world and destroys it. Returns the box that they fill.
function Node.stamp(self: Node): (Vec3, Vec3)
	has_removed = true
	return native.stamp(self)
end

--# Timers

local timers = {}
G.timers = timers

--- Sets a timer, in place of any of the same name and node. It outlasts reloads, and a node's are saved with it.
timers.after = native.after :: (seconds: number, name: string, node: Node?) -> ()
--- The same, again and again.
timers.every = native.every :: (seconds: number, name: string, node: Node?) -> ()
---
timers.cancel = native.cancel :: (name: string, node: Node?) -> ()
--- The seconds until it is due, if it is set.
timers.left = native.time_left :: (name: string, node: Node?) -> number?
