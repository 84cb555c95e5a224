//! A whole host on one thread, with RocksDB on disk and a client that asks for light. Only QUIC is left out.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use tempfile::TempDir;
use worldd_blocks::Registry;
use worldd_chunk_store::RocksDatabase;
use worldd_client::session::Session;
use worldd_client::{CertHash, Options};
use worldd_edit::Op;
use worldd_host::*;
use worldd_protocol::ClientMessage;
use worldd_voxel::BlockPos;

use crate::common::{process_cpu_seconds, thread_cpu_seconds};

const CONNECTION: ConnectionId = ConnectionId(1);

/// It takes in the arena, and all that its light reaches.
const VIEW_RADIUS: u8 = 5;

pub struct LitServer {
    host: Host,
    depot: Depot,
    client: Session,
    inputs: Vec<Input>,
    now: Duration,
    client_seconds: f64,
    _folder: TempDir,
}

impl LitServer {
    /// A flat world, with the client at `eye`.
    pub fn new(eye: BlockPos) -> Result<Self> {
        let (folder, certificate) = (TempDir::new()?, CertHash::of(&[]));
        let depot = Depot::new(
            Arc::new(RocksDatabase::open(folder.path())?),
            Arc::new(Registry::builtin()),
            Generators::default(),
        );
        let mut room =
            RoomSettings { send_budget_bytes_per_second: 1_000_000_000, ..RoomSettings::default() };
        room.rules.send_rate = room.rules.tick_rate;
        let policy = Policy { admin_token: String::new(), guests: true, guests_teleport: false };
        let host =
            Host::new(HostSettings { room, policy, certificate, max_players: 1, cache_bytes: 1 << 28 }, None);
        let options =
            Options::new(([127, 0, 0, 1], 0).into(), certificate).view_radius(VIEW_RADIUS).light(true);
        let (client, inputs, now) = (Session::new(options, 0), Vec::new(), Duration::ZERO);
        let mut server = Self { host, depot, client, inputs, now, client_seconds: 0.0, _folder: folder };

        server.ask(AdminRequest::Create(NewWorld { generator: Some("flat".into()), seed: None }))?;
        server.ask(AdminRequest::SetSpawn(eye))?;
        server.client.start();
        server.inputs.push(Input::Connected(CONNECTION, [0; 32]));
        (0..100).try_for_each(|_| server.tick().map(drop))?;
        ensure!(server.client.has_view(), "the client has no view");
        Ok(server)
    }

    /// Makes an edit, and returns the CPU time of all threads, less the client's, until it is durable and all its
    /// light is sent. By then the client must see `level` as the brighter of sky and red in the cell `probe`.
    pub fn edit(&mut self, op: Op, probe: BlockPos, level: u8) -> Result<f64> {
        let started = process_cpu_seconds() - self.client_seconds;
        self.ask(AdminRequest::Edit { key: None, change: Change::Ops(vec![op]) })?;
        let seconds = process_cpu_seconds() - self.client_seconds - started;
        let seen = self.client.world().light(probe).map(|light| light.sky().max(light.red()));
        ensure!(seen == Some(level), "the client sees {seen:?} at {probe}");
        Ok(seconds)
    }

    /// Ticks until there is an answer, and a tick has had nothing to do.
    fn ask(&mut self, request: AdminRequest) -> Result<()> {
        self.inputs.push(Input::Admin(CallId(0), "main".into(), request));
        let mut is_answered = false;
        while !is_answered || !self.inputs.is_empty() {
            is_answered |= self.tick()?;
        }
        Ok(())
    }

    fn tick(&mut self) -> Result<bool> {
        self.now += Duration::from_micros(16_667);
        let Output { sends, work, commits, replies, .. } = self.host.tick(self.now, self.inputs.drain(..));
        self.inputs.extend(work.into_iter().map(|work| self.depot.run(work)));
        self.inputs.extend(commits.into_iter().map(|(world, commit)| self.depot.commit(world, &commit)));

        let started = thread_cpu_seconds();
        for (channel, frame) in sends.into_iter().flat_map(|outgoing| outgoing.frames) {
            self.inputs.push(Input::Drained(CONNECTION, frame.len() as u64));
            self.client.receive(channel, frame)?;
        }
        while self.client.next_event().is_some() {}
        while let Some((_, frame)) = self.client.next_frame() {
            self.inputs.push(Input::Frame(CONNECTION, ClientMessage::decode(&frame)?));
        }
        self.client_seconds += thread_cpu_seconds() - started;
        if let Some((_, Err(error))) = replies.first() {
            bail!("{error}");
        }
        Ok(!replies.is_empty())
    }
}
