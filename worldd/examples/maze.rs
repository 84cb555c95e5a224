//! Three mobs chase a player through a maze, while the player walls up their way and opens another.

use worldd::prelude::*;
use worldd_client::{Client, Options};

/// North is up, and the player stands at P. The mobs come through A, until that is shut and B is opened.
const MAZE: [&str; 11] = [
    "#############",
    "#m   #m    m#",
    "# ## # ### ##",
    "#  #   #    #",
    "## ##### ## #",
    "#           #",
    "#A#########B#",
    "#   #   #   #",
    "### # # # ###",
    "#     P     #",
    "#############",
];

struct Chase;

impl Game for Chase {
    fn start(&mut self, stage: &mut Stage) -> HookResult {
        for wall in cells('#').chain(cells('B')) {
            stage.fill(BlockBox::new(wall, wall.offset(0, 1, 0)), "bricks")?;
        }
        for den in cells('m') {
            let feet = [f64::from(den.x) + 0.5, 1.0, f64::from(den.z) + 0.5];
            stage.spawn(Spawn::at(feet).tag("mob").with(WalkSettings::default()))?;
        }
        Ok(())
    }

    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        let Some(prey) = stage.players().find_map(|player| stage.position(player)) else { return Ok(()) };
        for mob in stage.tagged("mob").collect::<Vec<_>>() {
            stage.navigate(mob, PathRequest::to(prey).within(1.0))?;
        }
        Ok(())
    }
}

/// The cells of a letter, with P at the spawn.
fn cells(letter: char) -> impl Iterator<Item = BlockPos> {
    let row = move |(z, row): (i32, &'static str)| {
        row.match_indices(letter).map(move |(x, _)| BlockPos::new(x as i32 - 6, 1, z))
    };
    (-9..).zip(MAZE).flat_map(row)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (folder, mut config) = (tempfile::tempdir()?, Config::default());
    config.data = folder.path().into();
    (config.listen, config.http) = ("127.0.0.1:0".into(), "127.0.0.1:0".into());
    config.world.generator = Some("flat".into());
    let server = Server::builder(config).game(|_| Chase).start()?;

    let mut client = Client::connect(Options::from_data_dir(&folder)?.view_radius(2)).await?;
    let mobs = |client: &Client| {
        client.world().tagged("mob").map(|mob| mob.transform().position).collect::<Vec<_>>()
    };
    // The east one has set out along the corridor towards A.
    client.run_until(|client| mobs(client).iter().any(|mob| mob.z > -5.0)).await?;
    let door = |letter, block| cells(letter).flat_map(move |at| [(at, block), (at.offset(0, 1, 0), block)]);
    client.send_edit(door('A', "glass").chain(door('B', "air"))).await?;
    println!("A is shut and B is open, with the mobs at {:.1?}", mobs(&client));

    client.run_until(|client| mobs(client).iter().any(|mob| mob.x > 5.0 && mob.z > -3.0)).await?;
    println!("a mob has come through B");
    let is_caught = |client: &Client| {
        mobs(client).iter().filter(|mob| mob.distance(client.position()) < 1.5).count() == 3
    };
    client.run_until(is_caught).await?;
    println!("all three have caught the player");
    client.close().await;
    Ok(server.stop()?)
}
