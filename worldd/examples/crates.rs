//! A tower of crates stands on a plinth and sleeps, until a player digs the plinth away.

use std::time::Duration;

use worldd::prelude::*;
use worldd_client::{Client, Options};

const PLINTH: [BlockPos; 3] = [BlockPos::new(3, 1, 0), BlockPos::new(3, 2, 0), BlockPos::new(3, 3, 0)];

struct Warehouse;

impl Game for Warehouse {
    fn start(&mut self, stage: &mut Stage) -> HookResult {
        stage.fill(BlockBox::new(PLINTH[0], PLINTH[2]), "stone")?;
        for level in 0..6 {
            let body = Body::dynamic(Shape::cube(0.9)).mass(20.0).reports_contacts();
            stage.spawn(Spawn::at([3.5, 4.45 + 0.9 * f64::from(level), 0.5]).tag("crate").with(body))?;
        }
        Ok(())
    }

    fn contact(&mut self, stage: &mut Stage, contact: &Contact) -> HookResult {
        if let (Phase::Began, Touched::Block { cell, .. }) = (contact.phase, contact.other) {
            println!("crate {} has met the {} at {cell}", contact.node, stage.block(cell)?);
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
    let server = Server::builder(config).game(|_| Warehouse).start()?;

    let mut client = Client::connect(Options::from_data_dir(&folder)?.view_radius(2)).await?;
    client.wait_for_view().await?;
    while server.world("main").with_stage(|stage| stage.awake_bodies())? > 0 {
        client.run_for(Duration::from_millis(100)).await?;
    }
    let heights = |client: &Client| {
        client.world().tagged("crate").map(|node| node.transform().position.y).collect::<Vec<_>>()
    };
    let before = heights(&client);
    println!("the tower sleeps at {before:.2?}");
    assert!(before.len() == 6 && before.iter().all(|height| *height > 4.0));

    client.send_edit(PLINTH.map(|at| (at, "air"))).await?;
    client
        .run_until(|client| heights(client).iter().zip(&before).all(|(now, then)| *now < then - 2.9))
        .await?;
    println!("it has fallen to {:.2?}", heights(&client));
    client.close().await;
    Ok(server.stop()?)
}
