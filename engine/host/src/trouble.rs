//! A room whose store is short of space, or takes no writes at all.
//!
//! In the second case the room is *frozen*: its ledger is held for good, so it can acknowledge nothing, and the host
//! starts it again from the store once that has recovered.

use worldd_protocol::{Refusal, RefusalCode};

use crate::requests::{Plan, RequestId, Waiter};
use crate::world::World;
use crate::{AdminError, AdminRequest, ErrorKind, Output};

impl World {
    /// A repeat still gets its first answer, since that goes before a refusal.
    pub fn unless_in_trouble(&self, plan: Result<Plan, Refusal>) -> Result<Plan, Refusal> {
        match (&self.charter.trouble, plan?) {
            (_, plan @ Plan::UseNode(..)) | (None, plan) => Ok(plan),
            (Some(trouble), _) => Err(Refusal::new(RefusalCode::Busy, trouble)),
        }
    }

    pub fn check_store_for(&self, request: &AdminRequest) -> Result<(), AdminError> {
        let is_refused = match request {
            AdminRequest::Pregen(_) => true,
            AdminRequest::SetSpawn(_)
            | AdminRequest::Configure(_)
            | AdminRequest::Stage(_)
            | AdminRequest::Export(..)
            | AdminRequest::Snapshot => self.charter.is_frozen,
            _ => false,
        };
        let trouble = self.charter.trouble.as_ref().filter(|_| is_refused);
        trouble.map_or(Ok(()), |trouble| Err(AdminError::new(ErrorKind::Unavailable, trouble)))
    }

    /// A frozen store may show a commit that was never synced. Players repeat such a request at the next welcome.
    pub fn leave_unknown(&mut self, id: RequestId, out: &mut Output) {
        for waiter in self.requests.waiters.remove(&id).unwrap_or_default() {
            match waiter {
                Waiter::Call(call) => out.fail(call, unknown_outcome("the store has failed")),
                Waiter::Player(player, _) => {
                    self.players.get_mut(&player).into_iter().for_each(|it| it.unanswered -= 1)
                }
                Waiter::Typist(_) | Waiter::Script(_) => {}
            }
        }
        self.withdraw(id, Err(Refusal::new(RefusalCode::Busy, "nobody hears this")), out);
    }
}

pub fn unknown_outcome(cause: &str) -> AdminError {
    let mend = "an edit may or may not have been stored. Repeat it with the same Idempotency-Key once /readyz is green";
    AdminError::new(ErrorKind::Failed, format!("{cause}, so {mend}"))
}
