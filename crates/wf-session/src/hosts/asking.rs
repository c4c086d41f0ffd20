//! Putting wf's questions to the person, as forms that the model can neither see nor fill in.

use anyhow::Result;
use serde_json::{Value, json};
use wf_base::mcp::Call;
use wf_base::text::{self, paragraphs};

use super::respelled;
use super::seat::{HAS_QUESTION, Seat, command_in};
use crate::brief;
use crate::session::dialog::EDIT_WORDS;
use crate::session::{Dialog, HookEvent, Reply, Request};

/// Claude Code cuts a form's text after this many lines.
const FORM_LINES: usize = 3;
const FORM_BYTES: usize = 200;
const FOR_MAIN_AGENT: &str = "[wf] wf has a question for the person. Your part is over: stop, and \
    report that the tool workflow_status has to be called.";

impl Seat<'_> {
    /// Has the next hook show a question that a form has no room for. Returns whether the form has
    /// to wait for that, so that nobody approves what they could not read.
    pub(super) fn show_first(&self, dialog: &Dialog) -> Result<bool> {
        let parts = [dialog.plan.clone(), dialog.details.clone(), Some(dialog.question.clone())];
        let whole = paragraphs(parts.into_iter().flatten());
        if whole == dialog.question
            && whole.lines().count() <= FORM_LINES
            && whole.len() <= FORM_BYTES
        {
            return Ok(false);
        }
        self.change(|record| {
            if record.shown.replace(whole.clone()).as_ref() != Some(&whole) {
                record.untold.push(whole.clone());
            }
            record.untold.contains(&whole)
        })
    }

    /// Carries on with a command of the person's that has a question, if there is one.
    pub(super) fn finish_command(&self, call: &Call<'_>) -> Result<Option<Reply>> {
        let waiting = self.change(|record| record.waiting_command.take())?;
        let Some((typed, mut input)) = waiting else { return Ok(None) };
        let Some((event, arguments)) = command_in(&typed) else { return Ok(None) };
        self.change(|record| (record.guarded, record.changed_anything) = (true, true))?;
        loop {
            let request =
                Request { text: arguments.to_owned(), input: input.clone(), ..Request::default() };
            let reply = self.send(event, request)?;
            let Some(dialog) = &reply.dialog else { return Ok(Some(reply)) };
            if self.show_first(dialog)? {
                self.change(|record| record.waiting_command = Some((typed, input)))?;
                return Ok(Some(reply));
            }
            let (choice, note) = self.ask(call, dialog).unwrap_or_default();
            input = json!({"choice": choice, "id": dialog.id, "note": note});
        }
    }

    /// Asks until the workflow no longer holds, or the person stops answering. The reply's text is
    /// then all that has happened.
    pub(super) fn answer_holds(&self, call: &Call<'_>, mut reply: Reply) -> Result<Reply> {
        let mut earlier = Vec::new();
        while let Some(dialog) = &reply.view.dialog {
            // What the agent was told to do while the question was open no longer holds.
            let happened = reply.text.replace(brief::ON_HOLD, "").trim().to_owned();
            if self.caller.present && (!self.is_main() || self.show_first(dialog)?) {
                let way_on = if self.is_main() { HAS_QUESTION } else { FOR_MAIN_AGENT };
                reply.text = paragraphs([happened, way_on.to_owned()]);
                break;
            }
            self.change(|record| record.asked = Some(dialog.id.clone()))?;
            let Some((choice, text)) =
                self.caller.present.then(|| self.ask(call, dialog)).flatten()
            else {
                let way_on = "Tell the person of this question, which only they can answer:";
                let question = respelled(self.adapter, &format!("{way_on}\n{}", dialog.unattended));
                reply.text = paragraphs([reply.text.clone(), question]);
                break;
            };
            earlier.extend((!reply.failed).then_some(happened));
            let input = json!({"choice": choice, "id": dialog.id});
            reply =
                self.send_in_run(HookEvent::Decide, Request { text, input, ..Request::default() })?;
            // The same question may come again, and is then a new one.
            self.change(|record| (record.asked, record.shown) = (None, None))?;
        }
        if let Some(hand_over) = self.hand_over()?.filter(|it| !reply.text.contains(it)) {
            let happened = reply.text.rsplit_once("[wf] Stage: ").map_or(&*reply.text, |it| it.0);
            reply.text = paragraphs([happened.trim().to_owned(), hand_over]);
        }
        reply.text = paragraphs(earlier.into_iter().chain([reply.text]));
        Ok(reply)
    }

    /// The person's choice and their note. It is none unless they chose one of the options.
    fn ask(&self, call: &Call<'_>, dialog: &Dialog) -> Option<(String, String)> {
        let form = |message: &str, field: Value| {
            let schema =
                json!({"type": "object", "properties": {"answer": field}, "required": ["answer"]});
            let params = json!({"message": text::printable(message), "requestedSchema": schema});
            let result = call.request("elicitation/create", params).ok()?;
            let answer = result["content"]["answer"].as_str()?;
            (result["action"] == "accept").then(|| answer.to_owned())
        };
        let options = Vec::from_iter(dialog.options.iter().filter(|it| it.fits_a_form()));
        let labels = Vec::from_iter(options.iter().map(|it| &it.label));
        let mut question = respelled(self.adapter, &dialog.question);
        if dialog.options.iter().any(|it| it.choice == EDIT_WORDS) {
            question += "\nTo change the words first, run `wf edit` in another terminal; this is then asked anew.";
        }
        let picked =
            form(&question, json!({"type": "string", "title": "Your answer", "enum": labels}))?;
        let option = options.iter().find(|it| it.label == picked)?;
        let note = match option.note_title {
            Some(title) => form(title, json!({"type": "string", "title": title}))?,
            None => String::new(),
        };
        Some((option.choice.clone(), note))
    }
}
