//! The parameters of `workflow_transition`, as models really give them.

use serde_json::Value;
use wf_base::text;
use wf_state::{Action, Caller, Summary, Transition};

use wf_engine::Rejection;

const CONTENT_NAMES: [&str; 14] = [
    "content",
    "contents",
    "plan",
    "todos",
    "titles",
    "notes",
    "note",
    "text",
    "body",
    "markdown",
    "learned",
    "learning",
    "learnings",
    "solution",
];

/// A key that plainly means one of the tool's is taken for it. Any other is named in a refusal,
/// since what it holds would be lost.
pub fn read(input: &Value, caller: Caller) -> Result<(Transition, Summary), Rejection> {
    let Some(action) = input["action"].as_str() else {
        return Err(Rejection::usage("Nothing was done: the parameter \"action\" is missing."));
    };
    let action = action.parse::<Action>().map_err(|error| Rejection::usage(error.to_string()))?;
    let mut contents = Vec::new();
    let mut transition = Transition::new(action, "", caller);
    let mut summary = Summary::default();
    let is_hand_in = action == Action::ImplDone;
    // With nothing else beside it, the `message` or `summary` of a hand-in is its notes.
    let can_commit = action == Action::CompoundDone
        || (is_hand_in && ["content", "learned", "title"].iter().any(|key| input[key].is_string()));
    for (key, value) in input.as_object().into_iter().flatten() {
        let value = match value {
            Value::Null => continue,
            Value::String(text) if text.trim().is_empty() => continue,
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        match key.to_lowercase().replace(['_', '-'], "").as_str() {
            "action" => {}
            "message" | "commitmessage" if can_commit => transition.message = Some(value),
            "title" if can_commit => summary.title = value,
            "summary" if can_commit => summary.behaviour = value,
            "limits" if can_commit => summary.limits = value,
            "learned" | "learning" | "learnings" if is_hand_in => transition.learned = Some(value),
            // With the content in its own key, these have no use in other actions.
            "message" | "summary" if input["content"].as_str().is_none_or(str::is_empty) => {
                contents.push(value)
            }
            "message" | "summary" | "title" | "limits" => {}
            name if CONTENT_NAMES.contains(&name)
                && (name != "todos" || action == Action::SetTodos) =>
            {
                contents.push(value)
            }
            _ => {
                return Err(Rejection::usage(format!(
                    "Nothing was done: {action} has no parameter \"{}\". Put the text in \"content\".",
                    text::gist(key, 60)
                )));
            }
        }
    }
    transition.content = text::paragraphs(contents);
    Ok((transition, summary))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_wrong_key_is_taken_or_named() {
        let content = |input: Value| read(&input, Caller::Attended).map(|(it, _)| it.content);
        assert_eq!(content(json!({"action": "approvePlan", "plan": "Go."})).unwrap(), "Go.");
        assert_eq!(content(json!({"action": "implDone", "summary": "Did."})).unwrap(), "Did.");
        assert_eq!(content(json!({"action": "setTodos", "todos": ["a"]})).unwrap(), r#"["a"]"#);
        let refusal = content(json!({"action": "implDone", "stuff": "Did."})).unwrap_err();
        assert!(refusal.to_string().contains("\"stuff\""));
    }
}
