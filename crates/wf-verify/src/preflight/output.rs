//! The part of a command's output that is worth a model's attention.

use wf_base::text::{count, printable, shorten};

const LINE_CHARS: usize = 400;
const FAILURE_BYTES: usize = 5000;
const ENDING_BYTES: usize = 2000;

/// As a terminal would leave it: no colours, and of a redrawn line only its last state.
pub(super) fn readable(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let lines = text.lines().map(|line| line.trim_end().rsplit('\r').next().unwrap_or(line));
    printable(&lines.collect::<Vec<_>>().join("\n")).trim_matches('\n').to_owned()
}

/// The last lines, where test runners put their totals.
pub(super) fn ending(text: &str) -> String {
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
    render(&lines, |at| at + 10 >= lines.len())
}

/// All of a short output. Of a long one, the first failures with their context, and the end.
pub(super) fn useful(text: &str) -> String {
    if text.len() <= FAILURE_BYTES + ENDING_BYTES {
        return text.to_owned();
    }
    let lines: Vec<_> = text.lines().collect();
    let mut kept = vec![false; lines.len()];
    let mut keep = |wanted: &mut dyn Iterator<Item = usize>, mut budget: usize| {
        for at in wanted {
            if !kept[at] {
                let Some(left) = budget.checked_sub(lines[at].len().min(LINE_CHARS) + 1) else {
                    break;
                };
                (budget, kept[at]) = (left, true);
            }
        }
        budget
    };
    let failures = (0..lines.len()).filter(|at| tells_of_failure(lines[*at]));
    let mut context = failures.flat_map(|at| at.saturating_sub(2)..lines.len().min(at + 12));
    let unused = keep(&mut context, FAILURE_BYTES);
    keep(&mut (0..lines.len()).rev(), ENDING_BYTES + unused / 2);
    render(&lines, |at| kept[at])
}

fn tells_of_failure(line: &str) -> bool {
    let failure = pattern!(
        r"\b(FAIL(ED|URE)?|ERROR|panicked|Traceback)\b|(^|[\s:])(error|fatal|panic)(\[\w+\]| TS[0-9]+)?:|\w(Error|Exception)\b[:\s]|^\s*(not ok|E  |[✖✗✕×●] )|[0-9]\s+error\s|[Aa]ssertion.*failed"
    );
    failure.is_match(line)
        && !pattern!(r"^\s*(ok |[✓✔] |PASS|--- PASS)|\.\.\. ok$|\bPASSED\b").is_match(line)
}

fn render(lines: &[&str], is_kept: impl Fn(usize) -> bool) -> String {
    let numbers: Vec<_> = (0..lines.len()).collect();
    let mut shown = Vec::new();
    for run in numbers.chunk_by(|a, b| is_kept(*a) == is_kept(*b)) {
        if is_kept(run[0]) {
            shown.extend(run.iter().map(|at| shorten(lines[*at], LINE_CHARS)));
        } else {
            shown.push(format!("[{} left out]", count(run.len(), "line")));
        }
    }
    shown.join("\n")
}
