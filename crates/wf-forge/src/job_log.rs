//! Cutting a job's log from GitHub Actions down to what explains the failure.

use std::sync::LazyLock;

use regex::Regex;
use wf_base::text;

use crate::clean;

const MAX_LINE_CHARS: usize = 400;
/// Of a long step, this much is kept from the end, where most tools sum up.
const TAIL_BYTES: usize = 7 << 10;
/// This much more is kept from around the first lines that speak of a failure.
const CLUE_BYTES: usize = 4 << 10;
const LINES_BEFORE_CLUE: usize = 2;
const LINES_AFTER_CLUE: usize = 6;

const STEP: &str = "##[group]Run ";
const ERROR: &str = "##[error]";

static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\u{FEFF}?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z ?").expect("it is valid")
});
/// Narrow enough to pass over the name of a test that passed, such as `reports_an_error`.
static CLUE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"\b(FAIL|FAILED|ERROR|panicked|Traceback)\b|(\be|E)rror(:|\[|\]| TS)|^\s*(not ok|[✖✕×●]) ";
    Regex::new(pattern).expect("it is valid")
});

/// The failed steps of `log`, without timestamps and escapes, in about 12 KiB at most.
pub(crate) fn excerpt(log: &str) -> String {
    let lines: Vec<_> = log.lines().map(as_last_shown).collect();
    let lines = without_markup(failed_steps(&lines));
    let keep = lines_to_keep(&lines);

    let mut excerpt = String::new();
    let mut skipped = 0;
    for (line, is_kept) in lines.iter().zip(keep) {
        if !is_kept {
            skipped += 1;
            continue;
        }
        if skipped > 0 {
            excerpt += &format!("[{} left out]\n", text::count(skipped, "line"));
            skipped = 0;
        }
        excerpt += line;
        excerpt.push('\n');
    }
    excerpt.trim_end().to_owned()
}

/// A progress bar redraws its line after a carriage return.
fn as_last_shown(line: &str) -> &str {
    let start = TIMESTAMP.find(line).map_or(0, |timestamp| timestamp.end());
    line[start..].trim_end().rsplit('\r').next().unwrap_or_default()
}

/// From the start of the first step that reported an error, to the last error. What comes before is
/// set-up, and what comes after is clean-up.
fn failed_steps<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    let is_error = |line: &&str| line.starts_with(ERROR);
    let Some(first_error) = lines.iter().position(is_error) else { return lines };
    let last_error = lines.iter().rposition(is_error).unwrap_or(first_error);
    let start = lines[..first_error].iter().rposition(|line| line.starts_with(STEP)).unwrap_or(0);
    // An error's message can go on for several lines.
    let is_next_step =
        |line: &&str| line.starts_with("##[") || line.starts_with("Post job cleanup");
    let rest = &lines[last_error + 1..];
    let message_lines = rest.iter().position(is_next_step).unwrap_or(rest.len());
    &lines[start..=last_error + message_lines]
}

fn without_markup(lines: &[&str]) -> Vec<String> {
    let shown = lines.iter().filter(|line| !line.starts_with("##[endgroup]"));
    let shown = shown.map(|line| line.strip_prefix("##[group]").unwrap_or(line));
    shown.map(|line| text::shorten(&clean::block(line), MAX_LINE_CHARS)).collect()
}

/// The first line, which names the step, then the end, then the earliest clues.
fn lines_to_keep(lines: &[String]) -> Vec<bool> {
    let size = |index: usize| lines[index].len() + 1;
    if (0..lines.len()).map(size).sum::<usize>() <= TAIL_BYTES + CLUE_BYTES {
        return vec![true; lines.len()];
    }
    let mut keep = vec![false; lines.len()];
    keep[0] = true;

    let mut tail_bytes = 0;
    for index in (0..lines.len()).rev() {
        tail_bytes += size(index);
        if tail_bytes > TAIL_BYTES {
            break;
        }
        keep[index] = true;
    }

    let mut clue_bytes = 0;
    for (clue, _) in lines.iter().enumerate().filter(|(_, line)| CLUE.is_match(line)) {
        let first = clue.saturating_sub(LINES_BEFORE_CLUE);
        for (index, is_kept) in
            keep.iter_mut().enumerate().take(clue + LINES_AFTER_CLUE + 1).skip(first)
        {
            if !*is_kept && clue_bytes + size(index) <= CLUE_BYTES {
                clue_bytes += size(index);
                *is_kept = true;
            }
        }
    }
    keep
}
