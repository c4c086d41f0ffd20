//! Reads Pi's JSON event stream. Pi exits with 0 after most failures, so the events decide.

use serde::Deserialize;
use serde_json::Value;
use wf_base::text::{one_line, shorten};

use crate::Activity;

/// Why an attempt gave no usable answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    TimedOut(String),
    RateLimited(String),
    Other(String),
}

impl Problem {
    pub fn text(&self) -> &str {
        let (Self::TimedOut(text) | Self::RateLimited(text) | Self::Other(text)) = self;
        text
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Spent {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost: f64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    content: Vec<Value>,
    stop_reason: String,
    error_message: Option<String>,
    provider: String,
    model: String,
    usage: Value,
}

impl Message {
    fn tokens(&self, kinds: &[&str]) -> u64 {
        kinds.iter().filter_map(|kind| self.usage[kind].as_u64()).sum()
    }

    fn has_usage(&self) -> bool {
        self.tokens(&["input", "output", "cacheRead"]) > 0
    }
}

/// What one Pi process has said so far.
#[derive(Debug, Default)]
pub(crate) struct Transcript {
    /// What this attempt and all earlier ones have cost.
    pub spent: Spent,
    last: Option<Message>,
    /// Whether Pi sent `agent_settled`. The versions that send it also notice a cut stream.
    has_settled: bool,
    /// Whether a message that was certainly whole came without a token count.
    server_omits_usage: bool,
}

impl Transcript {
    pub fn after(spent: Spent) -> Self {
        Self { spent, ..Self::default() }
    }

    /// Takes in a line of output, and returns what the reviewer is now doing if that changed.
    pub fn read(&mut self, line: &[u8]) -> Option<Activity> {
        // One of these comes for each token, and may repeat the whole message so far.
        if line.starts_with(br#"{"type":"message_update""#) {
            return None;
        }
        let mut event: Value = serde_json::from_str(&without_lone_surrogates(line)).ok()?;
        match event["type"].as_str()? {
            "turn_start" => Some(Activity::Thinking),
            "agent_settled" => {
                self.has_settled = true;
                None
            }
            "tool_execution_start" => {
                let arguments = &event["args"];
                let detail =
                    ["command", "pattern", "path"].iter().find_map(|it| arguments[it].as_str());
                Some(Activity::Tool {
                    tool: one_line(event["toolName"].as_str()?),
                    detail: shorten(&one_line(detail.unwrap_or("")), 80),
                })
            }
            "auto_retry_start" => Some(Activity::Retrying {
                reason: brief(event["errorMessage"].as_str().unwrap_or("an error")),
                wait_millis: event["delayMs"].as_u64().unwrap_or(0),
            }),
            "message_end" if event["message"]["role"] == "assistant" => {
                // An unreadable message still replaces the one before, which is not the answer.
                self.add_message(
                    serde_json::from_value(event["message"].take()).unwrap_or_default(),
                );
                None
            }
            _ => None,
        }
    }

    fn add_message(&mut self, message: Message) {
        self.spent.input_tokens += message.tokens(&["input", "cacheRead", "cacheWrite"]);
        self.spent.output_tokens += message.tokens(&["output"]);
        self.spent.cost += message.usage["cost"]["total"].as_f64().unwrap_or(0.0);
        if message.stop_reason == "toolUse" && !message.has_usage() {
            self.server_omits_usage = true;
        }
        self.last = Some(message);
    }

    /// The text of the last message, whole or not.
    pub fn text(&self) -> String {
        let Some(message) = &self.last else { return String::new() };
        let text_parts = message.content.iter().filter(|part| part["type"] == "text");
        let texts: Vec<_> = text_parts.filter_map(|part| part["text"].as_str()).collect();
        texts.join("\n")
    }

    /// Why [`Self::text`] is not a whole answer from the model `asked` for, if it is not.
    pub fn problem(&self, asked: Option<&str>) -> Option<Problem> {
        let Some(message) = &self.last else {
            return Some(Problem::Other("Pi ended without a reply".to_owned()));
        };
        if message.stop_reason == "error" {
            return Some(provider_error(message.error_message.as_deref().unwrap_or("no reason")));
        }
        let Message { provider, model, .. } = message;
        if asked.is_some_and(|asked| !is_same_model(asked, provider, model)) {
            return Some(Problem::Other(one_line(&format!(
                "{provider}/{model} answered instead; name the model in full, as \
                 `pi --list-models` does"
            ))));
        }
        // Old Pi reports a cut stream as complete. The token count is the last thing that a server
        // sends, so a reply without one was probably cut.
        let seems_cut = !message.has_usage() && !self.has_settled && !self.server_omits_usage;
        let text = match message.stop_reason.as_str() {
            "stop" if seems_cut => "the reply came without a token count, so it seems cut; if \
                                    this server never sends one, update Pi"
                .to_owned(),
            "stop" => return None,
            "length" => "the reply was cut at the model's output limit".to_owned(),
            reason => format!("the reply was not finished ({})", brief(reason)),
        };
        Some(Problem::Other(text))
    }

    pub fn is_rate_limited(&self) -> bool {
        matches!(self.problem(None), Some(Problem::RateLimited(_)))
    }
}

/// JavaScript writes half of an emoji as an escape that strict JSON readers refuse.
fn without_lone_surrogates(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    if !line.contains("\\ud") {
        return line.into_owned();
    }
    // Escaped backslashes and whole pairs are matched too, so that no match begins inside one.
    let escapes =
        pattern!(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?<lone>\\ud[89a-f][0-9a-f]{2})");
    let replacement = |found: &regex::Captures<'_>| match found.name("lone") {
        Some(_) => "\u{FFFD}".to_owned(),
        None => found[0].to_owned(),
    };
    escapes.replace_all(&line, replacement).into_owned()
}

fn provider_error(message: &str) -> Problem {
    let rate_limit = pattern!(
        r"(?i)\b(429|529)\b|rate.?limit|too many requests|overloaded|resource.exhausted|throttl"
    );
    let bad_login = pattern!(r"(?i)\b40[13]\b|api.?key|unauthori[sz]ed");
    let text = format!("the provider answered with an error: {}", brief(message));
    if rate_limit.is_match(message) {
        Problem::RateLimited(text)
    } else if bad_login.is_match(message) {
        Problem::Other(text + "; check Pi's login or API key for it")
    } else {
        Problem::Other(text)
    }
}

/// `message` as one line that is short enough for a summary.
pub(crate) fn brief(message: &str) -> String {
    shorten(&one_line(message), 300)
}

/// `asked` may lack the provider, have slashes in its id, or end in a thinking level.
fn is_same_model(asked: &str, provider: &str, model: &str) -> bool {
    const LEVELS: [&str; 7] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
    let full_name = format!("{provider}/{model}");
    let names_it =
        |name: &str| name.eq_ignore_ascii_case(model) || name.eq_ignore_ascii_case(&full_name);
    match asked.rsplit_once(':') {
        Some((name, level)) if LEVELS.contains(&level) => names_it(name) || names_it(asked),
        _ => names_it(asked),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SETTLED: &str = r#"{"type":"agent_settled"}"#;

    fn message(stop: &str, tokens: u32, text: &str) -> String {
        format!(
            r#"{{"type":"message_end","message":{{"role":"assistant","content":[{{"type":"thinking","thinking":"hm"}},{{"type":"text","text":"{text}"}}],"api":"openai-completions","provider":"router","model":"vendor/big","usage":{{"input":{tokens},"output":{tokens},"cacheRead":{tokens},"cacheWrite":0,"cost":{{"total":0.5}}}},"stopReason":"{stop}","errorMessage":"{text}"}}}}"#
        )
    }

    fn after(lines: &[&str]) -> Transcript {
        let mut transcript = Transcript::default();
        for line in lines {
            transcript.read(line.as_bytes());
        }
        transcript
    }

    #[test]
    fn the_last_assistant_message_is_the_answer_and_all_are_paid_for() {
        let user = r#"{"type":"message_end","message":{"role":"user","content":"VERDICT: PASS"}}"#;
        let last = message("stop", 1, r"half \ud83d, whole \ud83d\udd34");
        let transcript = after(&["not JSON", &message("error", 2, "500"), &last, user]);
        assert_eq!(transcript.text(), "half \u{FFFD}, whole 🔴");
        assert_eq!(transcript.problem(None), None);
        assert_eq!(transcript.spent, Spent { input_tokens: 6, output_tokens: 3, cost: 1.0 });
    }

    #[test]
    fn only_a_finished_reply_is_usable() {
        let uncounted = message("stop", 0, "x");
        let tool = message("toolUse", 0, "");
        for (lines, expected) in [
            (&[][..], "without a reply"),
            (&[&*message("error", 0, "401 bad key")], "check Pi's login"),
            (&[&message("length", 1, "x")], "output limit"),
            (&[&message("aborted", 1, "x")], "not finished"),
            (&[&message("stop", 1, "x"), &tool], "not finished"),
            (&[&uncounted], "seems cut"),
        ] {
            assert!(after(lines).problem(None).unwrap().text().contains(expected), "{expected}");
        }
        assert_eq!(after(&[&uncounted, SETTLED]).problem(None), None);
        assert_eq!(after(&[&tool, &uncounted]).problem(None), None);
        assert!(after(&[&message("error", 0, "429 slow down")]).is_rate_limited());
    }

    #[test]
    fn the_model_that_answers_must_be_the_one_asked_for() {
        let transcript = after(&[&message("stop", 1, "x")]);
        for asked in ["router/vendor/big", "vendor/big", "Router/Vendor/Big:high"] {
            assert_eq!(transcript.problem(Some(asked)), None, "{asked}");
        }
        for asked in ["big", "router/vendor/bi", "other/vendor/big", "vendor/big:free"] {
            assert!(transcript.problem(Some(asked)).is_some(), "{asked}");
        }
    }

    #[test]
    fn tools_and_retries_are_news() {
        let news = |line: &str| Transcript::default().read(line.as_bytes()).unwrap().to_string();
        let tool = r#"{"type":"tool_execution_start","toolName":"bash","args":{"command":"ls\n\u001b[2Jsrc"}}"#;
        assert_eq!(news(tool), "bash ls src");
        let retry =
            r#"{"type":"auto_retry_start","attempt":1,"delayMs":2000,"errorMessage":"500 oops"}"#;
        assert_eq!(news(retry), "retrying in 2 s: 500 oops");
    }
}
