//! The relay: under the tester's players, and as a library.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use worldd_client::{Client, Options};
use worldd_loadtest::Daemon;
use worldd_loadtest::relay::{Link, Relay};

use crate::harness::{run, tester, write};

fn poor_link() -> Link {
    Link { round_trip: Duration::from_millis(20), loss: 0.1, bandwidth_mbit: Some(20.0), ..Link::default() }
}

#[test]
fn players_of_every_transport_come_through_a_poor_link_intact() {
    let folder = tempfile::tempdir().unwrap();
    let text = "transports = { quic = 1, webtransport = 1, websocket = 1 }\nnetwork = { delay_ms = 10, loss = 0.03 }\n\
                [behaviours.a]\nedits_per_second = 4\nrejoin = { every_seconds = 2, away_seconds = 0.2, together = true }";
    let flags = "--players 6 --verify 3 --seconds 2 --view-radius 2 --delay-ms 60 --bandwidth-mbit 5 --json";
    let run = run(tester(flags).arg("--scenario").arg(write(folder.path(), "poor.toml", text)));
    run.assert_passed();
    run.assert_positive(&["relay.down.lost", "relay.up.bytes"]);
    assert_eq!(
        [run.number("network.delay_ms"), run.number("network.loss"), run.number("returns")],
        [60.0, 0.03, 6.0]
    );
    // However slow the machine, no answer can come sooner.
    assert!(run.number("edit_ack_ms.p50") >= 60.0);
}

#[tokio::test]
async fn a_client_gets_its_view_over_a_poor_link() {
    let daemon = Daemon::start(4).unwrap();
    let relay = Relay::udp(daemon.endpoint().quic, poor_link()).unwrap();
    let certificate = daemon.endpoint().cert_sha256.parse().unwrap();
    let mut client = Client::connect(Options::new(relay.address(), certificate)).await.unwrap();
    client.wait_for_view().await.unwrap();
    let counts = relay.counts();
    assert!(counts.down.bytes > client.stats().bytes_received && counts.up.bytes > 0, "{counts:?}");
    assert!(counts.down.lost + counts.up.lost > 0, "{counts:?}");
}

#[test]
fn a_stream_arrives_whole_and_in_order_despite_loss() {
    let echo = TcpListener::bind("127.0.0.1:0").unwrap();
    let relay = Relay::tcp(echo.local_addr().unwrap(), poor_link()).unwrap();
    thread::spawn(move || {
        let (mut stream, mut all) = (echo.accept().unwrap().0, Vec::new());
        stream.read_to_end(&mut all).unwrap();
        stream.write_all(&all).unwrap();
    });
    let (sent, mut received) = (Vec::from_iter((0..100_000u32).flat_map(u32::to_le_bytes)), Vec::new());
    let mut stream = TcpStream::connect(relay.address()).unwrap();
    stream.write_all(&sent).unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    stream.read_to_end(&mut received).unwrap();
    assert!(sent == received);
    let counts = relay.counts();
    assert_eq!([counts.up.bytes, counts.down.bytes, counts.down.overflowed], [400_000, 400_000, 0]);
    assert!(counts.down.lost > 0);
}

#[test]
fn an_impossible_link_is_refused() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    for (link, words) in [
        (Link { loss: 5.0, ..Link::default() }, "from 0 to 1"),
        (Link { loss: f64::NAN, ..Link::default() }, "from 0 to 1"),
        (Link { bandwidth_mbit: Some(0.0), ..Link::default() }, "Mbit/s"),
        (Link { round_trip: Duration::MAX, ..Link::default() }, "at most"),
    ] {
        let error = Relay::tcp(server.local_addr().unwrap(), link).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
