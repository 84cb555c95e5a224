//! What a running room makes of a player's frames: requests, commands, moves, and chat with its commands.

use worldd_client::CertHash;
use worldd_client::session::Session;
use worldd_host::{ConnectionId, Input};
use worldd_protocol::{ClientMessage, Frame, ServerMessage};

use crate::frames::{client_seeds, framed, options};
use crate::rig::{Rig, TOKEN};
use crate::{parts, tagged};

const CONNECTION: ConnectionId = ConnectionId(1);

/// Whether the player is the operator, then frames without their lengths. A part that starts with `/` is said.
pub fn run(input: &[u8]) -> bool {
    let Some((role, frames)) = input.split_first() else { return false };
    let decode = |part: &[u8]| match part {
        [b'/', ..] => {
            ClientMessage::decode(&ClientMessage::Say(str::from_utf8(part).ok()?.into()).encode(0)).ok()
        }
        _ => ClientMessage::decode(&framed(part)).ok(),
    };
    let Some(frames) = parts(frames).into_iter().take(8).map(decode).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let mut rig = Rig::with_world();
    let epoch = log_in(&mut rig, role % 2 == 1);
    for Frame { message, .. } in frames {
        rig.inputs.push(Input::Frame(CONNECTION, Frame { epoch, message }));
        rig.tick();
    }
    (0..4).all(|_| rig.tick().closes.is_empty())
}

pub fn seeds() -> Vec<Vec<u8>> {
    let lines = [
        "/help tp",
        "/tp ~1 ~ -5.5",
        "/time 18:30 600",
        "/msg ann <b>hi",
        "/join side",
        "/undo",
        "/ban 10.0.0.0/8 2h why",
        "/mute ann 5m",
        "/role ann builder",
        "/protect home 0,0,0 ~9,9,~ admin",
        "/rebind ann 0123456789abcdef0123456789abcdef",
        "/allow ann",
        "/announce hi",
    ];
    let lines =
        lines.into_iter().chain(["/every \"a b\" 3 1.5 yes ann oak_slab[type=top] 1,~2,3 the <red>rest"]);
    let inputs = client_seeds().into_iter().chain(lines.map(Vec::from));
    inputs.flat_map(|input| [0, 1].map(|role| tagged(role, &input))).collect()
}

/// Returns the epoch.
fn log_in(rig: &mut Rig, is_operator: bool) -> u32 {
    let options = options().name("ann").view_radius(0);
    let (mut session, mut epoch) =
        (Session::new(if is_operator { options.admin_token(TOKEN) } else { options }, 0), 0);
    session.start();
    rig.inputs.push(Input::Connected(CONNECTION, [1; 32], CertHash::of(b""), [127, 0, 0, 1].into()));
    for _ in 0..100 {
        while let Some((_, frame)) = session.next_frame() {
            rig.inputs.push(Input::Frame(CONNECTION, ClientMessage::decode(&frame).unwrap()));
        }
        for (channel, frame) in rig.tick().sends.into_iter().flat_map(|outgoing| outgoing.frames) {
            if epoch == 0 {
                epoch = ServerMessage::decode(&frame).unwrap().epoch;
                session.receive(channel, frame).unwrap();
            }
        }
        if epoch != 0 {
            return epoch;
        }
    }
    panic!("the player was not let in");
}
