//! A whole host with a client that asks for light.

use anyhow::{Result, ensure};
use worldd_edit::Op;
use worldd_host::{AdminRequest, Change, RoomSettings};
use worldd_voxel::BlockPos;

use crate::common::host::LocalHost;
use crate::common::process_cpu_seconds;

/// It takes in the arena, and all that its light reaches.
const VIEW_RADIUS: u8 = 5;

pub struct LitServer(LocalHost);

impl LitServer {
    /// A flat world, with the client at `eye`.
    pub fn new(eye: BlockPos) -> Result<Self> {
        let mut room =
            RoomSettings { send_budget_bytes_per_second: 1_000_000_000, ..RoomSettings::default() };
        (room.rules.send_rate, room.rules.trusted_moves) = (room.rules.tick_rate, true);
        let mut host = LocalHost::new(room, "flat", None)?;
        host.ask(AdminRequest::SetSpawn(eye))?;
        host.join(1, |options| options.view_radius(VIEW_RADIUS).light(true))?;
        Ok(Self(host))
    }

    /// Makes an edit, and returns the CPU time of all threads, less the client's, until it is durable and all its
    /// light is sent. By then the client must see `level` as the brighter of sky and red in the cell `probe`.
    pub fn edit(&mut self, op: Op, probe: BlockPos, level: u8) -> Result<f64> {
        let started = process_cpu_seconds() - self.0.client_seconds;
        self.0.ask(AdminRequest::Edit { key: None, change: Change::Ops(vec![op]) })?;
        while !self.0.is_quiet() {
            self.0.tick()?;
        }
        let seconds = process_cpu_seconds() - self.0.client_seconds - started;
        let seen = self.0.clients[0].world().light(probe).map(|light| light.sky().max(light.red()));
        ensure!(seen == Some(level), "the client sees {seen:?} at {probe}");
        Ok(seconds)
    }
}
