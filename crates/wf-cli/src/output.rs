//! The one place that prints a result and picks the exit status.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use serde::Serialize;
use serde_json::Value;
use wf_base::text;

use crate::env::variable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const OK: Self = Self(0);
    pub const NO: Self = Self(1);
    pub const USAGE: Self = Self(2);
    pub const TROUBLE: Self = Self(3);
    pub const HOLD: Self = Self(4);

    pub fn yes_if(yes: bool) -> Self {
        if yes { Self::OK } else { Self::NO }
    }
}

/// A command's result, in both forms.
pub struct Answer {
    pub exit: Exit,
    pub text: String,
    pub json: Value,
    /// For stderr.
    pub warnings: Vec<String>,
    /// Whether `text` is for stderr.
    pub is_error: bool,
}

impl Answer {
    pub fn new(text: impl Into<String>, json: impl Serialize) -> Self {
        let json = serde_json::json!(json);
        Self { exit: Exit::OK, text: text.into(), json, warnings: Vec::new(), is_error: false }
    }

    pub fn exit(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }

    pub fn warn<T: ToString>(mut self, warnings: impl IntoIterator<Item = T>) -> Self {
        self.warnings.extend(warnings.into_iter().map(|warning| warning.to_string()));
        self
    }

    pub fn print(self, json: bool) -> ExitCode {
        for warning in &self.warnings {
            let _ = match json {
                true => json_line(io::stderr(), &serde_json::json!({"warning": warning})),
                false => show(io::stderr(), &format!("warning: {warning}")),
            };
        }
        let printed = match (json, self.is_error) {
            (true, _) => json_line(io::stdout(), &self.json),
            (false, true) => show(io::stderr(), &self.text),
            (false, false) => show(io::stdout(), &self.text),
        };
        match printed {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                let _ = show(io::stderr(), &format!("error: cannot print the result: {error}"));
                ExitCode::from(Exit::TROUBLE.0)
            }
            _ => ExitCode::from(self.exit.0),
        }
    }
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
    let coloured = out.is_terminal()
        && variable("NO_COLOR").is_none()
        && variable("TERM").is_none_or(|term| term != "dumb");
    let mut shown = String::new();
    for line in text::printable(text).trim_end().lines() {
        let lead = COLOURS.iter().find(|(lead, _)| coloured && line.starts_with(lead));
        match lead {
            Some((lead, code)) => {
                shown += &format!("\x1b[{code}m{lead}\x1b[0m{}", &line[lead.len()..])
            }
            None => shown += line,
        }
        shown.push('\n');
    }
    out.write_all(shown.as_bytes())
}

/// The beginnings of lines that stand out, with their SGR codes.
const COLOURS: [(&str, &str); 12] = [
    ("error:", "1;31"),
    ("VERDICT: FAIL", "1;31"),
    ("✗", "31"),
    ("warning:", "1;33"),
    ("Warning:", "1;33"),
    ("On hold", "1;33"),
    ("!", "33"),
    ("VERDICT: PASS", "1;32"),
    ("Done.", "1;32"),
    ("✓", "32"),
    ("▸", "1;36"),
    ("hint:", "1;36"),
];
