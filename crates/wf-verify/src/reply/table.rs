//! Findings and counts in table rows.

use wf_state::Severity;

use super::claim::{self, Claim};
use super::{label, wording};

/// Every label in a row, given the titles of its table's columns.
pub(super) fn claims(titles: &[&str], cells: &[&str]) -> Vec<(Severity, Claim)> {
    let column_severities: Vec<_> = titles.iter().map(|title| severity_of_column(title)).collect();
    let has_column_per_severity = column_severities.iter().flatten().count() > 1;
    let mut claims = Vec::new();
    for (column, cell) in cells.iter().enumerate() {
        if has_column_per_severity && let Some(Some(severity)) = column_severities.get(column) {
            claims.push((*severity, claim_of(&[cell])));
        }
        let title = titles.get(column).copied().unwrap_or("");
        for (severity, claim) in claim::in_text(cell) {
            if claim != Claim::Opens {
                claims.push((severity, claim));
            } else if rates_the_row(title, cell) {
                let other_cells = [&cells[..column], &cells[column + 1..]].concat();
                claims.push((severity, claim_of(&other_cells)));
            }
        }
    }
    claims
}

fn severity_of_column(title: &str) -> Option<Severity> {
    let label = label::leading(title)?;
    if label.words.is_empty() { Some(label.severity) } else { None }
}

/// Whether a cell that holds only a label gives the severity of its row. "High" may be a
/// confidence and "warning" a log level, so those count only in a fitting column.
fn rates_the_row(title: &str, cell: &str) -> bool {
    let unmistakable = pattern!(r"[🔴🟠🟡🔵\[]|CRITICAL|WARNING|(?i:must|should)");
    let usual_label = pattern!(r"(?i)critical|warn|info|block|important|p[0-3]");
    let rating_title = pattern!(
        r"(?i)^$|^level|type|kind|class|categ|rating|result|status|finding|issue|impact|risk|[^\x00-\x7F]"
    );
    unmistakable.is_match(cell)
        || pattern!(r"(?i)sev|priority").is_match(title)
        || (usual_label.is_match(cell) && rating_title.is_match(title))
}

/// What `cells` say about the severity that applies to them.
pub(super) fn claim_of(cells: &[&str]) -> Claim {
    let mut words = Vec::new();
    let mut has_count = false;
    let mut has_denial = false;
    for cell in cells.iter().filter(|cell| !cell.is_empty()) {
        match wording::count(cell) {
            Some(0) => has_denial = true,
            Some(_) => has_count = true,
            None if wording::says_nothing(cell) => has_denial = true,
            None => words.push(*cell),
        }
    }
    if !words.is_empty() {
        Claim::Reports(words.join(" "))
    } else if has_count && !has_denial {
        Claim::Counts
    } else {
        Claim::Empty
    }
}
