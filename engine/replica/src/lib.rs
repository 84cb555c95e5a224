//! What each client is owed of a room's nodes.
