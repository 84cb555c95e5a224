//! A trait and two commands. A player picks a colour and shoots at a running target, where they see it.

use worldd::Value;
use worldd::prelude::*;
use worldd_client::{Client, Event, Options};

#[derive(Clone, Copy, Debug, Default, PartialEq, Data)]
enum Color {
    #[default]
    White,
    Red,
}

#[derive(Clone, Debug, Default, Trait)]
struct Paint {
    #[worldd(owner_writes)]
    color: Color,
    hits: u32,
}

#[derive(Command)]
#[worldd(from = client, rate = 5)]
struct Shoot {
    direction: DVec3,
}

#[derive(Debug, Command)]
#[worldd(from = server)]
struct Splat {
    on: Option<NodeId>,
}

struct Range;

impl Game for Range {
    fn player_joined(&mut self, stage: &mut Stage, player: NodeId) -> HookResult {
        stage.insert(player, Paint::default())?;
        let target =
            Spawn::at([-10.0, 1.0, -6.0]).name("target").with(WalkSettings::default()).with(Paint::default());
        let target = stage.spawn(target)?;
        Ok(stage.walk(target, WalkCommand::toward(DVec3::X))?)
    }

    fn command(&mut self, stage: &mut Stage, event: &CommandEvent) -> HookResult {
        let Some(Shoot { direction }) = event.read() else { return Ok(()) };
        let eyes =
            stage.position(event.from).ok_or("no shooter")? + DVec3::Y * stage.walk_settings().eye_height;
        let color = stage.get::<Paint>(event.from).ok_or("no paint")?.color;
        let ray = Ray::new(eyes, direction, 20.0).filter(CastFilter::default().except(event.from));
        let on = stage.space_seen_by(event.from).ray(&ray)?.and_then(|hit| hit.what.node());
        if let Some(paint) = on.and_then(|node| stage.get_mut::<Paint>(node)) {
            *paint = Paint { color, hits: paint.hits + 1 };
        }
        Ok(stage.send(To::All, &Splat { on })?)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (folder, mut config) = (tempfile::tempdir()?, Config::default());
    config.data = folder.path().into();
    (config.listen, config.http) = ("127.0.0.1:0".into(), "127.0.0.1:0".into());
    config.world.generator = Some("flat".into());
    let server =
        Server::builder(config).with_trait::<Paint>().with_command::<Shoot>().with_command::<Splat>();
    let server = server.game(|_| Range).start()?;

    let mut client = Client::connect(Options::from_data_dir(&folder)?.view_radius(2)).await?;
    let seen = |client: &Client| Some(client.shown(client.world().find("target")?.id())?.position);
    client.run_until(|client| seen(client).is_some_and(|target| target.x > -3.0)).await?;
    let me = client.world().player().ok_or("no player")?.id();
    client.write(me, "paint", "color", Value::Enum("red".into()))?;
    // On the server the target is half a block further on, and this would miss it.
    client.send(&Shoot { direction: seen(&client).ok_or("no target")? - client.position() })?;

    let splat = loop {
        if let Event::Command(command) = client.next_event().await? {
            break command.read::<Splat>().and_then(|splat| splat.on).ok_or("the shot missed")?;
        }
    };
    let paint = |client: &Client| client.world().node(splat)?.get::<Paint>();
    client
        .run_until(|client| paint(client).is_some_and(|paint| paint.hits == 1 && paint.color == Color::Red))
        .await?;
    println!("node {splat} now has {:?}", paint(&client));
    client.close().await;
    Ok(server.stop()?)
}
