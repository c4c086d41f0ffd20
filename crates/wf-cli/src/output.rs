//! Printing a result, and turning it into the exit status.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use serde::Serialize;
use serde_json::{Value, json};
use wf_base::text;
use wf_session::report::status;
use wf_session::{Failure, Status};

/// A command's result, in both forms.
pub struct Answer {
    exit_code: u8,
    text: String,
    pub json: Value,
    /// For stderr.
    warnings: Vec<String>,
    /// Whether `text` is for stderr.
    is_error: bool,
}

impl Answer {
    pub fn new(text: impl Into<String>, json: impl Serialize) -> Self {
        Self {
            exit_code: 0,
            text: text.into(),
            json: json!(json),
            warnings: Vec::new(),
            is_error: false,
        }
    }

    pub fn of_error(error: &anyhow::Error) -> Self {
        let failure = Failure::of(error);
        let answer = match &failure.damage {
            Some(asking) => Self::new(status::question(asking), status::damaged_json(asking)),
            None => {
                let json = json!({"error": failure.message(), "hint": failure.hint});
                Self::new(format!("error: {}", failure.text()), json).on_stderr()
            }
        };
        answer.status(failure.status)
    }

    /// Input that the command line's own grammar rules out.
    pub fn of_wrong_usage(message: &str) -> Self {
        let json = json!({"error": message, "hint": null});
        Self::new(format!("error: {message}"), json).on_stderr().status(Status::Usage)
    }

    pub fn status(self, status: Status) -> Self {
        Self { exit_code: status as u8, ..self }
    }

    /// For a command that passes on the status of another.
    pub fn exit_code(self, exit_code: u8) -> Self {
        Self { exit_code, ..self }
    }

    pub fn on_stderr(self) -> Self {
        Self { is_error: true, ..self }
    }

    pub fn warn<T: ToString>(mut self, warnings: impl IntoIterator<Item = T>) -> Self {
        self.warnings.extend(warnings.into_iter().map(|warning| warning.to_string()));
        self
    }

    pub fn print(self, json: bool) -> ExitCode {
        for warning in &self.warnings {
            let _ = if json {
                json_line(io::stderr(), &json!({"warning": warning}))
            } else {
                show(io::stderr(), &format!("warning: {warning}"))
            };
        }
        let printed = if json {
            json_line(io::stdout(), &self.json)
        } else if self.is_error {
            show(io::stderr(), &self.text)
        } else {
            show(io::stdout(), &self.text)
        };
        match printed {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                let _ = show(io::stderr(), &format!("error: cannot print the result: {error}"));
                ExitCode::from(Status::Trouble as u8)
            }
            _ => ExitCode::from(self.exit_code),
        }
    }
}

/// Ends the program after clap found fault with the arguments, or was asked for help.
pub fn usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let rendered = error.render().to_string();
    let json = std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json");
    let answer = Answer::of_wrong_usage(rendered.trim_start_matches("error: ").trim());
    Answer { text: rendered, ..answer }.print(json)
}

pub fn json_line(mut out: impl Write, value: &Value) -> io::Result<()> {
    let mut line = String::new();
    for character in value.to_string().chars() {
        // JSON lets these stand, but a terminal would act on them.
        match character {
            '\u{7F}'..='\u{9F}' => line += &format!("\\u{:04x}", character as u32),
            _ => line.push(character),
        }
    }
    out.write_all((line + "\n").as_bytes())
}

/// Writes text that may come from models or files, with colour only on a terminal.
pub fn show(mut out: impl Write + IsTerminal, text: &str) -> io::Result<()> {
    let is_coloured = out.is_terminal() && wants_colour();
    let mut shown = String::new();
    for line in text::printable(text).trim_end().lines() {
        match COLOURS.iter().find(|(beginning, _)| line.starts_with(beginning)) {
            Some((beginning, code)) if is_coloured => {
                shown += &format!("\x1b[{code}m{beginning}\x1b[0m{}", &line[beginning.len()..]);
            }
            _ => shown += line,
        }
        shown.push('\n');
    }
    out.write_all(shown.as_bytes())
}

/// Rings the terminal, if there is one.
pub fn ring() {
    if io::stderr().is_terminal() {
        let _ = io::stderr().write_all(b"\x07");
    }
}

fn wants_colour() -> bool {
    let variable = |name| std::env::var(name).unwrap_or_default();
    variable("NO_COLOR").is_empty() && variable("TERM") != "dumb"
}

/// The beginnings of lines that stand out, with their SGR codes.
const COLOURS: [(&str, &str); 12] = [
    ("error:", "1;31"),
    ("VERDICT: FAIL", "1;31"),
    ("✗", "31"),
    ("warning:", "1;33"),
    ("Warning:", "1;33"),
    ("Waiting for you:", "1;33"),
    ("!", "33"),
    ("VERDICT: PASS", "1;32"),
    ("Done.", "1;32"),
    ("✓", "32"),
    ("▸", "1;36"),
    ("hint:", "1;36"),
];
