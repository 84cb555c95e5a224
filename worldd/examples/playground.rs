//! A world with some of everything, for trying and testing clients: crates, a ship, a mob, traits and commands.
//!
//!     playground DATA_DIR [CONFIG_FILE]
//!
//! It serves until it is signalled. Unless the file says otherwise, the world is flat and the ports are free ones.

use worldd::Bytes;
use worldd::prelude::*;

/// Fields of many kinds, on the node named `gadget`. Only an operator can write them.
#[derive(Clone, Debug, Default, Trait)]
struct Gadget {
    enabled: bool,
    level: u8,
    offset: i32,
    serial: u64,
    weight: f64,
    #[worldd(quantize(min = 0.0, max = 1.0, bits = 8))]
    charge: f32,
    #[worldd(max = 64)]
    label: String,
    #[worldd(max = 16)]
    secret: Bytes,
    color: Color,
    target: DVec3,
    facing: DQuat,
    #[worldd(max = 8)]
    scores: Vec<u32>,
    range: Range,
    power: Power,
    friend: Option<NodeId>,
    #[worldd(server_only)]
    uses: u32,
}

#[derive(Clone, Copy, Debug, Default, Data)]
enum Color {
    #[default]
    Red,
    Green,
    Blue,
}

#[derive(Clone, Debug, Default, Data)]
struct Range {
    low: i32,
    high: i32,
}

#[derive(Clone, Debug, Default, Data)]
enum Power {
    #[default]
    Off,
    Battery {
        volts: f32,
    },
}

/// On the ship: a field that keeps changing, in datagrams.
#[derive(Clone, Debug, Default, Trait)]
struct Log {
    #[worldd(newest, rate = 10)]
    seconds: f32,
}

/// On each player.
#[derive(Clone, Debug, Default, Trait)]
struct Mood {
    #[worldd(owner_writes)]
    color: Color,
    /// The game refuses `forbidden`.
    #[worldd(owner_writes, max = 64)]
    motto: String,
    /// How often they have said something.
    #[worldd(owner_only)]
    sayings: u32,
}

/// Everybody then gets a [`Said`].
#[derive(Command)]
#[worldd(from = client, rate = 5)]
struct Say {
    #[worldd(max = 200)]
    text: String,
}

#[derive(Command)]
#[worldd(from = server)]
struct Said {
    from: NodeId,
    text: String,
}

/// Throws a ball, which lasts five seconds.
#[derive(Command)]
#[worldd(from = client, rate = 2)]
struct Toss {
    direction: DVec3,
}

/// Where the mob walks to and fro, from the spawn.
const BEAT: [DVec3; 2] = [DVec3::new(-4.0, 0.0, -8.0), DVec3::new(4.0, 0.0, -8.0)];

struct Playground;

impl Game for Playground {
    fn start(&mut self, stage: &mut Stage) -> HookResult {
        let home = stage.spawn_point();
        let corner = |offset: [f64; 3]| BlockPos::containing(home + DVec3::from(offset));
        stage.keep_loaded(BlockBox::new(corner([-16.0, -8.0, -36.0]), corner([16.0, 8.0, 8.0])))?;
        for level in 0..3 {
            let at = home + DVec3::new(4.0, 0.45 + 0.9 * f64::from(level), -4.0);
            let body = Body::dynamic(Shape::cube(0.9)).mass(20.0);
            stage.spawn(Spawn::at(at).name(format!("crate {level}")).tag("crate").with(body))?;
        }
        stage.spawn(
            Spawn::at(home + BEAT[0]).name("mob").tag("mob").with(WalkSettings::default().speed(2.0)),
        )?;

        let mut blocks = Structure::new();
        blocks.fill(BlockBox::new([-2, 0, -3].into(), [2, 0, 3].into()), stage.state_id("oak_planks")?)?;
        blocks.fill(BlockBox::new([0, 1, -2].into(), [0, 3, -2].into()), stage.state_id("oak_log")?)?;
        let ship = Spawn::at(corner([8.0, 0.0, -22.0]).corner()).name("ship").blocks(blocks);
        let ship = stage.spawn(ship.with(Body::kinematic(Shape::Blocks)).with(Log::default()))?;
        let lantern = Spawn::at([0.5, 4.3, -1.5]).parent(ship).name("lantern");
        stage.spawn(lantern.with(Body::kinematic(Shape::sphere(0.3))))?;
        Ok(())
    }

    fn player_joined(&mut self, stage: &mut Stage, player: NodeId) -> HookResult {
        if !stage.has::<Mood>(player) {
            stage.insert(player, Mood::default())?;
        }
        Ok(())
    }

    fn allow_write(&mut self, _: &mut Stage, event: &WriteEvent) -> bool {
        event.value != worldd::Value::Text("forbidden".into())
    }

    fn allow_use(&mut self, stage: &mut Stage, event: &UseEvent) -> bool {
        if let UseTarget::Node(node) = event.target
            && let Some(gadget) = stage.get_mut::<Gadget>(node)
        {
            (gadget.enabled, gadget.uses) = (!gadget.enabled, gadget.uses + 1);
        }
        true
    }

    fn command(&mut self, stage: &mut Stage, event: &CommandEvent) -> HookResult {
        if let Some(Say { text }) = event.read() {
            stage
                .get_mut::<Mood>(event.from)
                .into_iter()
                .for_each(|mood| mood.sayings = mood.sayings.wrapping_add(1));
            stage.send(To::All, &Said { from: event.from, text })?;
        } else if let Some(Toss { direction }) = event.read() {
            let (feet, way) = (stage.position(event.from).ok_or("nobody")?, direction.normalize_or(DVec3::Y));
            let ball = Spawn::at(feet + DVec3::Y * 1.5 + way).tag("ball").with(Velocity::new(way * 10.0));
            let ball = stage.spawn(ball.with(Body::dynamic(Shape::sphere(0.25)).restitution(0.6)))?;
            stage.after(5.0, "pop", Some(ball))?;
        }
        Ok(())
    }

    fn timer(&mut self, stage: &mut Stage, timer: &Timer) -> HookResult {
        stage.destroy(timer.node.ok_or("no ball")?);
        Ok(())
    }

    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        let seconds = stage.time();
        // An operator can make the ship dynamic, and then it may fall out of the world.
        if let Some(ship) = stage.find("ship") {
            let ahead = stage.transform(ship).ok_or("no ship")?.forward();
            // A circle with a radius of 8.
            stage.insert(ship, Velocity::new(ahead * 2.0).spinning([0.0, 0.25, 0.0]))?;
            stage.insert(ship, Log { seconds: seconds as f32 })?;
        }
        let goal = stage.spawn_point() + BEAT[(seconds / 4.0 + 1.0) as usize % 2];
        Ok(stage.navigate(stage.find("mob").ok_or("no mob")?, PathRequest::to(goal))?)
    }
}

fn gadget() -> Gadget {
    Gadget {
        enabled: true,
        level: 3,
        offset: -7,
        serial: u64::MAX,
        weight: 2.5,
        charge: 1.0,
        // A client must show this as text.
        label: "<img src=x onerror=alert(1)>".into(),
        secret: Bytes(vec![1, 2, 3]),
        color: Color::Green,
        target: DVec3::new(1.0, 2.0, 3.0),
        scores: vec![10, 20, 30],
        range: Range { low: -1, high: 9 },
        power: Power::Battery { volts: 1.5 },
        ..Gadget::default()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let data = arguments.next().ok_or("usage: playground DATA_DIR [CONFIG_FILE]")?;
    let (mut config, usual) =
        (arguments.next().map(Config::read).transpose()?.unwrap_or_default(), Config::default());
    config.data = data.into();
    config.world.generator.get_or_insert("flat".into());
    for (address, usual) in [(&mut config.listen, usual.listen), (&mut config.http, usual.http)] {
        if *address == usual {
            *address = "127.0.0.1:0".into();
        }
    }
    let name = config.world.name.clone();
    let server = Server::builder(config).with_trait::<Gadget>().with_trait::<Log>().with_trait::<Mood>();
    let server = server.with_command::<Say>().with_command::<Said>().with_command::<Toss>();
    let server = server.game(|_| Playground).stop_on_signals().start()?;

    // The gadget is persistent, so that what is written to it outlasts a restart.
    let world = server.world(&name);
    if world.verify()?.nodes == 0 {
        world.with_stage(|stage| {
            let node =
                Spawn::at(stage.spawn_point() + DVec3::new(-3.0, 0.5, -3.0)).name("gadget").persistent();
            stage.spawn(node.with(gadget()).with(Body::fixed(Shape::cube(1.0))))
        })??;
    }
    println!("serving {}", server.endpoint().ok_or("no listeners")?.http);
    println!("log in as the operator at {}", server.login_link().ok_or("no listeners")?);
    Ok(server.wait()?)
}
