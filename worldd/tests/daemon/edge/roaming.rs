//! A client whose address changes.

use std::net::{IpAddr, UdpSocket};

use super::{ANN, BOB, join, serve, socket};
use crate::support::{Folder, block_on};

#[test]
fn a_client_whose_port_and_address_change_stays_connected() {
    let folder = Folder::new();
    let daemon = serve(&folder, "");
    block_on(async {
        let socket = socket(ANN);
        let mut player = join(&daemon, &socket).await.unwrap();
        for (address, block) in [(ANN, "glass"), (BOB, "stone"), (ANN, "lamp")] {
            socket.rebind(UdpSocket::bind((IpAddr::from(address), 0)).unwrap()).unwrap();
            player.build(&daemon, block).await;
        }
        assert!(player.connection.stats().frame_rx.path_challenge >= 3, "the server checked each new path");
        assert_eq!(
            ["worldd_connections_total", "worldd_players"].map(|name| daemon.api.metric(name)),
            [1.0; 2]
        );
    });
}
