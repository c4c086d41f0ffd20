//! What `WF_LOG` turns on.

use std::fs::File;
use std::io::{self, Write};

use log::{LevelFilter, Log, Metadata, Record};
use serde_json::json;
use wf_base::Project;
use wf_base::text;

use crate::output::{json_line, show};

/// Logs to stderr, and to a file, since Pi shows nothing of wf's stderr.
struct Diagnostics {
    json: bool,
    file: Option<File>,
}

/// `WF_LOG` is a level, such as `debug`. Any other text means `debug`.
pub fn start(project: &Project, json: bool) {
    let level = match std::env::var("WF_LOG") {
        Ok(name) if !name.is_empty() => name.parse().unwrap_or(LevelFilter::Debug),
        _ => LevelFilter::Off,
    };
    if level == LevelFilter::Off {
        return;
    }
    // This fails until there is a state folder, which a log alone is no reason to make.
    let file = File::options().create(true).append(true).open(project.state_dir.join("debug.log"));
    if log::set_logger(Box::leak(Box::new(Diagnostics { json, file: file.ok() }))).is_ok() {
        log::set_max_level(level);
    }
    log::debug!("wf {} in {}", env!("CARGO_PKG_VERSION"), project.root.display());
}

impl Log for Diagnostics {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("wf")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let line = text::one_line(&format!(
            "{:.3} [{}] {} {}: {}",
            jiff::Timestamp::now(),
            std::process::id(),
            record.level(),
            record.target(),
            record.args()
        ));
        let _ = if self.json {
            json_line(io::stderr(), &json!({"log": line}))
        } else {
            show(io::stderr(), &line)
        };
        if let Some(mut file) = self.file.as_ref() {
            let _ = file.write_all(format!("{line}\n").as_bytes());
        }
    }

    fn flush(&self) {}
}
