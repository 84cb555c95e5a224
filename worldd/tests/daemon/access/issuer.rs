//! The tokens of an outside issuer.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use base64::prelude::*;
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};

use super::{names, refusal, serve_with, status};
use crate::people::join;
use crate::support::{Folder, block_on, wait_for};

const CONFIG: &str = "guests.enabled = false\n[tokens]\nissuer = 'https://id.example'\naudience = 'play'\nrole_claim = 'groups'\n";

struct Key {
    private: EncodingKey,
    public: Value,
}

impl Key {
    fn new(id: &str) -> Self {
        let pair = Ed25519KeyPair::generate_pkcs8(&ring::rand::SystemRandom::new()).unwrap();
        let x =
            BASE64_URL_SAFE_NO_PAD.encode(Ed25519KeyPair::from_pkcs8(pair.as_ref()).unwrap().public_key());
        Self {
            private: EncodingKey::from_ed_der(pair.as_ref()),
            public: json!({"kty": "OKP", "crv": "Ed25519", "kid": id, "x": x}),
        }
    }

    /// `changes` go over a good token's claims, and a null takes one away.
    fn sign(&self, changes: Value) -> String {
        let header =
            Header { kid: self.public["kid"].as_str().map(Into::into), ..Header::new(Algorithm::EdDSA) };
        jsonwebtoken::encode(&header, &claims(changes), &self.private).unwrap()
    }
}

fn claims(changes: Value) -> Value {
    let mut claims = json!({
        "iss": "https://id.example", "aud": ["mail", "play"], "sub": "u-17", "exp": get_current_timestamp() + 600,
        "preferred_username": "Ann",
    });
    let fields = claims.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    claims
}

#[test]
fn issuer_audience_times_key_and_algorithm_are_all_checked() {
    let (folder, key) = (Folder::new(), Key::new("one"));
    let set = json!({"keys": [{"kty": "oct", "k": "c2VjcmV0"}, {"kty": "novel"}, key.public]});
    std::fs::write(folder.0.path().join("keys.json"), format!("\u{feff}{set:#}").replace('\n', "\r\n"))
        .unwrap();
    let daemon = serve_with(&folder, &format!("{CONFIG}key_set = 'keys.json'"));
    let (now, good) = (get_current_timestamp(), claims(json!({})));
    let shared = |secret: &[u8]| {
        jsonwebtoken::encode(&Header::default(), &good, &EncodingKey::from_secret(secret)).unwrap()
    };
    let part = |value: &Value| BASE64_URL_SAFE_NO_PAD.encode(value.to_string());
    block_on(async {
        for (token, cause) in [
            (key.sign(json!({"iss": "https://other.example"})), "another issuer"),
            (key.sign(json!({"aud": "mail"})), "another audience"),
            (key.sign(json!({"aud": null})), "lacks the claim aud"),
            (key.sign(json!({"exp": now - 100})), "expired"),
            (key.sign(json!({"exp": null})), "lacks the claim exp"),
            (key.sign(json!({"nbf": now + 300})), "not good yet"),
            (key.sign(json!({"sub": ""})), "no subject"),
            (Key::new("one").sign(json!({})), "token is wrong"),
            (Key::new("two").sign(json!({})), "has not published"),
            (shared(b"secret"), "token is wrong"),
            (format!("{}.{}.", part(&json!({"alg": "none"})), part(&good)), "token is wrong"),
            (format!("{}.{}.AA", part(&json!({"alg": "PS512"})), part(&good)), "signed with PS512"),
        ] {
            let reason = refusal(daemon.options().token(token)).await;
            assert!(reason.contains(cause), "{cause}: {reason}");
        }
        let ann = join(daemon.named("eve").token(key.sign(json!({})))).await;
        assert_eq!((names(&daemon.api), ann.is_operator()), (vec!["Ann".into()], false));
        let staff = key.sign(json!({"groups": ["operator", "moderator"]}));
        assert_eq!(["GET bans", "GET audit"].map(|line| status(&daemon.api, &staff, line, "")), [200, 403]);
        let chief = key.sign(json!({"sub": "u-1", "preferred_username": "Chief", "groups": "admin"}));
        let chief = join(daemon.options().token(&chief)).await;
        let id = chief.player_id();
        chief.close().await;
        wait_for(|| (names(&daemon.api).len() == 1).then_some(()));
        assert_eq!(
            status(&daemon.api, &staff, &format!("PUT players/{id}/mute"), ""),
            403,
            "away, an admin keeps their rank"
        );
        folder.json("role ann visitor");
        assert_eq!(status(&daemon.api, &staff, "GET bans", ""), 403, "the roster has the last word");
    });
}

#[test]
fn a_key_set_on_the_web_is_read_again_for_a_new_key() {
    let ([old, new], listener) = (["old", "new"].map(Key::new), TcpListener::bind("127.0.0.1:0").unwrap());
    let (url, published) =
        (format!("http://{}/keys", listener.local_addr().unwrap()), Arc::new(Mutex::new(old.public.clone())));
    let served = published.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let body = json!({"keys": [*served.lock().unwrap()]}).to_string();
            _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            );
        }
    });
    let folder = Folder::new();
    let daemon = serve_with(&folder, &format!("{CONFIG}key_set = '{url}'"));
    let works = |key: &Key| status(&daemon.api, &key.sign(json!({"groups": "admin"})), "GET bans", "") == 200;
    assert!(works(&old));
    *published.lock().unwrap() = new.public.clone();
    wait_for(|| works(&new).then_some(()));
    assert!(!works(&old));
    drop(daemon);

    for (line, cause) in [
        ("key_set = 'http://id.example/keys'", "https://"),
        ("key_set = 'absent.json'", "absent.json"),
        ("", "go together"),
    ] {
        std::fs::write(folder.0.path().join("worldd.toml"), format!("{CONFIG}{line}")).unwrap();
        folder.assert_fails("serve --listen 127.0.0.1:0 --http 127.0.0.1:0 --config worldd.toml", 1, cause);
    }
}
