//! What an operator sees of a daemon: metrics, timings, the log, profiles, its status and the dashboard's files.

mod commands;
mod log;
mod metrics;
mod page;

use serde_json::Value;

use crate::support::{Api, Folder};

/// The tests name these lines.
const MAIN: &str = r#"local crowd = require("./crowd")
game.on("tick", function() end)
game.on("start", function()
	task.spawn(crowd.wander)
	task.spawn(function() error("a fault at the start") end)
end)
chat.command("shout", {}, function(player)
	error(`{player:name()} shouts`)
end)
"#;

const CROWD: &str = r#"local function wander()
	while true do
		local sum = 0
		for step = 1, 100000 do
			sum += step
		end
		task.wait()
	end
end
return { wander = wander }
"#;

/// Has a game in the folder `game`, whose time goes to a task of `scripts/crowd.luau`.
pub fn scripted() -> Folder {
    let folder = Folder::new();
    let game = folder.0.path().join("game");
    std::fs::create_dir_all(game.join("scripts")).unwrap();
    let manifest = "format = 1\nname = 'Test'\n[world]\ngenerator = 'flat'\n";
    for (path, text) in [("game.toml", manifest), ("scripts/main.luau", MAIN), ("scripts/crowd.luau", CROWD)]
    {
        std::fs::write(game.join(path), text).unwrap();
    }
    folder
}

/// The status and the answer of a route under `/v1/`.
fn get(api: &Api, route: &str) -> (u16, Value) {
    let bearer = format!("Bearer {}", api.endpoint.admin_token);
    let (status, text) = api.raw("GET", &format!("/v1/{route}"), &[("Authorization", &bearer)], "").unwrap();
    (status, serde_json::from_str(&text).unwrap())
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}
