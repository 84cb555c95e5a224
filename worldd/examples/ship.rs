//! A deck is cut from the world and sails in a curve. A player rides it, jumps, and builds a mast. Then it is moored.

use std::time::Duration;

use worldd::prelude::*;
use worldd_client::{Client, Options};

const MAST: [BlockPos; 3] = [BlockPos::new(2, 1, 0), BlockPos::new(2, 2, 0), BlockPos::new(2, 3, 0)];

struct Voyage;

impl Game for Voyage {
    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        if let Some(ship) = stage.find("ship") {
            let ahead = stage.transform(ship).ok_or("no ship")?.forward();
            stage.insert(ship, Velocity::new(ahead * 6.0).spinning([0.0, 0.3, 0.0]))?;
        }
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (folder, mut config) = (tempfile::tempdir()?, Config::default());
    config.data = folder.path().into();
    (config.listen, config.http) = ("127.0.0.1:0".into(), "127.0.0.1:0".into());
    config.world.generator = Some("flat".into());
    let server = Server::builder(config).game(|_| Voyage).start()?;
    let (world, deck) =
        (server.world("main"), BlockBox::new(BlockPos::new(-3, 9, -6), BlockPos::new(3, 9, 6)));
    world.fill(deck, "oak_planks")?;
    world.set_spawn(BlockPos::new(0, 10, 0))?;

    let mut client = Client::connect(Options::from_data_dir(&folder)?.view_radius(3)).await?;
    client.wait_for_view().await?;
    let ship = world.with_stage(move |stage| stage.cut(deck))??;
    client.run_until(|client| client.body().carrier() == Some(ship)).await?;
    world.with_stage(move |stage| stage.set_name(ship, "ship"))??;

    client.walk(WalkCommand::default().jump(true))?;
    client.run_until(|client| !client.body().on_ground()).await?;
    client.walk(WalkCommand::default())?;
    for at in MAST {
        client.set_block((ship, at), "oak_log").await?;
    }
    client.run_for(Duration::from_secs(2)).await?;
    let body = client.body();
    println!("the player is at {:.1} and has turned by {:.2}", body.position(), body.yaw());
    assert!(body.carrier() == Some(ship) && body.position().with_y(0.0).length() > 10.0 && body.yaw() > 0.5);

    let moored = world.with_stage(move |stage| stage.stamp(ship))??;
    let blocks = world.census(Some(moored))?.blocks;
    println!("the ship is moored at {moored}, as {blocks:?}");
    assert_eq!(blocks.values().sum::<u64>(), deck.volume() + MAST.len() as u64);
    client.close().await;
    Ok(server.stop()?)
}
