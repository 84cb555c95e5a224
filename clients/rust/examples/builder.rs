//! Prints the block and the light in some cells as they change, or breaks the blocks of a box as a guest.

use std::time::Duration;

use worldd_client::{BlockBox, BlockPos, Client, DVec3, Endpoint, Error, Event, Options, RefusalCode};

const USAGE: &str = "usage: builder DATA_DIR NAME X,Y,Z...  or  builder DATA_DIR NAME --wreck MIN MAX";

#[tokio::main(flavor = "current_thread")]
async fn main() {
    if let Err(error) = run().await {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

async fn run() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [data, name, rest @ ..] = &args[..] else { return Err(USAGE.into()) };
    let wrecks = rest.first().is_some_and(|flag| flag == "--wreck");
    let cells: Vec<BlockPos> = rest[wrecks.into()..].iter().map(|at| at.parse()).collect::<Result<_, _>>()?;
    if cells.is_empty() || wrecks && cells.len() != 2 {
        return Err(USAGE.into());
    }
    let mut options = Options::from_data_dir(data)?.name(name).view_radius(4).light(true);
    if !wrecks {
        // An operator may fly, and so stay by cells that are far above the ground.
        options = options.admin_token(Endpoint::read(data)?.admin_token);
    }
    let mut client = Client::connect(options).await?;
    if wrecks {
        wreck(&mut client, BlockBox::new(cells[0], cells[1])).await?;
    } else {
        watch(&mut client, &cells).await?;
    }
    client.close().await;
    Ok(())
}

async fn watch(client: &mut Client, cells: &[BlockPos]) -> Result<(), Error> {
    client.walk(client.body().idle().fly(true))?;
    go(client, middle(cells[0])).await?;
    let mut shown = vec![String::new(); cells.len()];
    loop {
        for (&at, shown) in cells.iter().zip(&mut shown) {
            let world = client.world();
            let block = world.block(at).map_or("out of view".into(), |key| key.to_string());
            let quads = world.state(at).map_or(0, |state| state.look.quads.len());
            let light = world.light(at).map_or("unknown".into(), |light| {
                format!("sky {} rgb {},{},{}", light.sky(), light.red(), light.green(), light.blue())
            });
            let line = format!("{at}: {block}, {quads} quads, light {light}");
            if line != *shown {
                println!("{line}");
                *shown = line;
            }
        }
        client.next_event().await?;
    }
}

async fn wreck(client: &mut Client, area: BlockBox) -> Result<(), Error> {
    let (rules, min, max) = (client.rules(), area.min(), area.max());
    // From the middle of a cube of this side, all of it is within reach.
    let side = rules.reach.clamp(1.0, 16.0) as i32;
    let steps = |from: i32, to: i32| (from..=to).step_by(side as usize);
    let mut broken = 0;
    for x in steps(min.x, max.x) {
        for corner in
            steps(min.z, max.z).flat_map(|z| steps(min.y, max.y).map(move |y| BlockPos::new(x, y, z)))
        {
            let cube = BlockBox::new(corner, corner.offset(side - 1, side - 1, side - 1));
            let feet = middle(corner).midpoint(middle(cube.max())) - DVec3::Y * 1.62;
            go(client, feet).await?;
            let is_there = |at: &BlockPos| client.world().block(*at).is_ok_and(|key| key != "air");
            let cells: Vec<_> = cube.cells().filter(|at| area.contains(*at)).filter(is_there).collect();
            for batch in cells.chunks(rules.max_edit_cells.min(rules.cells_per_second).max(1) as usize) {
                // A guest falls, or is pushed out of the blocks.
                if client.position().distance(feet) > 0.5 {
                    go(client, feet).await?;
                }
                client.send_edit(batch.iter().map(|at| (*at, "air"))).await?;
                client
                    .run_for(Duration::from_secs(batch.len() as u64) / rules.cells_per_second.max(1))
                    .await?;
            }
            client.run_until(|client| client.pending_edits() == 0).await?;
            while let Some(event) = client.try_next_event() {
                if let Event::EditAnswered(_, answer) = event {
                    broken += answer?.changed;
                }
            }
        }
    }
    println!("broke {broken} blocks as player {}", client.player_id());
    Ok(())
}

/// Teleports if the server allows it, or else walks.
async fn go(client: &mut Client, to: DVec3) -> Result<(), Error> {
    if !BlockPos::containing(to).in_world() {
        return Err(Error::Invalid(format!("{to} is outside the world")));
    }
    match client.teleport(to).await {
        Err(Error::Refused(refusal)) if refusal.code == RefusalCode::Denied => client.walk_to(to).await?,
        teleported => teleported?,
    }
    client.wait_for_view().await
}

fn middle(at: BlockPos) -> DVec3 {
    DVec3::new(at.x.into(), at.y.into(), at.z.into()) + 0.5
}
