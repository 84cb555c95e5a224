//! Who gets in.

use worldd_client::{CertHash, CloseCode, Options};
use worldd_host::{ConnectionId, HostSettings, Input};
use worldd_protocol::{ClientMessage, Frame, Hello};

use crate::harness::{Sim, TOKEN, options, settings};

fn outcome(sim: &mut Sim, options: Options) -> Option<CloseCode> {
    let index = sim.join(options);
    sim.players[index].closed.as_ref().map(|(code, _)| *code)
}

#[test]
fn a_bad_login_is_told_why() {
    let mut sim = Sim::new(0, "void", HostSettings { max_players: 1, ..settings() });
    // Signed for another server, as a relayed challenge would be.
    let relayed = Options::new(([127, 0, 0, 1], 1).into(), CertHash::of(b"another"));
    for (options, code) in [
        (relayed, Some(CloseCode::Denied)),
        (options(0).admin_token("guess"), Some(CloseCode::Denied)),
        (options(0).name("line\nbreak"), Some(CloseCode::Denied)),
        (options(0).name("x".repeat(65)), Some(CloseCode::Denied)),
        (options(0).world("nether"), Some(CloseCode::NoWorld)),
        (options(0).world(" MAIN "), None),
        (options(1), Some(CloseCode::Full)),
        (options(0), None),
    ] {
        assert_eq!(outcome(&mut sim, options), code);
    }
    assert_eq!(sim.players[5].closed.as_ref().unwrap().0, CloseCode::Replaced);
}

#[test]
fn with_guests_off_only_the_token_gets_in() {
    let mut settings = settings();
    settings.policy.guests = false;
    let mut sim = Sim::new(0, "void", settings);
    assert_eq!(outcome(&mut sim, options(0)), Some(CloseCode::Denied));
    assert_eq!(outcome(&mut sim, options(0).admin_token(TOKEN)), None);
}

#[test]
fn a_connection_out_of_turn_or_out_of_time_is_closed() {
    let hello = |versions| {
        let (world, name, token) = Default::default();
        ClientMessage::Hello(Box::new(Hello {
            ticket: String::new(),
            tables: Vec::new(),
            versions,
            capabilities: 0,
            world,
            name,
            view_radius: 0,
            public_key: [0; 32],
            token,
        }))
    };
    for (messages, code) in [
        (vec![hello(2..=9)], CloseCode::Version),
        (vec![ClientMessage::SetViewRadius(1)], CloseCode::Protocol),
        (vec![hello(1..=9), hello(1..=9)], CloseCode::Protocol),
        (vec![hello(1..=9), ClientMessage::Proof { signature: Box::new([0; 64]) }], CloseCode::Denied),
        (vec![hello(1..=9)], CloseCode::Timeout),
    ] {
        let mut sim = Sim::new(0, "void", settings());
        sim.add_player(options(0));
        let player = &mut sim.players[0];
        let connection: ConnectionId = player.connection.unwrap();
        player.reading = false;
        player.session.next_frame();
        sim.inputs.extend(
            messages.into_iter().map(|message| Input::Frame(connection, Frame { epoch: 0, message })),
        );
        sim.run_until(|sim| sim.players[0].closed.is_some());
        assert_eq!(sim.players[0].closed.as_ref().unwrap().0, code);
        assert_eq!(sim.host.pace(), worldd_host::Pace::Idle);
    }
}
