//! A host on one thread and a store in memory, which run the game in `fuzz/game`.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use worldd_blocks::Registry;
use worldd_chunk_store::MemoryDatabase;
use worldd_edit::Op;
use worldd_formats::Format;
use worldd_host::*;
use worldd_script::{Package, ScriptLimits};
use worldd_voxel::{BlockBox, BlockPos};

pub const TOKEN: &str = "the operator's token";

const CALL: CallId = CallId(1);

static PACKAGE: LazyLock<Arc<Package>> = LazyLock::new(|| {
    let (folder, mut blocks) = (concat!(env!("CARGO_MANIFEST_DIR"), "/game"), Registry::builtin());
    let game = worldd_game::load(folder.as_ref(), &mut blocks).unwrap();
    Package::new(game, blocks, worldd_sim::builtin_traits(), ScriptLimits::default()).unwrap()
});

pub struct Rig {
    pub inputs: Vec<Input>,
    host: Host,
    depot: Depot,
    ticks: u32,
}

impl Rig {
    pub fn new() -> Self {
        let settings = HostSettings {
            room: RoomSettings::default(),
            policy: Policy {
                admin_token: TOKEN.into(),
                guests: true,
                guests_teleport: true,
                ..Policy::default()
            },
            max_players: 10,
            cache_bytes: 1 << 30,
            reserve_bytes: 0,
            games: GameSettings { package: Some(PACKAGE.clone()), ..GameSettings::default() },
        };
        let depot =
            Depot::new(Arc::new(MemoryDatabase::default()), PACKAGE.blocks.clone(), Generators::default());
        let inputs = depot.open_all(&settings.games).unwrap();
        Self { inputs, host: Host::new(settings, None), depot, ticks: 0 }
    }

    /// With the world `main`, in which the game has started.
    pub fn with_world() -> Self {
        let mut rig = Self::new();
        rig.ask("main", AdminRequest::Create(NewWorld::default())).unwrap();
        rig
    }

    /// The same, once nodes have moved, and with an edit in its history.
    pub fn with_past() -> Self {
        let mut rig = Self::with_world();
        let change = Change::Ops(vec![Op::fill(area(), "lamp,oak_fence").mask("%3")]);
        rig.ask("main", AdminRequest::Edit { key: Some("a key".into()), change }).unwrap();
        for _ in 0..40 {
            assert_eq!(rig.tick().reports, []);
        }
        rig
    }

    pub fn ask(&mut self, world: &str, request: AdminRequest) -> Result<AdminReply, AdminError> {
        self.answer(Input::Admin(CALL, world.into(), request))
    }

    pub fn request(&mut self, request: HostRequest) -> Result<AdminReply, AdminError> {
        self.answer(Input::Request(CALL, request))
    }

    /// All work that a tick asks for is done before the next.
    pub fn tick(&mut self) -> Output {
        self.ticks += 1;
        let now = Duration::from_secs(self.ticks.into()) / 60;
        self.inputs.insert(0, Input::Clock(1_800_000_000_000 + now.as_millis() as u64));
        let mut output = self.host.tick(now, std::mem::take(&mut self.inputs));
        self.inputs.extend(output.work.drain(..).map(|work| self.depot.run(work)));
        self.inputs.extend(output.commits.drain(..).map(|(world, commit)| self.depot.commit(world, &commit)));
        output
    }

    fn answer(&mut self, call: Input) -> Result<AdminReply, AdminError> {
        self.inputs.push(call);
        (0..5000).find_map(|_| self.tick().replies.pop()).expect("a call gets an answer").1
    }
}

/// A scene file with the game's nodes.
pub fn scene() -> Vec<u8> {
    match Rig::with_past().ask("main", AdminRequest::Export(area(), Format::Scene)) {
        Ok(AdminReply::File(file, _)) => file,
        other => panic!("{other:?}"),
    }
}

fn area() -> BlockBox {
    BlockBox::new(BlockPos::new(1, -2, 1), BlockPos::new(14, 12, 14))
}
