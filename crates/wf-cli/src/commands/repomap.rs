//! `wf repomap`.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;
use wf_base::text;
use wf_engine::Workspace;
use wf_session::{Status, context};

use crate::args::RepomapArgs;
use crate::output::Answer;

const QUIET_FOR: Duration = Duration::from_millis(500);
const GIVE_UP_AFTER: Duration = Duration::from_secs(300);
const FILES_PER_UPDATE: usize = 50;

pub fn run(workspace: &Workspace, json: bool, args: &RepomapArgs) -> Result<Answer> {
    if args.brief {
        // Nobody may be left to end this process.
        std::thread::spawn(|| {
            std::thread::sleep(GIVE_UP_AFTER);
            std::process::exit(Status::Trouble as i32);
        });
    }
    let began = Instant::now();
    let shows_progress = io::stderr().is_terminal() && !json;
    let progress = |parsed: usize, total: usize| {
        if shows_progress && began.elapsed() > QUIET_FOR && parsed.is_multiple_of(FILES_PER_UPDATE)
        {
            let _ = write!(io::stderr(), "\rReading files: {parsed}/{total}");
        }
    };
    let budget = args.budget.map(|budget| budget as usize);
    let query = args.query.as_deref();
    let map =
        context::repo_map(workspace, budget, query, &args.focus, args.brief, Some(&progress))?;
    if shows_progress && began.elapsed() > QUIET_FOR {
        let _ = write!(io::stderr(), "\r{:40}\r", "");
    }
    let mut warning = None;
    if !json && !map.skipped.is_empty() {
        let skipped = map.skipped.iter().map(|(path, why)| format!("{path} ({why})"));
        warning = Some(format!("not mapped: {}", text::list(skipped, 3)));
    }
    let skipped: Vec<_> =
        map.skipped.iter().map(|(path, why)| json!({"path": path, "why": why})).collect();
    let json =
        json!({"text": map.text, "tokens": map.tokens, "files": map.files, "skipped": skipped});
    Ok(Answer::new(map.text, json).warn(warning))
}
