//! An operator's certificate, from an authority that the test makes, checked as any client checks one.

use std::fs::File;
use std::sync::Arc;

use quinn::crypto::rustls::QuicClientConfig;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustix::process::Signal;
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};
use tungstenite::Message;
use worldd_client::{BlockPos, CertHash};

use super::*;
use crate::support::{block_on, wait_for};

const NAME: &str = "play.example.org";
const CONFIG: &str = "[tls]\ncertificate = 'chain.pem'\nkey = 'key.pem'";

/// Clients trust only its root, so they need the chain.
pub struct Authority {
    root: CertificateDer<'static>,
    intermediate: CertifiedIssuer<'static, KeyPair>,
}

pub struct Issued {
    pub chain: String,
    pub key: String,
    hash: CertHash,
}

impl Authority {
    pub fn new() -> Self {
        let params = |name: &str| {
            let mut params = CertificateParams::default();
            params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            params.distinguished_name.push(DnType::CommonName, name);
            params
        };
        let key = || KeyPair::generate().unwrap();
        let root = CertifiedIssuer::self_signed(params("root"), key()).unwrap();
        let intermediate = CertifiedIssuer::signed_by(params("intermediate"), key(), &root).unwrap();
        Self { root: root.der().clone(), intermediate }
    }

    pub fn issue(&self, last_year: i32) -> Issued {
        let (mut params, key) =
            (CertificateParams::new([NAME.into()]).unwrap(), KeyPair::generate().unwrap());
        params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        let own = params.signed_by(&key, &self.intermediate).unwrap();
        Issued {
            chain: own.pem() + &self.intermediate.pem(),
            key: key.serialize_pem(),
            hash: CertHash::of(own.der()),
        }
    }

    fn client(&self, alpn: &[u8]) -> ClientConfig {
        let mut roots = RootCertStore::empty();
        roots.add(self.root.clone()).unwrap();
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange")]
        let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let mut config = builder
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.alpn_protocols = vec![alpn.into()];
        config
    }

    fn https(&self, daemon: &Daemon) -> StreamOwned<ClientConnection, TcpStream> {
        let tls =
            ClientConnection::new(Arc::new(self.client(b"http/1.1")), NAME.try_into().unwrap()).unwrap();
        let mut stream = StreamOwned::new(tls, dial(daemon, ANN));
        stream.conn.complete_io(&mut stream.sock).unwrap();
        stream
    }

    fn served(&self, daemon: &Daemon) -> CertHash {
        CertHash::of(&self.https(daemon).conn.peer_certificates().unwrap()[0])
    }

    async fn quic(&self, daemon: &Daemon, alpn: &[u8]) -> Connection {
        let config =
            quinn::ClientConfig::new(Arc::new(QuicClientConfig::try_from(self.client(alpn)).unwrap()));
        socket(ANN).connect_with(config, daemon.api.endpoint.quic, NAME).unwrap().await.unwrap()
    }
}

impl Issued {
    pub fn install(&self, folder: &Folder) {
        write(folder, "chain.pem", &self.chain);
        write(folder, "key.pem", &self.key);
    }
}

fn body((status, answer): (u16, String)) -> Value {
    assert_eq!(status, 200, "{answer}");
    serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
}

#[test]
fn one_certificate_serves_https_websocket_webtransport_and_quic_and_the_pin_stays() {
    let (folder, authority) = (Folder::new(), Authority::new());
    let issued = authority.issue(2200);
    issued.install(&folder);
    let daemon = serve(&folder, CONFIG);
    let site = format!("{NAME}:{}", http_address(&daemon).port());
    let host = format!("Host: {site}\r\n");
    let ask = |line, headers: &str, text: &str| {
        exchange(authority.https(&daemon), &(head(line, &format!("{host}{headers}")) + text))
    };

    assert_eq!(ask("GET /v1/worlds/main", "", "").0, 401);
    assert_eq!(body(ask("GET /v1/worlds/main", &bearer(&daemon), ""))["name"], "main");
    let ways = body(ask("GET /connect", "", ""));
    assert_eq!(
        (&ways["websocket"], &ways["certificate_hashes"]),
        (&json!(format!("wss://{site}/play")), &json!([]))
    );

    // The commands go through endpoint.json, and their link leads to the name.
    assert_eq!(daemon.api.endpoint.https, Some(format!("https://{site}")));
    let link = folder.json("link")["url"].as_str().unwrap().to_owned();
    let code = json!({"code": link.strip_prefix(&format!("https://{site}/#login=")).unwrap()}).to_string();
    assert_eq!(ask("POST /login", &format!("Content-Length: {}\r\n", code.len()), &code).0, 200);

    let (mut websocket, _) =
        tungstenite::client(format!("wss://{site}/play"), authority.https(&daemon)).unwrap();
    let mut session = Session::new(daemon.options().binding(CertHash::of(site.as_bytes())), 0);
    session.start();
    while !session.has_view() {
        while let Some((_, frame)) = session.next_frame() {
            websocket.send(Message::Binary(frame)).unwrap();
        }
        if let Message::Binary(bytes) = websocket.read().unwrap() {
            session.receive(Channel::STREAMS[usize::from(bytes[0])], bytes.slice(1..)).unwrap();
        }
    }

    block_on(async {
        let url =
            url::Url::parse(&format!("https://{NAME}:{}/play", daemon.api.endpoint.quic.port())).unwrap();
        let connection = authority.quic(&daemon, web_transport_quinn::ALPN.as_bytes()).await;
        web_transport_quinn::Session::connect(connection, url).await.unwrap();
        let by_hash = crate::transports::open_session(&crate::transports::ways(&daemon), None).await;
        assert!(by_hash.is_some(), "a page from localhost still gets the short-lived certificate");

        let native =
            Player::join(authority.quic(&daemon, ALPN).await, daemon.options().binding(issued.hash)).await;
        native.unwrap().build(&daemon, "glass").await;
        let misbound = Player::join(authority.quic(&daemon, ALPN).await, daemon.options()).await;
        assert_eq!(misbound.err().unwrap().0, CloseCode::Denied);
        daemon.join().await;
    });
}

#[test]
fn renewals_drop_nobody_and_a_bad_file_keeps_the_old_certificate() {
    let (folder, authority) = (Folder::new(), Authority::new());
    let (first, second) = (authority.issue(2200), authority.issue(2201));
    first.install(&folder);
    write(&folder, "edge.toml", &format!("guests.enabled = true\nlimits.request_seconds = 600\n{CONFIG}"));
    let command =
        folder.command("serve --listen 127.0.0.1:0 --http 127.0.0.1:0 --generator flat --config edge.toml");
    let log = folder.0.path().join("log");
    // The support's own setting would hide warnings.
    let mut wrapped = std::process::Command::new("env");
    wrapped.current_dir(&folder.0).arg("WORLDD_LOG=info").arg(command.get_program()).args(command.get_args());
    wrapped.stderr(File::create(&log).unwrap());
    let daemon = folder.spawn(wrapped);
    let is_logged = |part: &str| std::fs::read_to_string(&log).unwrap().contains(part);
    let until = async |is_done: &dyn Fn() -> bool| {
        while !is_done() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };

    block_on(async {
        let (mut pinned, kept_alive) = (daemon.join().await, authority.https(&daemon));
        let options = |issued: &Issued| daemon.options().binding(issued.hash);
        let mut named = Player::join(authority.quic(&daemon, ALPN).await, options(&first)).await.unwrap();
        let expired = authority.issue(2001);
        for (chain, key, cause) in [
            (&second.chain[..second.chain.len() - 99], &*second.key, "cut short"),
            (&second.chain, &first.key, "not the key of the first certificate"),
            (&expired.chain, &expired.key, "expired at 2001"),
        ] {
            write(&folder, "chain.pem", chain);
            write(&folder, "key.pem", key);
            daemon.signal(Signal::HUP);
            until(&|| is_logged(cause)).await;
            assert_eq!(authority.served(&daemon), first.hash, "{cause}");
        }

        let before = authority.quic(&daemon, ALPN).await;
        second.install(&folder);
        until(&|| authority.served(&daemon) == second.hash).await;
        // Each login is bound to what its own handshake showed.
        Player::join(before, options(&first)).await.unwrap();
        Player::join(authority.quic(&daemon, ALPN).await, options(&second)).await.unwrap();

        named.build(&daemon, "glass").await;
        pinned.set_block(BlockPos::new(1, 4, 0), "lamp").await.unwrap();
        assert_eq!(exchange(kept_alive, &head("GET /healthz", "")).0, 200);
        daemon.join().await;
    });
    assert!(!is_logged(second.key.lines().nth(1).unwrap()));
}

#[test]
fn a_certificate_that_cannot_be_used_stops_the_start() {
    let folder = Folder::new();
    write(&folder, "edge.toml", CONFIG);
    let line = "serve --listen 127.0.0.1:0 --http 127.0.0.1:0 --config edge.toml";
    folder.assert_fails(line, 1, "tls.certificate: can't use chain.pem: No such file");
    write(&folder, "edge.toml", "tls.key = 'key.pem'");
    folder.assert_fails(line, 1, "tls.certificate must name");
}

#[test]
fn a_client_without_tls_may_play_but_not_administer_unless_its_proxy_is_declared() {
    let folder = Folder::new();
    let daemon = serve(&folder, "tls.proxies = ['127.0.0.3']");
    let ask = |from, line| {
        exchange(dial(&daemon, from), &head(line, &format!("X-Forwarded-Proto: http\r\n{}", bearer(&daemon))))
    };
    for line in ["GET /v1/worlds/main", "POST /v1/login-links", "POST /login"] {
        assert_answer(ask(ANN, line), 403, "tls.proxies");
        assert_ne!(ask(BOB, line).0, 403);
    }
    assert_eq!(["GET /", "GET /connect", "GET /readyz"].map(|line| ask(ANN, line).0), [200; 3]);

    // A service manager's reload must not end a daemon that has nothing to reload.
    let mut command = folder.command("serve --listen 127.0.0.1:0 --http 127.0.0.1:0");
    drop(daemon);
    command.stdin(std::process::Stdio::null());
    let daemon = folder.spawn(command);
    daemon.signal(Signal::HUP);
    wait_for(|| daemon.api.raw("GET", "/readyz", &[], "").ok());
    daemon.signal(Signal::TERM);
    assert_eq!(daemon.exit_status(), Some(0));
}
