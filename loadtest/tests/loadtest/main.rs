//! Runs the `worldd-loadtest` program against the real daemon, which `cargo build -p worldd` must have built.

mod checker;
mod files;
mod harness;
mod judging;
mod lifetime;
mod relay;
mod scenarios;
mod shards;
mod targets;
mod usage;
mod walking;
