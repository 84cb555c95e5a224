//! Turns what a room tells its game into calls of a script's hooks.

use worldd_physics::{Contact, Phase};
use worldd_scene::{Query, Timer};
use worldd_schema::NodeId;
use worldd_sim::{
    BlockEvent, BlockEventKind, BulkEvent, CommandEvent, EditEvent, Game, HookResult, Stage, UseEvent,
    UseTarget, WriteEvent,
};
use worldd_voxel::PlayerId;

use crate::natives::touched;
use crate::{Plain, Scripts};

/// A player's `leave` may take this share of a tick's budget, even if that is spent.
const LEAVING_SHARE: i64 = 10;

impl Game for Scripts {
    fn start(&mut self, stage: &mut Stage) -> HookResult {
        if self.vm.is_none() {
            self.build(stage);
        }
        Ok(())
    }

    fn stop(&mut self, stage: &mut Stage) -> HookResult {
        self.keep_time(stage);
        self.with_own_budget(self.desk.limits.steps_to_start(), |scripts| _ = scripts.now(stage, "stop", []));
        Ok(())
    }

    fn player_joined(&mut self, stage: &mut Stage, player: NodeId) -> HookResult {
        self.migrate(stage);
        let guest = stage.owner(player).and_then(|id| self.desk.guests.get_mut(&id));
        let data = guest.map(|guest| guest.data.take());
        self.surely(stage, "join", [player.into(), data.into()])
    }

    fn player_leaving(&mut self, stage: &mut Stage, player: NodeId) -> HookResult {
        self.catch_up(stage);
        match self.desk.limits.steps_per_tick {
            steps if self.steps < i64::from(steps) / LEAVING_SHARE => self
                .with_own_budget(i64::from(steps) / LEAVING_SHARE, |it| {
                    _ = it.now(stage, "leave", [player.into()])
                }),
            _ => _ = self.now(stage, "leave", [player.into()]),
        }
        Ok(())
    }

    fn allow_edit(&mut self, stage: &mut Stage, event: &mut EditEvent) -> bool {
        let edit = || {
            let blocks = [("before", (&event.before).into()), ("after", (&event.after).into())];
            Plain::record(
                [("at", event.at.into()), ("structure", event.structure.into())].into_iter().chain(blocks),
            )
        };
        match self.verdict(stage, "allow_edit", event.player, edit) {
            block @ Plain::Text(_) => match block.text().and_then(|block| Ok(stage.state_id(block)?)) {
                Ok(state) => event.after = stage.key(state).clone(),
                Err(cause) => return self.complain(format!("allow_edit has returned no block: {cause}")),
            },
            verdict => return verdict == Plain::Bool(true),
        }
        true
    }

    fn allow_bulk(&mut self, stage: &mut Stage, event: &BulkEvent) -> bool {
        // Otherwise one who may not set a cell could fill it.
        if !self.heard.contains("allow_bulk") {
            return event.by_operator || !self.heard.contains("allow_edit");
        }
        let (min, max) = event.area.map(|area| (area.min(), area.max())).unzip();
        let edit =
            || Plain::record([("is_undo", event.is_undo.into()), ("min", min.into()), ("max", max.into())]);
        self.verdict(stage, "allow_bulk", event.player, edit) == Plain::Bool(true)
    }

    fn allow_chat(&mut self, stage: &mut Stage, player: NodeId, text: &mut String) -> bool {
        let Some(player) = stage.owner(player) else { return false };
        match self.verdict(stage, "allow_chat", player, || text.as_str().into()) {
            Plain::Text(changed) => *text = String::from_utf8_lossy(&changed).into(),
            verdict => return verdict == Plain::Bool(true),
        }
        true
    }

    fn allow_use(&mut self, stage: &mut Stage, event: &UseEvent) -> bool {
        let (node, block) = match &event.target {
            UseTarget::Block(at, key) => (None, Some((*at, key))),
            UseTarget::StructureBlock(node, at, key) => (Some(*node), Some((*at, key))),
            UseTarget::Node(node) => (Some(*node), None),
            _ => (None, None),
        };
        let (at, block) = block.unzip();
        let used = || {
            Plain::record([
                ("node", node.into()),
                ("at", at.into()),
                ("block", block.into()),
                ("held", (&event.held).into()),
            ])
        };
        self.verdict(stage, "allow_use", event.player, used) == Plain::Bool(true)
    }

    fn allow_write(&mut self, stage: &mut Stage, event: &WriteEvent) -> bool {
        let names = [("trait", (*event.trait_name).into()), ("field", (*event.field).into())];
        let write = || {
            Plain::record(
                [("node", event.node.into()), ("value", event.value.clone().into())].into_iter().chain(names),
            )
        };
        stage
            .owner(event.from)
            .is_some_and(|player| self.verdict(stage, "allow_write", player, write) == Plain::Bool(true))
    }

    fn command(&mut self, stage: &mut Stage, event: &CommandEvent) -> HookResult {
        self.surely(stage, "command", [(*event.name).into(), event.from.into(), event.value.clone().into()])
    }

    fn block_changed(&mut self, stage: &mut Stage, event: &BlockEvent) -> HookResult {
        let kind = match event.kind {
            BlockEventKind::Built => "built",
            BlockEventKind::Broken => "broken",
            _ => "changed",
        };
        let event = Plain::record([
            ("kind", kind.into()),
            ("at", event.at.into()),
            ("before", (&event.before).into()),
            ("after", (&event.after).into()),
            ("player", event.player.and_then(|id| stage.player(id)).into()),
            ("structure", event.structure.into()),
        ]);
        self.surely(stage, "block", [event])
    }

    fn timer(&mut self, stage: &mut Stage, timer: &Timer) -> HookResult {
        self.migrate(stage);
        self.surely(stage, "timer", [timer.name.as_str().into(), timer.node.into()])
    }

    fn entered(&mut self, stage: &mut Stage, query: Query, node: NodeId) -> HookResult {
        self.migrate(stage);
        self.transition(stage, "entered", query, node)
    }

    fn exited(&mut self, stage: &mut Stage, query: Query, node: NodeId) -> HookResult {
        self.transition(stage, "exited", query, node)
    }

    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        self.migrate(stage);
        if !self.is_dozing
            && self.call(stage, ("tick", padded([stage.tick_seconds().into()]))) == Plain::Bool(false)
        {
            (self.dozing_bytes, self.is_dozing) = (self.memory_bytes(), true);
        }
        Ok(())
    }

    fn contact(&mut self, stage: &mut Stage, contact: &Contact) -> HookResult {
        if !self.heard.contains("contact") || !stage.is_alive(contact.node) {
            return Ok(());
        }
        let phase = match contact.phase {
            Phase::Began => "began",
            Phase::Persisted => "persisted",
            _ => "ended",
        };
        let [(_, other), cell] = touched(contact.other);
        let sizes = [
            ("point", contact.point.into()),
            ("normal", contact.normal.into()),
            ("impulse", contact.impulse.into()),
        ];
        let arguments = [
            contact.node.into(),
            Plain::record([("phase", phase.into()), ("other", other), cell].into_iter().chain(sizes)),
        ];
        match contact.phase {
            Phase::Persisted => _ = self.now(stage, "contact", arguments),
            _ => self.surely(stage, "contact", arguments)?,
        }
        Ok(())
    }

    fn landed(&mut self, stage: &mut Stage, walker: NodeId, speed: f64) -> HookResult {
        if stage.is_alive(walker) {
            self.surely(stage, "landed", [walker.into(), speed.into()])
        } else {
            Ok(())
        }
    }

    fn fell_out(&mut self, stage: &mut Stage, node: NodeId) -> HookResult {
        if stage.is_alive(node) { self.surely(stage, "fell_out", [node.into()]) } else { Ok(()) }
    }

    fn after_physics(&mut self, stage: &mut Stage) -> HookResult {
        self.now(stage, "after_physics", [stage.tick_seconds().into()]);
        Ok(())
    }

    fn hears_blocks(&self) -> bool {
        self.heard.contains("block")
    }

    fn takes_timers(&self) -> bool {
        self.is_ready()
    }
}

impl Scripts {
    fn now<const N: usize>(&mut self, stage: &mut Stage, hook: &'static str, arguments: [Plain; N]) -> Plain {
        if self.heard.contains(hook) { self.call(stage, (hook, padded(arguments))) } else { Plain::Nil }
    }

    fn surely<const N: usize>(
        &mut self,
        stage: &mut Stage,
        hook: &'static str,
        arguments: [Plain; N],
    ) -> HookResult {
        if self.heard.contains(hook) {
            self.deliver(stage, (hook, padded(arguments)));
        }
        Ok(())
    }

    /// A hook that fails or can't run refuses, or a fault would open what it guards.
    fn verdict(
        &mut self,
        stage: &mut Stage,
        hook: &'static str,
        player: PlayerId,
        subject: impl FnOnce() -> Plain,
    ) -> Plain {
        if !(self.heard.contains(hook) || hook == "allow_use" && self.heard.contains("use")) {
            return Plain::Bool(true);
        }
        self.catch_up(stage);
        stage
            .player(player)
            .map_or(Plain::Nil, |player| self.call(stage, (hook, padded([player.into(), subject()]))))
    }

    fn transition(
        &mut self,
        stage: &mut Stage,
        hook: &'static str,
        query: Query,
        node: NodeId,
    ) -> HookResult {
        self.keep_time(stage);
        for place in 1..=self.desk.queries.len() {
            if self.desk.queries.get(place - 1) == Some(&query) {
                self.deliver(stage, (hook, padded([(place as f64).into(), node.into()])));
            }
        }
        Ok(())
    }

    /// Hands over what could not be read of the nodes that have loaded, before any other hook sees them.
    fn migrate(&mut self, stage: &mut Stage) {
        self.catch_up(stage);
        if !self.heard.contains("migrate") || !self.is_ready() {
            return;
        }
        for node in stage.take_unread() {
            for (name, fields) in stage.unread_fields(node) {
                let old = Plain::record(fields.into_iter().map(|(name, value)| (name, value.into())));
                if stage.is_alive(node)
                    && self.now(stage, "migrate", [(*name).into(), node.into(), old]) == Plain::Bool(true)
                {
                    stage.forget_unread(node, &name);
                }
            }
        }
        if !self.is_ready() {
            stage.recall_unread();
        }
    }
}

fn padded<const N: usize>(arguments: [Plain; N]) -> [Plain; 3] {
    let mut arguments = arguments.into_iter();
    std::array::from_fn(|_| arguments.next().unwrap_or_default())
}
