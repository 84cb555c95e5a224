//! Walks east from the spawn of the server that `make run` starts, and lays a glass roof over its path.

use worldd_client::{BlockPos, Client, DVec3, Error, Options};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let data = std::env::args().nth(1).unwrap_or("worldd-data".into());
    let mut client = Client::connect(Options::from_data_dir(data)?.name("bot").view_radius(4)).await?;
    client.walk(client.body().idle().sprint(true))?;
    let start = client.position().floor() + 0.5;
    for leg in 1..=12 {
        // It jumps onto what is one block high, and digs through the rest.
        while let Err(error) = client.walk_to(start + DVec3::X * f64::from(4 * leg)).await {
            let Error::Stuck(feet) = error else { return Err(error) };
            let ahead = BlockPos::containing(feet + DVec3::X);
            client.send_edit((0..3).map(|up| (ahead.offset(0, up, 0), "air"))).await?;
        }
        let feet = BlockPos::containing(client.position());
        println!("{feet}: on {}", client.world().block(feet.offset(0, -1, 0))?);
        client.send_edit((0..4).map(|back| (feet.offset(-back, 4, 0), "glass"))).await?;
    }
    client.run_until(|client| client.pending_edits() == 0).await?;
    client.close().await;
    Ok(())
}
