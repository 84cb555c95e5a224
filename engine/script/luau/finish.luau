-- The end of a room's prelude.

native.set_node_type(table.freeze({
	__index = table.freeze(Node),
	__metatable = "a node",
	__tostring = function(node: Node): string
		return `node {native.id(node)}`
	end,
}))
publish()

return entry
