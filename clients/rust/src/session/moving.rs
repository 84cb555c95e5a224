//! How a session moves its player: by commands, or by saying where they are.

use std::time::Duration;

use worldd_motion::{COMMAND_RATE, WalkCommand, WalkState};
use worldd_protocol::records::OwnState;
use worldd_protocol::{Channel, ClientMessage, ProtocolError, Refusal};
use worldd_schema::{NodeId, Transform};

use super::Session;
use crate::walker::is_later;
use crate::{Error, Event};

/// After this many seconds without a trusted move, the last one is repeated reliably.
const REST_AFTER: f64 = 0.2;

/// What has been sent of the player's movement on one connection.
#[derive(Debug, Default)]
pub struct Moves {
    teleports_asked: u32,
    teleport_refusal: Option<Refusal>,
    sequence: u64,
    /// Whether the last trusted move went out only as a datagram.
    is_unsure: bool,
    /// The steps since the last frame, and its time.
    unsent: u32,
    sent: Option<f64>,
}

impl Session {
    /// Where the player is, by prediction.
    pub fn transform(&self) -> Transform {
        self.walker.transform(&self.mirror)
    }

    /// The player's predicted body.
    pub fn body(&self) -> WalkState {
        self.walker.state
    }

    /// Where to draw a node, as of the last time given.
    pub fn shown(&self, node: NodeId) -> Option<Transform> {
        self.mirror.shown(node)
    }

    /// The server's tick at which other nodes are shown.
    pub fn shown_tick(&self) -> f64 {
        self.mirror.clock.shown_tick()
    }

    /// Predicts one step of 1/60 s, and queues it for [`Session::advance`]. It returns false and does nothing
    /// without block definitions, until the body's state and the ground there have arrived, and while 64 commands are
    /// not executed.
    pub fn walk(&mut self, command: WalkCommand) -> bool {
        let walks =
            self.is_playing() && self.walker.walk(command, self.rules.trusted_moves, &mut self.mirror);
        self.link.moves.unsent += u32::from(walks);
        walks
    }

    /// How many commands the server has yet to execute.
    pub fn pending_steps(&self) -> usize {
        self.walker.unexecuted()
    }

    /// Whether the body is still, and the server has been told all that led to that.
    pub fn is_at_rest(&self) -> bool {
        let is_still = self.body().is_at_rest() || self.is_needless(self.walker.idle());
        is_still && self.pending_steps() == 0 && self.link.moves.unsent == 0
    }

    /// Whether a command would change nothing, and so need not be walked.
    pub fn is_needless(&self, command: WalkCommand) -> bool {
        self.walker.is_needless(command, self.rules.trusted_moves, &self.mirror)
    }

    /// Moves the player, if the server trusts moves.
    pub fn set_transform(&mut self, transform: Transform) -> Result<(), Error> {
        if !self.rules.trusted_moves {
            return Err(Error::Invalid(
                "this server moves players by their commands, so use walk or teleport, or set its \
                 players.trusted_moves"
                    .into(),
            ));
        }
        check_place(transform)?;
        if self.is_playing() {
            self.walker.put(transform, &mut self.mirror);
            self.send_movement(self.link.movement_channel());
        }
        Ok(())
    }

    /// Whether the last trusted move may have been lost.
    pub fn is_move_unsure(&self) -> bool {
        self.link.moves.is_unsure
    }

    /// Sends the steps that wait, or repeats the last trusted move reliably if it may have been lost.
    pub fn confirm_move(&mut self) {
        if self.link.moves.is_unsure || self.link.moves.unsent > 0 {
            self.send_movement(Channel::Control);
        }
    }

    /// Asks to be put somewhere.
    pub fn request_teleport(&mut self, to: Transform) {
        self.confirm_move();
        self.link.moves.teleports_asked += 1;
        self.link.moves.teleport_refusal = None;
        self.link.send(Channel::Control, &ClientMessage::TeleportRequest(to));
    }

    /// Whether a request to teleport has no answer yet.
    pub fn is_teleporting(&self) -> bool {
        self.link.moves.teleports_asked > 0
    }

    /// Why the last request to teleport was refused, if it was.
    pub fn take_teleport_refusal(&mut self) -> Option<Refusal> {
        self.link.moves.teleport_refusal.take()
    }

    /// Tells the session the transport's round trip, which serves until it has timed a command of its own.
    pub fn set_round_trip(&mut self, round_trip: Duration) {
        self.mirror.clock.set_round_trip(round_trip.as_secs_f64());
    }

    /// When the next frame of movement is due, and on which channel.
    pub(super) fn movement_due(&self) -> Option<(f64, Channel)> {
        let (Moves { unsent, sent, is_unsure, .. }, period) = (&self.link.moves, self.mirror.clock.period);
        let after = |seconds: f64| sent.map_or(0.0, |sent| sent + seconds);
        // A full batch goes at once, so that frames keep to the rhythm of the steps and not to a timer beside it.
        if *unsent >= COMMAND_RATE.div_ceil(self.rules.send_rate.max(1).into()) {
            Some((after(0.5 * period), self.link.movement_channel()))
        } else if *unsent > 0 || self.pending_steps() > 0 {
            Some((after(1.5 * period), self.link.movement_channel()))
        } else {
            is_unsure.then(|| (after(REST_AFTER), Channel::Control))
        }
    }

    pub(super) fn send_movement(&mut self, channel: Channel) {
        let moves = &mut self.link.moves;
        (moves.unsent, moves.sent) = (0, Some(self.mirror.clock.now));
        if self.rules.trusted_moves {
            (moves.sequence, moves.is_unsure) = (moves.sequence + 1, channel == Channel::Datagram);
            let (sequence, teleport, transform) = (moves.sequence, self.walker.teleports, self.transform());
            self.link.send(channel, &ClientMessage::Move { sequence, teleport, transform });
            self.mirror.confirm(&self.walker.state);
        } else if self.pending_steps() > 0 {
            self.link.send(channel, &self.walker.message());
        }
    }

    pub(super) fn moved(&mut self, tick: u64, data: &[u8], own: &[u8]) -> Result<(), ProtocolError> {
        self.mirror.move_nodes(tick, data, &mut self.events)?;
        if !own.is_empty() && !self.rules.trusted_moves {
            let was_wrong = self.walker.reconcile(tick, OwnState::take(own)?, &mut self.mirror)?;
            self.events.stats.corrections += u64::from(was_wrong);
        }
        Ok(())
    }

    pub(super) fn teleported(&mut self, id: u32, requested: bool, transform: Transform) {
        let moves = &mut self.link.moves;
        moves.teleports_asked = moves.teleports_asked.saturating_sub(requested.into());
        if self.rules.trusted_moves {
            (moves.is_unsure, moves.unsent) = (false, 0);
            self.events.stats.corrections += u64::from(!requested);
        }
        // The body's state may have overtaken this.
        if self.rules.trusted_moves || is_later(id, self.walker.teleports) {
            self.walker.teleports = id;
            self.walker.put(transform, &mut self.mirror);
            self.mirror.confirm(&self.walker.state);
        }
        self.events.push(Event::Teleported(transform));
    }

    pub(super) fn teleport_refused(&mut self, refusal: Refusal) {
        let moves = &mut self.link.moves;
        (moves.teleports_asked, moves.teleport_refusal) =
            (moves.teleports_asked.saturating_sub(1), Some(refusal));
    }
}

pub(crate) fn check_place(transform: Transform) -> Result<(), Error> {
    if transform.is_finite() {
        return Ok(());
    }
    let Transform { position, rotation, pitch, .. } = transform;
    Err(Error::Invalid(format!("{position}, turned by {rotation} and pitched by {pitch}, is not a place")))
}
