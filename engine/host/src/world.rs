//! One world in a host: its room, and the path of a request from its arrival to its durable answer.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tracing::trace_span;
use worldd_blocks::Catalog;
use worldd_chunk_store::{Receipt, RequestKey, StoreError, WorldMeta};
use worldd_light::Lighting;
use worldd_protocol::{Ack, CloseCode, Refusal, RefusalCode};
use worldd_script::{Failure, Package, ScriptLimits, Scripts, Setting};
use worldd_sim::{Demand, Game, Room, RoomSettings, RoomWorld};
use worldd_voxel::{ChunkPos, PlayerId};

use crate::chat::Chat;
use crate::error::unreadable;
use crate::game::Dealings;
use crate::history::Sweeper;
use crate::images::Images;
use crate::inbox::Note;
use crate::io::{BULK, Found, Loaded, URGENT, WorldTask};
use crate::jobs::Jobs;
use crate::keeper::Keeper;
use crate::ledger::Ledger;
use crate::light::{CellRead, Pregenerated};
use crate::players::Player;
use crate::requests::{Asker, Plan, Request, RequestId, Requests, Waiter};
use crate::residency::{Residency, Slab};
use crate::scripting::Scripting;
use crate::{AdminError, AdminReply, CallId, HostStats, Output, Policy, Region, WorldId};

/// All that a world is told as it opens, but for its game.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Charter {
    pub name: String,
    pub kind: Option<String>,
    pub options: Map<String, Value>,
    pub is_persistent: bool,
    /// Makes the rooms of one template roll different numbers.
    pub salt: u64,
    pub room: RoomSettings,
    pub policy: Arc<Policy>,
    #[serde(default)]
    pub regions: Arc<[Region]>,
    /// Why edits are refused, if they are, and whether the store takes no writes at all.
    #[serde(default)]
    pub trouble: Option<String>,
    #[serde(default)]
    pub is_frozen: bool,
    /// Whether another host may take it over, so that a read must not tell of what is not durable.
    #[serde(default)]
    pub is_shared: bool,
    pub limits: ScriptLimits,
    /// Whether it would run scripts if its game had any, and whether it does.
    pub may_run_scripts: bool,
    pub runs_scripts: bool,
    pub shows_faults: bool,
}

#[derive(Debug)]
pub struct World {
    pub id: WorldId,
    pub name: String,
    pub charter: Charter,
    pub meta: WorldMeta,
    pub room: Room,
    pub dealings: Dealings,
    pub scripting: Scripting,
    pub images: Images,
    pub chat: Chat,
    pub residency: Residency,
    pub ledger: Ledger,
    pub keeper: Keeper,
    pub requests: Requests,
    pub jobs: Jobs,
    pub sweeper: Sweeper,
    pub reads: Vec<CellRead>,
    /// The pins that the room's light holds, and the last ticket from before there was that light.
    pub light_pins: HashMap<Slab, u32>,
    pub light_since: u64,
    pub players: HashMap<PlayerId, Player>,
    /// How many of them wait to enter, who has entered in this turn, and who is to go to another room.
    pub arrivals: usize,
    pub newcomers: Vec<PlayerId>,
    pub leavers: Vec<PlayerId>,
    /// Those whom the host wants to erase.
    pub forgetting: Vec<PlayerId>,
    /// How often it has begun a new epoch for all of them.
    pub rebuilds: u32,
    /// In milliseconds since 1970.
    pub clock: u64,
    pub is_stopping: bool,
    /// The edits since the host last counted them.
    applied: u64,
}

impl World {
    /// An embedder's `game` takes the place of the package's scripts.
    pub fn new(
        id: WorldId,
        charter: Charter,
        (meta, catalog): (WorldMeta, Catalog),
        package: Option<Arc<Package>>,
        game: Option<Box<dyn Game>>,
    ) -> Self {
        let Charter { name, kind, options, limits, .. } = charter.clone();
        let mut stored =
            RoomWorld::new(Arc::new(catalog), meta.settings.light.then_some(meta.settings.ambient));
        // A game that is started again does not roll the same numbers again.
        (stored.seed, stored.next_node) =
            (meta.seed ^ meta.revision.rotate_left(32) ^ charter.salt, meta.next_node);
        (stored.spawn, stored.bounds) = (meta.spawn, crate::game::bounds(meta.settings));
        stored.environment = serde_json::from_value(meta.environment.clone()).unwrap_or_default();
        stored.name = name.clone();

        let mut settings = charter.room.clone();
        package.iter().for_each(|package| settings.traits = package.traits.clone());
        let setting =
            Setting { name: name.clone(), kind, options, tick_rate: settings.rules.tick_rate, limits };
        let scripts = package.clone().filter(|_| charter.runs_scripts);
        let scripts = scripts.map(|package| Box::new(Scripts::new(package, setting, meta.is_created)) as _);
        let mut room = Room::new(settings, &stored, game.or(scripts));
        Self {
            id,
            name,
            ledger: Ledger::new(charter.is_frozen),
            charter,
            keeper: Keeper::new(room.scene_mut()),
            room,
            meta,
            dealings: Dealings::default(),
            scripting: Scripting::new(package),
            images: Images::default(),
            chat: Chat::default(),
            residency: Residency::new(id),
            requests: Requests::default(),
            jobs: Jobs::default(),
            sweeper: Sweeper::default(),
            reads: Vec::new(),
            light_pins: HashMap::default(),
            light_since: 0,
            players: HashMap::default(),
            arrivals: 0,
            newcomers: Vec::new(),
            leavers: Vec::new(),
            forgetting: Vec::new(),
            rebuilds: 0,
            clock: 0,
            is_stopping: false,
            applied: 0,
        }
    }

    pub fn submit(&mut self, mut request: Request, waiter: Waiter, out: &mut Output) {
        if self.charter.trouble.is_some() {
            request = Request::new(request.asker, request.maybe_repeat, self.unless_in_trouble(request.plan));
        }
        if let (RequestId::Named(key), true) = (request.asker.id, request.maybe_repeat) {
            out.ask_in(self.id, URGENT, WorldTask::FindReceipt(key));
        }
        // Players' views load between the chunks of a large edit, not after them.
        let priority = if request.is_large() { BULK } else { URGENT };
        request.slabs.iter().for_each(|slab| self.residency.pin(*slab, priority, out));
        self.requests.waiters.insert(request.asker.id, vec![waiter]);
        self.requests.waiting.push(request);
    }

    pub fn found(&mut self, found: Found, stats: &mut HostStats, out: &mut Output) {
        match found {
            Found::Slab(found) => {
                if let Some(found) = self.admit_slab(found, out) {
                    self.found_slab(found.slab, found.chunks, stats, out);
                    self.nodes_found(found.slab, found.nodes.trees, out);
                }
            }
            Found::Tree(root, tree) => {
                for slab in self.tree_found(root, tree) {
                    self.found(Found::Slab(slab), stats, out);
                }
            }
            Found::Player(id, record) => self.found_player(id, record, out),
            Found::Receipt(key, receipt) => self.found_receipt(key, receipt, out),
            Found::Pregenerated(call, Ok(Pregenerated { chunks, light, non_empty })) => {
                let reply = AdminReply::Pregenerated { generated: chunks.len() as u64, non_empty };
                self.ledger.next().generated.extend(chunks);
                self.ledger.next().light.extend(light);
                self.answer_when_durable(call, reply);
            }
            Found::Pregenerated(call, Err(error)) => out.fail(call, error),
            Found::Packed(packed) => self.room.packed(packed),
            Found::Surveyed(done) => self.room.surveyed(done),
            Found::Light(news) => self.found_light(news),
            Found::Job(job, news) => {
                // What the game wrote while the chunks were free is made before they are reserved.
                self.apply_game_writes(out);
                self.job_news(job, news, out);
                self.room.reserve(self.jobs.reservation());
            }
            Found::Swept(swept) => self.swept(swept),
            Found::Frozen(store) => self.frozen(store, out),
            Found::Refitted => {}
            Found::Postponed(call, read) => self.jobs.postponed.push((call, read)),
        }
    }

    pub fn committed(&mut self, out: &mut Output) {
        let release = self.ledger.committed();
        out.replies.extend(self.ledger.take_durable_reads());
        self.nodes_committed();
        self.room.stored(release.edited.into_iter().chain(release.generated));
        release.pins.into_iter().for_each(|slab| self.residency.unpin(slab, out));
        release.answers.into_iter().for_each(|(id, reply)| self.answer(id, Ok(reply), out));
        release.players.into_iter().for_each(|id| self.forget_if_saved(id));
    }

    /// The world's part of a tick, after the inputs.
    pub fn tick(&mut self, now: Duration, stats: &mut HostStats, out: &mut Output) {
        self.residency.tick += 1;
        if self.is_restoring() {
            if self.restore(out) {
                self.end_tick(now, stats, out);
            }
            return;
        }
        let (phase, mut last_mark) = (trace_span!(target: "phase", "edits").entered(), None);
        for request in self.requests.take_ready(&self.residency, &self.jobs) {
            // After the first request, only the game's hooks can have made more writes ready.
            let mark = self.room.last_write();
            if last_mark.replace(mark) != Some(mark) {
                self.apply_game_writes(out);
            }
            self.run(request, out);
        }
        self.advance_jobs(out);
        self.room.reserve(self.jobs.reservation());
        drop(phase);
        trace_span!(target: "phase", "game").in_scope(|| {
            self.play(now, out);
            self.work_on_images(out);
        });
        self.end_tick(now, stats, out);
    }

    /// Saves what the tick has changed, and serves the clients.
    fn end_tick(&mut self, now: Duration, stats: &mut HostStats, out: &mut Output) {
        let phase = trace_span!(target: "phase", "commit").entered();
        self.serve_scripts(now, out);
        if self.charter.is_persistent {
            self.sweep(out);
        }
        stats.edits += std::mem::take(&mut self.applied);
        self.save_environment(false);
        self.save_nodes(now, out);
        self.close_commit(out);
        drop(phase);

        trace_span!(target: "phase", "light").in_scope(|| {
            self.room.settle_light();
            self.finish_reads(out);
        });
        trace_span!(target: "phase", "sends").in_scope(|| self.room.send(now, &mut out.sends));
        let _phase = trace_span!(target: "phase", "loading").entered();
        for packing in self.room.take_packings() {
            out.ask_in(self.id, URGENT + 1, WorldTask::Pack(packing));
        }
        for survey in self.room.take_surveys() {
            out.ask_in(self.id, BULK, WorldTask::Survey(survey, self.room.catalog().clone()));
        }
        self.residency.walls = Some(self.room.catalog().walls().clone());
        // Pins first, so that a slab which one chunk leaves and another enters does not lose its place.
        let demands = self.room.take_demands();
        for demand in &demands {
            if let Demand::Want(pos, distance_squared) = *demand {
                self.residency.pin(Slab::of(pos), URGENT + 1 + distance_squared, out);
            }
        }
        self.serve_light(out);
        for demand in demands {
            if let Demand::Release(pos) = demand {
                self.residency.unpin(Slab::of(pos), out);
            }
        }
    }

    pub fn close_commit(&mut self, out: &mut Output) {
        self.meta.next_node = self.room.scene().next_id();
        out.commits.extend(
            self.ledger.close(&mut self.meta, self.room.catalog().table()).map(|commit| (self.id, commit)),
        );
    }

    /// Returns whether there was a slab to evict.
    pub fn evict_one(&mut self) -> bool {
        let Some(slab) = self.residency.evict() else { return false };
        self.unload_nodes(slab);
        slab.chunks().for_each(|pos| self.room.unload(pos));
        true
    }

    /// Players stay until their edits are answered. Their places are saved as they go, and then the world closes.
    pub fn wind_down(&mut self, out: &mut Output) {
        self.cancel_long_jobs(out);
        self.save_all_nodes();
        if !self.charter.is_frozen && (!self.is_settled() || self.scripting.lingering.is_some()) {
            return;
        }
        let mut present: Vec<_> =
            self.players.iter().filter_map(|(id, it)| Some((it.connection()?, *id))).collect();
        present.sort_unstable();
        if present.is_empty() && self.scripting.is_settled() {
            out.notes.push(Note::Closed);
        }
        for (connection, id) in present {
            self.expel(id, connection, (CloseCode::Stopping, AdminError::stopping().message), out);
        }
    }

    /// Whether all that the world has accepted is answered and durable.
    pub fn is_settled(&self) -> bool {
        let is_answered =
            self.requests.waiters.is_empty() && self.reads.is_empty() && self.jobs.postponed.is_empty();
        is_answered && !self.has_game_writes() && self.ledger.is_settled() && self.images.is_settled()
    }

    /// Whether another tick would get something done with no new input.
    pub fn has_backlog(&self) -> bool {
        self.requests.has_backlog
            || self.ledger.is_due()
            || self.has_images_to_make()
            || self.is_stopping && (self.is_settled() || self.charter.is_frozen)
            || self.room.lighting().is_some_and(Lighting::is_busy)
    }

    pub fn keeps_history(&self) -> bool {
        self.meta.settings.history_days > 0
    }

    /// The number and the time of a new edit.
    pub fn number_edit(&mut self) -> (u64, u64) {
        self.meta.edits += 1;
        self.meta.edited_at = self.meta.edited_at.max(self.clock);
        self.void_history_if_off();
        (self.meta.edits, self.meta.edited_at)
    }

    /// Puts what makes an edit happen only once, and its author's name, in the next commit.
    pub fn receipt(&mut self, asker: &Asker, Ack { edit, changed, skipped, .. }: Ack) {
        self.applied += 1;
        if let RequestId::Named(key) = asker.id {
            self.ledger.next().receipts.push((key, Receipt { edit, changed, skipped }));
        }
        if let Some((player, request)) = asker.player {
            self.save_player(player, request);
            self.save_name(player);
        }
    }

    fn run(&mut self, request: Request, out: &mut Output) {
        let is_busy = request.meets(&self.jobs);
        let Request { asker, plan, areas, slabs, .. } = request;
        let outcome = match plan {
            Ok(Plan::Job(order)) => return self.jobs.add(asker, order),
            Ok(_) if is_busy => Err(Refusal::new(RefusalCode::Busy, "a large edit is under way there")),
            plan => plan.and_then(|plan| self.apply(&asker, plan, &areas, out)),
        };
        slabs.into_iter().for_each(|slab| self.residency.unpin(slab, out));
        match outcome {
            Ok(Some(ack)) => {
                self.receipt(&asker, ack);
                self.ledger.open.release.answers.push((asker.id, AdminReply::Edited(ack)));
            }
            other => self.answer(asker.id, other.map(|_| AdminReply::Edited(Ack::new(0, 0))), out),
        }
    }

    /// Answers a request that has not begun.
    pub fn withdraw(&mut self, id: RequestId, outcome: Result<AdminReply, Refusal>, out: &mut Output) {
        let Some(index) = self.requests.waiting.iter().position(|request| request.asker.id == id) else {
            return;
        };
        self.requests
            .waiting
            .remove(index)
            .slabs
            .into_iter()
            .for_each(|slab| self.residency.unpin(slab, out));
        self.answer(id, outcome, out);
    }

    pub fn answer(&mut self, id: RequestId, outcome: Result<AdminReply, Refusal>, out: &mut Output) {
        for waiter in self.requests.waiters.remove(&id).unwrap_or_default() {
            let (id, request) = match waiter {
                Waiter::Player(id, request) => (id, Some(request)),
                Waiter::Typist(id) => (id, None),
                Waiter::Script(errand) => {
                    self.reply(errand, for_script(outcome.clone()));
                    continue;
                }
                Waiter::Call(call) => {
                    out.replies.push((call, outcome.clone().map_err(AdminError::from)));
                    continue;
                }
            };
            let player = self.players.get_mut(&id).expect("a player stays until their requests are answered");
            player.unanswered -= 1;
            let outcome = match &outcome {
                Ok(AdminReply::Edited(ack)) => Some(Ok(*ack)),
                Ok(_) => None,
                // The store's own words name files on the server.
                Err(Refusal { code: code @ RefusalCode::Damaged, .. }) => {
                    Some(Err(Refusal::new(*code, "the server can't read that place")))
                }
                Err(refusal) => Some(Err(refusal.clone())),
            };
            match player.viewer().zip(outcome) {
                Some((viewer, outcome)) => self.answer_player(id, viewer, request, outcome),
                None => self.forget_if_saved(id),
            }
        }
    }

    pub fn answer_when_durable(&mut self, call: CallId, reply: AdminReply) {
        self.requests.waiters.insert(RequestId::Call(call), vec![Waiter::Call(call)]);
        self.ledger.open.release.answers.push((RequestId::Call(call), reply));
    }

    /// For an answer that rests on what is in memory.
    pub fn answer_read(&mut self, call: CallId, reply: Result<AdminReply, AdminError>, out: &mut Output) {
        match self.charter.is_shared && !self.ledger.is_settled() {
            true => self.ledger.reads.push((self.ledger.barrier(), call, reply)),
            false => out.replies.push((call, reply)),
        }
    }

    pub fn pin_until_durable(&mut self, slab: Slab, out: &mut Output) {
        self.residency.pin(slab, URGENT, out);
        self.ledger.open.release.pins.push(slab);
    }

    pub fn mark_unreadable(&mut self, pos: ChunkPos, error: AdminError) {
        // A generator that fails does so for a whole view.
        if !self.residency.failures.values().take(8).any(|known| *known == error) {
            tracing::error!(world = self.name, "{error}");
        }
        self.residency.failures.insert(pos, error);
        self.room.load(pos, None);
    }

    fn found_slab(
        &mut self,
        slab: Slab,
        chunks: Vec<Result<Loaded, AdminError>>,
        stats: &mut HostStats,
        out: &mut Output,
    ) {
        for (pos, loaded) in slab.chunks().zip(chunks) {
            stats.chunks_loaded += 1;
            match loaded {
                Ok(Loaded { chunk, unsaved }) => {
                    if unsaved && !self.charter.is_frozen {
                        self.ledger.next().generated.push((pos, chunk.clone()));
                        self.pin_until_durable(slab, out);
                    }
                    self.room.load(pos, Some(chunk));
                }
                Err(error) => {
                    stats.chunks_unreadable += 1;
                    self.mark_unreadable(pos, error);
                }
            }
        }
    }

    fn found_receipt(
        &mut self,
        key: RequestKey,
        found: Result<Option<Receipt>, StoreError>,
        out: &mut Output,
    ) {
        let id = RequestId::Named(key);
        let outcome = match found {
            Ok(Some(_)) | Err(_) if self.charter.is_frozen => return self.leave_unknown(id, out),
            Ok(Some(Receipt { edit, changed, skipped })) => {
                Ok(AdminReply::Edited(Ack::new(edit, changed).skipping(skipped)))
            }
            Err(error) => Err(unreadable(error)),
            Ok(None) => {
                let waiting = self.requests.waiting.iter_mut().filter(|request| request.asker.id == id);
                return waiting.for_each(|request| request.maybe_repeat = false);
            }
        };
        self.withdraw(id, outcome, out);
    }
}

fn for_script(outcome: Result<AdminReply, Refusal>) -> worldd_script::Reply {
    match outcome.map_err(AdminError::from) {
        Ok(AdminReply::Edited(ack)) => Ok(json!({"edit": ack.edit, "changed": ack.changed})),
        Ok(_) => Ok(Value::Null),
        Err(error) => Err(Failure::from(error)),
    }
}
