//! A host as the agent of `wf run`.

use wf_state::settings::vendor_of;

use super::{Adapter, adapter};

/// The host in a model's name such as `claude` or `codex:MODEL`, and its own name for the model.
fn parse(model: &str) -> Option<(&'static dyn Adapter, Option<&str>)> {
    Some((adapter(model.split(':').next()?)?, vendor_of(model)?.1))
}

/// If `model` is a host's: the host's name for people, and the command that has it carry on.
pub fn command_for(model: &str) -> Option<(&'static str, Vec<String>)> {
    let (adapter, own_name) = parse(model)?;
    let mut command = vec![adapter.name()];
    command.extend(adapter.headless());
    command.extend(own_name.into_iter().flat_map(|model| ["--model", model]));
    let prompt = format!("{}wf:workflow resume", adapter.sigil());
    Some((adapter.title(), command.into_iter().map(str::to_owned).chain([prompt]).collect()))
}

/// Why a cap in dollars would not hold for an agent on `model`.
pub fn obstacle_to_cap(model: &str) -> Option<String> {
    Some(format!(
        "{} does not tell wf what its agent costs, so --max-cost would not hold. Leave it out, and \
         limit each task with the setting maxTokens.",
        parse(model)?.0.title()
    ))
}

/// If `model` is a host's: the command that opens its latest session in a folder.
pub fn reopening(model: &str) -> Option<&'static str> {
    Some(parse(model)?.0.reopening())
}

/// If `model` is a host's: what has to be said beside any figure in dollars.
pub fn unknown_cost(model: &str) -> Option<String> {
    Some(format!(
        "Dollars leave the agent out: {} does not tell wf its cost.",
        parse(model)?.0.title()
    ))
}
