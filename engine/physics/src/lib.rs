//! Rigid bodies, joints, structures and spatial queries.
