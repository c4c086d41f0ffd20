//! What the state machine's data says, to the person and to the agent.

mod next;
mod notice;
mod phrases;
mod question;
mod refusal;

pub use self::next::NO_WORKFLOW;
pub(crate) use self::next::{next_call, way_on};
pub(crate) use self::notice::{for_agent, for_log, for_person, joined};
pub use self::phrases::unavailable;
pub(crate) use self::phrases::*;
pub(crate) use self::question::Spelling;
pub use self::question::{Asking, Choice};
pub(crate) use self::refusal::Refusing;
