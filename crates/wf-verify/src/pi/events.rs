//! Reads Pi's JSON event stream. Pi exits with 0 after most failures, so the events decide.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use wf_base::text::{gist, one_line};
use wf_state::Usage;
use wf_state::settings::THINKING_LEVELS;

use super::NO_MAX_THINKING;
use crate::prompt::{needed_window, was_cut_to};
use crate::reviewer::{Answer, News, Problem, Reading, brief, json_text};
use crate::{Activity, submission};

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
    fn has_usage(&self) -> bool {
        usage_in(&self.usage).tokens() > 0
    }

    fn review_calls(&self) -> impl Iterator<Item = &Value> {
        self.content.iter().filter(|part| part["name"] == submission::TOOL)
    }
}

/// What wf's extension reports before the first request.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Selection {
    provider: String,
    model: String,
    window: u64,
    lacks_thinking: bool,
}

#[derive(Deserialize)]
pub(super) struct WaitingCall {
    /// It is answered in a file of this name.
    pub number: u32,
    pub review: Value,
}

/// What one Pi process has said so far.
#[derive(Default)]
pub(super) struct Transcript<'a> {
    asked: Option<&'a str>,
    prompt: &'a str,
    selection: Option<Selection>,
    last: Option<Message>,
    answer: Answer,
    /// Calls of the review tool in the last message that have not been answered yet.
    open_calls: usize,
    running_tools: usize,
    /// The size of the first request, as the provider counted it.
    first_input: Option<u64>,
    /// Above 0 if Pi has summarised the conversation, or is doing so.
    compactions: usize,
    /// Whether Pi sent `agent_settled`, as Pi 0.73 does not. Those that do notice a cut stream.
    has_settled: bool,
    /// Whether a message that was certainly whole came without a token count.
    server_omits_usage: bool,
    sign_of_life: Option<Duration>,
    /// A call of the review tool that waits for wf's word on it.
    pub waiting_call: Option<WaitingCall>,
    /// The number of a request that waits for wf's leave.
    pub waiting_request: Option<u64>,
    /// What Pi has made of the provider's last error.
    pub reading: Reading,
}

impl<'a> Transcript<'a> {
    pub fn new(asked: Option<&'a str>, prompt: &'a str) -> Self {
        Self { asked, prompt, ..Self::default() }
    }

    /// Takes in a line of output.
    pub fn read(&mut self, line: &[u8]) -> Option<News> {
        if !self.is_decided() {
            self.sign_of_life.get_or_insert_default();
        }
        // One of these comes for each token, and may repeat the whole message so far.
        if line.starts_with(br#"{"type":"message_update""#) {
            return Some(News::Begun);
        }
        let event: Value = serde_json::from_str(&json_text(line)).ok()?;
        let kind = event["type"].as_str()?;
        if kind == "message_end" && event["message"]["role"] == "assistant" {
            let usage = usage_in(&event["message"]["usage"]);
            if !self.is_submitted() {
                // An unreadable message still replaces the one before, which is not the answer.
                self.add_message(Message::deserialize(&event["message"]).unwrap_or_default());
            }
            return Some(News::Used(usage));
        }
        let activity = if self.is_whole() { None } else { self.add_event(kind, &event) };
        // Pi's summary of a long session is a request too.
        let summary =
            Some(&event["result"]["usage"]).filter(|it| kind == "compaction_end" && it.is_object());
        summary.map(|usage| News::Used(usage_in(usage))).or(activity.map(News::Activity))
    }

    fn add_event(&mut self, kind: &str, event: &Value) -> Option<Activity> {
        match kind {
            "turn_start" => return Some(Activity::Thinking),
            "wf_selection" => self.selection = Selection::deserialize(event).ok(),
            "wf_request" => self.waiting_request = event["number"].as_u64(),
            "agent_settled" => self.has_settled = true,
            "compaction_start" => self.compactions += 1,
            "compaction_end" if event["aborted"] == true => {
                self.compactions = self.compactions.saturating_sub(1);
            }
            "compaction_end" => self.compactions += 1,
            "tool_execution_start" => {
                self.running_tools += 1;
                let arguments = &event["args"];
                let detail =
                    ["command", "pattern", "path"].iter().find_map(|it| arguments[it].as_str());
                return Some(Activity::Tool {
                    tool: one_line(event["toolName"].as_str()?),
                    detail: gist(detail.unwrap_or(""), 80),
                });
            }
            "tool_execution_update" if event["toolName"] == submission::TOOL => {
                self.waiting_call =
                    WaitingCall::deserialize(&event["partialResult"]["details"]).ok();
            }
            "tool_execution_end" => {
                self.running_tools = self.running_tools.saturating_sub(1);
                if event["toolName"] == submission::TOOL {
                    self.add_submission(event);
                }
            }
            "auto_retry_start" => {
                let wait_millis = event["delayMs"].as_u64().unwrap_or(0);
                self.sign_of_life = Some(Duration::from_millis(wait_millis));
                let reason = brief(event["errorMessage"].as_str().unwrap_or("an error"));
                return Some(Activity::Retrying { reason, wait_millis });
            }
            _ => {}
        }
        None
    }

    fn add_message(&mut self, message: Message) {
        if message.has_usage() {
            self.first_input.get_or_insert(usage_in(&message.usage).input_tokens);
        } else if message.stop_reason == "toolUse" {
            self.server_omits_usage = true;
        }
        self.open_calls = message.review_calls().count();
        self.running_tools = 0;
        self.last = Some(message);
    }

    fn add_submission(&mut self, event: &Value) {
        self.open_calls = self.open_calls.saturating_sub(1);
        let review = &event["result"]["details"]["review"];
        if event["isError"] != true && review.is_object() {
            return self.answer.accepted.push(review.clone());
        }
        let mut calls = self.last.iter().flat_map(Message::review_calls);
        let call = calls.find(|call| call["id"] == event["toolCallId"]);
        self.answer.rejected.push(call.map_or(Value::Null, |call| call["arguments"].clone()));
    }

    /// If Pi has shown that it is at work since the last call: for how long it has said that it
    /// will now be quiet. A running tool is work.
    pub fn take_sign_of_life(&mut self) -> Option<Duration> {
        if self.running_tools > 0 && !self.is_decided() {
            self.sign_of_life.get_or_insert_default();
        }
        self.sign_of_life.take()
    }

    fn is_submitted(&self) -> bool {
        !self.answer.accepted.is_empty() && self.open_calls == 0
    }

    /// Whether the reviewer has said all that it is going to.
    pub fn is_whole(&self) -> bool {
        // Pi 0.73 reports a cut stream as complete. The token count is the last thing that a server
        // sends, so a reply without one was probably cut.
        let is_whole_text = |message: &Message| {
            message.stop_reason == "stop"
                && (message.has_usage() || self.has_settled || self.server_omits_usage)
        };
        self.is_submitted() || self.last.as_ref().is_some_and(is_whole_text)
    }

    /// Whether nothing that Pi may still say can change the attempt's result.
    pub fn is_decided(&self) -> bool {
        self.is_whole() || self.answer.hopeless().is_some() || self.problem_of_selection().is_some()
    }

    pub fn answer(&self) -> Answer {
        let parts = self.last.iter().flat_map(|message| &message.content);
        let text_parts = parts.filter(|part| part["type"] == "text");
        let texts: Vec<_> = text_parts.filter_map(|part| part["text"].as_str()).collect();
        Answer { text: texts.join("\n"), ..self.answer.clone() }
    }

    /// Why [`Self::answer`] is not a whole answer, from the model asked for, to the whole prompt.
    pub fn problem(&self) -> Option<Problem> {
        if let Some(problem) = self.problem_of_selection() {
            return Some(problem);
        }
        let Some(message) = &self.last else {
            return Some(Problem::Other("Pi ended without a reply".to_owned()));
        };
        if message.stop_reason == "error" {
            let said = message.error_message.as_deref().unwrap_or("no reason");
            return Some(self.reading.problem("Pi", said, needed_window(self.prompt)));
        }
        // A router's messages name the model that it chose, so they count only if Pi did not say
        // which one it selected.
        if self.selection.is_none()
            && !self.asked.is_some_and(|asked| asked.ends_with("/auto"))
            && let Some(problem) = self.other_model(&message.provider, &message.model)
        {
            return Some(problem);
        }
        if self.is_whole() {
            return self.lost_material();
        }
        if let Some(problem) = self.answer.hopeless() {
            return Some(problem);
        }
        let text = match message.stop_reason.as_str() {
            "stop" => "the reply came without a token count, so it seems cut; if this server \
                       never sends one, update Pi"
                .to_owned(),
            "length" => "the reply was cut at the model's output limit".to_owned(),
            reason => format!("the reply was not finished ({})", brief(reason)),
        };
        Some(Problem::Other(text))
    }

    fn problem_of_selection(&self) -> Option<Problem> {
        let Selection { provider, model, window, lacks_thinking } = self.selection.as_ref()?;
        if let Some(problem) = self.other_model(provider, model) {
            return Some(problem);
        }
        if *lacks_thinking {
            return Some(Problem::Other(NO_MAX_THINKING.to_owned()));
        }
        if (1..needed_window(self.prompt)).contains(window) {
            let text = format!("the model's window is {window} tokens");
            return Some(Problem::TooLong { window: *window, text });
        }
        None
    }

    fn other_model(&self, provider: &str, model: &str) -> Option<Problem> {
        if is_same_model(self.asked?, provider, model) {
            return None;
        }
        Some(Problem::Final(one_line(&format!(
            "{provider}/{model} answered instead; name the model in full, as `pi --list-models` does"
        ))))
    }

    fn lost_material(&self) -> Option<Problem> {
        if self.compactions > 0 {
            let text = "Pi summarised the material away before the answer".to_owned();
            return Some(Problem::TooLong { window: needed_window(self.prompt) / 2, text });
        }
        let counted = self.first_input?;
        if !was_cut_to(self.prompt, counted) {
            return None;
        }
        let text = format!(
            "the provider cut the prompt to {counted} tokens (on Ollama, raise the context length)"
        );
        Some(Problem::TooLong { window: counted, text })
    }
}

/// `asked` may lack the provider, have slashes in its id, or end in a thinking level.
fn is_same_model(asked: &str, provider: &str, model: &str) -> bool {
    let full_name = format!("{provider}/{model}");
    let names_it =
        |name: &str| name.eq_ignore_ascii_case(model) || name.eq_ignore_ascii_case(&full_name);
    match asked.rsplit_once(':') {
        Some((name, level)) if THINKING_LEVELS.contains(&level) => {
            names_it(name) || names_it(asked)
        }
        _ => names_it(asked),
    }
}

/// Reads the `usage` of one of Pi's messages.
pub fn usage_in(usage: &Value) -> Usage {
    let count = |kind: &str| usage[kind].as_u64().unwrap_or(0);
    let cached = count("cacheRead").saturating_add(count("cacheWrite"));
    let cost = usage["cost"]["total"].as_f64().unwrap_or(0.0);
    Usage::new(count("input").saturating_add(cached), count("output"), cost)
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

    fn after(asked: Option<&str>, lines: &[&str]) -> Result<String, String> {
        let mut transcript = Transcript::new(asked, "Review this.");
        for line in lines {
            transcript.read(line.as_bytes());
        }
        match transcript.problem() {
            Some(problem) => Err(problem.text().to_owned()),
            None => Ok(transcript.answer().text),
        }
    }

    #[test]
    fn the_last_assistant_message_is_the_answer() {
        let user = r#"{"type":"message_end","message":{"role":"user","content":"VERDICT: PASS"}}"#;
        let last = message("stop", 1, r"half \ud83d, whole \ud83d\udd34");
        let answer = after(None, &["not JSON", &message("error", 2, "500"), &last, user]);
        assert_eq!(answer.unwrap(), "half \u{FFFD}, whole 🔴");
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
            assert!(after(None, lines).unwrap_err().contains(expected), "{expected}");
        }
        assert!(after(None, &[&uncounted, SETTLED]).is_ok());
        assert!(after(None, &[&tool, &uncounted]).is_ok());
    }

    #[test]
    fn only_a_compaction_that_happened_before_the_answer_voids_it() {
        let start = r#"{"type":"compaction_start"}"#;
        let done = r#"{"type":"compaction_end","aborted":false}"#;
        let refused = r#"{"type":"compaction_end","aborted":true}"#;
        let answer = message("stop", 1, "x");
        assert!(after(None, &[start, done, &answer]).unwrap_err().contains("summarised"));
        assert!(after(None, &[start, done, start, refused, &answer]).is_err());
        assert!(after(None, &[start, refused, &answer]).is_ok());
        assert!(after(None, &[&answer, start, done]).is_ok());
    }

    #[test]
    fn the_model_that_answers_must_be_the_one_asked_for_or_its_routers_choice() {
        let answer = message("stop", 1, "x");
        for asked in ["router/vendor/big", "vendor/big", "Router/Vendor/Big:high", "router/auto"] {
            assert!(after(Some(asked), &[&answer]).is_ok(), "{asked}");
        }
        for asked in ["big", "router/vendor/bi", "other/vendor/big", "vendor/big:free"] {
            assert!(after(Some(asked), &[&answer]).is_err(), "{asked}");
        }
        let selection = r#"{"type":"wf_selection","provider":"mine","model":"smart"}"#;
        assert!(after(Some("mine/smart"), &[selection, &answer]).is_ok());
        assert!(after(Some("mine/sm"), &[selection, &answer]).is_err());
    }

    #[test]
    fn tools_and_retries_are_news_and_are_not_silence() {
        let mut transcript = Transcript::new(None, "Review this.");
        let mut news = |line: &str| {
            let Some(News::Activity(activity)) = transcript.read(line.as_bytes()) else { panic!() };
            (activity.to_string(), transcript.take_sign_of_life(), transcript.take_sign_of_life())
        };
        let retry =
            r#"{"type":"auto_retry_start","attempt":1,"delayMs":2000,"errorMessage":"500 oops"}"#;
        let pause = Some(Duration::from_secs(2));
        assert_eq!(news(retry), ("retrying in 2 s: 500 oops".to_owned(), pause, None));
        let tool = r#"{"type":"tool_execution_start","toolName":"bash","args":{"command":"ls\n\u001b[2Jsrc"}}"#;
        let busy = Some(Duration::ZERO);
        assert_eq!(news(tool), ("bash ls src".to_owned(), busy, busy));
    }
}
