//! Declares a block, builds a hut with it, and serves a game in which doors open only for those who hold it.

use worldd::prelude::*;

struct Doorman;

impl Game for Doorman {
    fn block_changed(&mut self, _: &mut Stage, event: &BlockEvent) -> HookResult {
        println!("{:?} at {} by {:?}: {}", event.kind, event.at, event.player, event.after);
        Ok(())
    }

    fn allow_use(&mut self, _: &mut Stage, event: &UseEvent) -> bool {
        event.held.name() == "bell"
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut config = Config::default();
    config.data = std::env::args().nth(1).unwrap_or("doorbell-data".into()).into();
    (config.listen, config.http) = ("127.0.0.1:0".into(), "127.0.0.1:0".into());
    config.world.generator = Some("flat".into());
    let bell = BlockDef::new("bell").texture(Texture::flat([230, 190, 60])).emission([12, 9, 2]);
    let server = Server::builder(config).block(bell).game(|_world| Doorman).stop_on_signals().start()?;

    let world = server.world("main");
    world.edit([
        Op::walls(BlockBox::new(BlockPos::new(-3, 1, -9), BlockPos::new(3, 3, -3)), "bricks").mask("air")
    ])?;
    world.edit([Op::set([0, 2, -3], "air"), Op::set([0, 1, -3], "oak_door"), Op::set([0, 3, -3], "bell")])?;
    Ok(server.wait()?)
}
