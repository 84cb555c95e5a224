//! The client's own stepping, which the tester's players rely on, against the real daemon.

use std::time::Duration;

use worldd_client::{BlockBox, BlockPos, Client, DVec3, Error, WalkCommand};
use worldd_loadtest::Daemon;

const FLAT: [&str; 2] = ["--generator", "flat"];

#[tokio::test]
async fn a_held_command_walks_and_rests_without_a_correction() {
    let daemon = Daemon::start_with(2, &FLAT).unwrap();
    let mut client = Client::connect(daemon.options().unwrap()).await.unwrap();
    client.run_until(|client| client.has_view() && client.is_at_rest()).await.unwrap();
    let start = client.position();
    client.walk(WalkCommand::toward(DVec3::X)).unwrap();
    client.run_until(|client| client.position().x > start.x + 4.0).await.unwrap();
    client.walk(client.body().idle()).unwrap();
    client.run_until(Client::is_at_rest).await.unwrap();
    assert_eq!(client.world().player().unwrap().transform().position, client.position());
    assert_eq!(client.stats().corrections, 0);
    assert!(client.round_trip() > Duration::ZERO);
    assert!(client.move_to(start).unwrap_err().to_string().contains("trusted_moves"));

    let mut blind = Client::connect(daemon.options().unwrap().definitions(false)).await.unwrap();
    assert!(blind.walk(WalkCommand::default()).unwrap_err().to_string().contains("definitions"));
}

#[tokio::test]
async fn a_walk_to_a_point_jumps_a_step_gives_up_at_a_wall_and_flies_over_it() {
    let daemon = Daemon::start_with(2, &FLAT).unwrap();
    let options = daemon.options().unwrap().admin_token(&daemon.endpoint().admin_token);
    let mut client = Client::connect(options).await.unwrap();
    client.run_until(|client| client.has_view() && client.is_at_rest()).await.unwrap();
    let (start, feet) = (client.position(), BlockPos::containing(client.position()));
    let wall = BlockBox::new(feet.offset(5, 0, -1), feet.offset(5, 2, 1));
    client.send_edit(wall.cells().chain([feet.offset(1, 0, 0)]).map(|at| (at, "stone"))).await.unwrap();

    let (near, beyond) = (start + DVec3::X * 4.0, start + DVec3::new(8.0, 1.0, 0.0));
    client.walk_to(near).await.unwrap();
    assert!((client.position() - near).with_y(0.0).length() <= 0.25);
    assert!(matches!(client.walk_to(beyond).await, Err(Error::Stuck(at)) if at.x < start.x + 5.0));
    client.walk(client.body().idle().fly(true)).unwrap();
    client.walk_to(beyond).await.unwrap();
    assert!(client.position().distance(beyond) < 0.5 && client.body().is_flying());
    assert!(matches!(client.walk_to(DVec3::NAN).await, Err(Error::Invalid(_))));
}
