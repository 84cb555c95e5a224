//! Runs the `worldd-loadtest` program against the real daemon, which `cargo build -p worldd` must have built.

mod checker;
mod harness;
mod lifetime;
mod scenarios;
mod targets;
mod usage;
mod walking;
