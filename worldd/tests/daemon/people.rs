//! Players with names, and calls to any route.

use serde_json::Value;
use worldd_client::{ChatLine, Client, CloseCode, Error, Event, Identity, Options};

use crate::support::{Api, Daemon};

impl Api {
    /// Calls a route under `/v1/`.
    pub fn v1(&self, method: &str, route: &str, headers: &[(&str, &str)], body: &str) -> (u16, Value) {
        let bearer = format!("Bearer {}", self.endpoint.admin_token);
        let headers = [headers, &[("Authorization", &bearer)]].concat();
        let (status, text) = self.raw(method, &format!("/v1/{route}"), &headers, body).unwrap();
        (status, serde_json::from_str(&text).unwrap())
    }

    #[track_caller]
    pub fn ok(&self, method: &str, route: &str, body: &str) -> Value {
        let (status, answer) = self.v1(method, route, &[], body);
        assert_eq!(status, 200, "{route}: {answer}");
        answer
    }
}

impl Daemon {
    /// The same name is the same player.
    pub fn named(&self, name: &str) -> Options {
        let secret = std::array::from_fn(|index| name.as_bytes().get(index).copied().unwrap_or(0));
        self.options().view_radius(1).name(name).identity(Identity::from_secret(secret))
    }

    pub fn operator(&self, name: &str) -> Options {
        self.named(name).admin_token(&self.api.endpoint.admin_token)
    }
}

pub async fn join(options: Options) -> Client {
    let mut client = Client::connect(options).await.unwrap();
    client.wait_for_view().await.unwrap();
    client
}

pub async fn next_line(client: &mut Client) -> ChatLine {
    loop {
        if let Event::Chat(line) = client.next_event().await.unwrap() {
            return *line;
        }
    }
}

/// Says something, and returns the text of the next line.
pub async fn ask(client: &mut Client, text: &str) -> String {
    client.say(text).unwrap();
    next_line(client).await.text()
}

/// Runs a client until its connection is closed.
pub async fn ending(client: &mut Client) -> (CloseCode, String) {
    match client.run_until(|_| false).await {
        Err(Error::Closed { code, reason, .. }) => (code, reason),
        other => panic!("{other:?}"),
    }
}

pub fn refusal(connected: Result<Client, Error>) -> CloseCode {
    match connected {
        Err(Error::Closed { code, .. }) => code,
        other => panic!("{:?}", other.map(|client| client.room().to_owned())),
    }
}
