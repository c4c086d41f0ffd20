//! `wf repomap`.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;
use wf_base::text;

use crate::args::RepomapArgs;
use crate::env::Env;
use crate::output::Answer;

const QUIET_FOR: Duration = Duration::from_millis(500);
const FILES_PER_UPDATE: usize = 50;

pub fn run(env: &Env, args: &RepomapArgs) -> Result<Answer> {
    let budget = match args.budget {
        Some(budget) => budget as usize,
        None => env.settings()?.settings.repo_map.token_budget,
    };
    let began = Instant::now();
    let progress = |parsed: usize, total: usize| {
        if began.elapsed() > QUIET_FOR && parsed.is_multiple_of(FILES_PER_UPDATE) {
            let _ = write!(io::stderr(), "\rReading files: {parsed}/{total}");
        }
    };
    let shows_progress = io::stderr().is_terminal() && !env.json;
    let cache_dir = env.project.make_state_dir().unwrap_or(&env.project.state_dir).join("repomap");
    let map = wf_repomap::map(&wf_repomap::Request {
        root: &env.project.root,
        cache_dir: Some(&cache_dir),
        budget,
        query: args.query.as_deref(),
        focus: &env.paths_from_root(&args.focus)?,
        progress: shows_progress.then_some(&progress),
    })?;
    if shows_progress && began.elapsed() > QUIET_FOR {
        let _ = write!(io::stderr(), "\r{:40}\r", "");
    }
    let skipped: Vec<_> =
        map.skipped.iter().map(|(path, why)| json!({"path": path, "why": why})).collect();
    let json =
        json!({"text": map.text, "tokens": map.tokens, "files": map.files, "skipped": skipped});
    let left_out = text::list(map.skipped.iter().map(|(path, why)| format!("{path} ({why})")), 3);
    let warning = (!env.json && !left_out.is_empty()).then(|| format!("not mapped: {left_out}"));
    Ok(Answer::new(map.text, json).warn(warning))
}
