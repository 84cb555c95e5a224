//! Prints each state that a game folder declares, as a line of JSON, or what is wrong with the folder.
//!
//!     cargo run -p worldd-game --example describe examples/lanterns

use std::process::ExitCode;

use worldd_blocks::Registry;

fn main() -> ExitCode {
    let dir = std::env::args_os().nth(1).unwrap_or_else(|| ".".into());
    let mut registry = Registry::builtin();
    let built_in = registry.states().len();
    if let Err(error) = worldd_game::load(dir.as_ref(), &mut registry) {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    for key in &registry.states()[built_in..] {
        println!("{}", serde_json::json!({ "key": key.as_str(), "state": registry.describe(key) }));
    }
    ExitCode::SUCCESS
}
