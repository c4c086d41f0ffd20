//! How the caller follows the work, and stops it.

use wf_base::process::Cancel;
use wf_state::{Usage, Workflow};
use wf_verify::ApiKey;

/// Is told what the engine is doing, from any thread. Each method does nothing by default.
pub trait Observer: Sync {
    /// The engine takes up the effect that `workflow` has pending.
    fn effect_began(&self, _workflow: &Workflow) {}

    /// A preflight command starts or ends.
    fn check(&self, _news: wf_checks::Progress) {}

    /// The command that is running has printed `line`.
    fn check_printed(&self, _command: &str, _line: &str) {}

    /// How the pull request stands, in a line.
    fn pull_request(&self, _news: &str) {}

    /// A reviewer does something new.
    fn reviewer(&self, _news: wf_verify::Progress) {}

    /// A reviewer's model has answered one request.
    fn reviewer_used(&self, _usage: Usage) {}
}

impl Observer for () {}

/// The caller's part in a piece of work.
#[derive(Clone)]
pub struct Watch<'a> {
    /// Is told of the work.
    pub observer: &'a dyn Observer,
    /// Raising this interrupts the work, as Ctrl-C does.
    pub cancel: Cancel,
    /// Whether somebody would rather decide than wait out a rate limit.
    pub person_present: bool,
    /// The key that the agent's program was started with, which reviewers get too.
    pub api_key: Option<ApiKey>,
}

impl<'a> Watch<'a> {
    /// A person is taken to be there.
    pub fn new(observer: &'a dyn Observer, cancel: Cancel) -> Self {
        Self { observer, cancel, person_present: true, api_key: None }
    }

    /// For a caller that neither follows nor interrupts.
    pub fn unobserved() -> Self {
        Self::new(&(), Cancel::default())
    }

    /// The same, with or without a person there.
    pub fn with_person_present(self, person_present: bool) -> Self {
        Self { person_present, ..self }
    }
}
