//! A room's nodes: the tree, traits, queries and timers.
