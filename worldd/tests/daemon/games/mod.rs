//! Games in Luau, in the real program.

mod chat;
mod folders;
mod forks;
mod reloading;
mod rooms;
mod snapshots;
mod values;

use serde_json::Value;
use worldd_client::{ChatLine, Client, CloseCode, Error, Event, Identity, Options};

use crate::support::{Api, Daemon, Folder};

const HEAD: &str = "format = 1\nname = 'Test'\n";
const FLAT: &str = "[world]\ngenerator = 'flat'\n";

impl Folder {
    /// Writes a file of the game in the folder `game`.
    fn put(&self, path: &str, content: &str) {
        let file = self.0.path().join("game").join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        // In one step, as `worldd dev` may be looking.
        std::fs::write(self.0.path().join("saving"), content).unwrap();
        std::fs::rename(self.0.path().join("saving"), file).unwrap();
    }

    /// A game on flat ground, with more of a manifest.
    fn with_game(manifest: &str, script: &str) -> Self {
        let folder = Self::new();
        folder.put("game.toml", &format!("{HEAD}{FLAT}{manifest}"));
        folder.put("scripts/main.luau", script);
        folder
    }
}

impl Api {
    /// Calls a route under `/v1/`.
    fn v1(&self, method: &str, route: &str, headers: &[(&str, &str)], body: &str) -> (u16, Value) {
        let bearer = format!("Bearer {}", self.endpoint.admin_token);
        let headers = [headers, &[("Authorization", &bearer)]].concat();
        let (status, text) = self.raw(method, &format!("/v1/{route}"), &headers, body).unwrap();
        (status, serde_json::from_str(&text).unwrap())
    }

    #[track_caller]
    fn ok(&self, method: &str, route: &str, body: &str) -> Value {
        let (status, answer) = self.v1(method, route, &[], body);
        assert_eq!(status, 200, "{route}: {answer}");
        answer
    }

    fn rooms(&self) -> Vec<Value> {
        self.ok("GET", "rooms", "")["rooms"].as_array().unwrap().clone()
    }

    fn stored(&self, key: &str) -> Option<Value> {
        let (status, value) = self.v1("GET", &format!("storage/project/{key}"), &[], "");
        (status == 200).then_some(value)
    }
}

impl Daemon {
    /// The same name is the same player.
    fn named(&self, name: &str) -> Options {
        let secret = std::array::from_fn(|index| name.as_bytes().get(index).copied().unwrap_or(0));
        self.options().view_radius(1).name(name).identity(Identity::from_secret(secret))
    }

    fn operator(&self, name: &str) -> Options {
        self.named(name).admin_token(&self.api.endpoint.admin_token)
    }
}

async fn join(options: Options) -> Client {
    let mut client = Client::connect(options).await.unwrap();
    client.wait_for_view().await.unwrap();
    client
}

async fn next_line(client: &mut Client) -> ChatLine {
    loop {
        if let Event::Chat(line) = client.next_event().await.unwrap() {
            return *line;
        }
    }
}

/// Says something, and returns the text of the next line.
async fn ask(client: &mut Client, text: &str) -> String {
    client.say(text).unwrap();
    next_line(client).await.text()
}

/// Runs a client until its connection is closed.
async fn ending(client: &mut Client) -> (CloseCode, String) {
    match client.run_until(|_| false).await {
        Err(Error::Closed { code, reason, .. }) => (code, reason),
        other => panic!("{other:?}"),
    }
}

fn refusal(connected: Result<Client, Error>) -> CloseCode {
    match connected {
        Err(Error::Closed { code, .. }) => code,
        other => panic!("{:?}", other.map(|client| client.room().to_owned())),
    }
}
