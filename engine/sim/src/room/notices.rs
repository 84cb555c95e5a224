//! Hands what the game has to say to the clients that it is for.

use foldhash::HashMap;
use worldd_protocol::{Channel, ServerMessage};
use worldd_scene::Scene;
use worldd_schema::NodeId;

use super::{Room, ViewerId, viewer};
use crate::To;
use crate::viewer::Viewer;

impl Room {
    /// Sends a client a message on its control channel, unless it is behind with reading.
    pub fn notify(&mut self, id: ViewerId, message: &ServerMessage) {
        viewer(&mut self.viewers, id).tell(message);
    }

    /// Sends a client one that must not be lost.
    pub fn notify_surely(&mut self, id: ViewerId, message: &ServerMessage) {
        viewer(&mut self.viewers, id).outbox.push(Channel::Control, message);
    }

    /// Answers a `Complete`. A client that is behind gets only its last answer, once it has caught up.
    pub fn answer_completions(&mut self, id: ViewerId, message: ServerMessage) {
        let viewer = viewer(&mut self.viewers, id);
        viewer.completions = (viewer.space() == 0).then(|| Box::new(message.clone()));
        viewer.tell(&message);
    }

    /// Sends a message that must not be lost, to all or to the operators alone.
    pub fn notify_all(&mut self, message: &ServerMessage, operators_only: bool) {
        let told =
            self.viewers.iter_mut().flatten().filter(|viewer| !operators_only || viewer.gate.is_operator());
        told.for_each(|viewer| viewer.outbox.push(Channel::Control, message));
    }

    /// Whether the game or an operator has changed the environment, and clients have yet to hear.
    pub fn has_new_environment(&self) -> bool {
        self.stage.weather.is_news
    }

    pub(super) fn post_commands(&mut self) {
        let Self { stage, viewers, by_node, .. } = self;
        for (to, letter) in stage.outgoing.drain(..) {
            each(&to, &stage.scene, viewers, by_node, |viewer| viewer.post(&letter, &stage.scene));
        }
    }

    pub(super) fn post_notices(&mut self) {
        let Self { stage, viewers, by_node, .. } = self;
        for (to, line) in stage.lines.drain(..) {
            let message = ServerMessage::Chat(Box::new(line));
            each(&to, &stage.scene, viewers, by_node, |viewer| viewer.tell(&message));
        }
        let is_news = std::mem::take(&mut stage.weather.is_news);
        for viewer in viewers.iter_mut().flatten().filter(|_| is_news || self.owes_environment) {
            viewer.lacks_environment |= is_news;
            if viewer.lacks_environment && viewer.space() > 0 {
                viewer.lacks_environment = false;
                viewer.tell(&ServerMessage::Environment(stage.environment()));
            }
        }
        if is_news || self.owes_environment {
            self.owes_environment = self.viewers.iter().flatten().any(|viewer| viewer.lacks_environment);
        }
    }
}

fn each(
    to: &To,
    scene: &Scene,
    viewers: &mut [Option<Viewer>],
    by_node: &HashMap<NodeId, ViewerId>,
    mut visit: impl FnMut(&mut Viewer),
) {
    let listed = match to {
        To::Player(node) => std::slice::from_ref(node),
        To::Players(nodes) => &nodes[..],
        To::All | To::Team(_) => {
            let is_meant =
                |node| if let To::Team(team) = to { scene.team(node) == Some(*team) } else { true };
            return viewers.iter_mut().flatten().filter(|viewer| is_meant(viewer.node)).for_each(visit);
        }
    };
    listed.iter().filter_map(|node| by_node.get(node)).for_each(|id| visit(viewer(viewers, *id)));
}
