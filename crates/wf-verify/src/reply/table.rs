//! Findings and counts in table rows.

use wf_state::Severity;

use super::label::{self, Claim};
use super::wording;

/// What a row says, given its table's `head` and the severity of the section that it is in.
pub(super) fn claims(
    head: &[&str],
    cells: &[&str],
    section: Option<Severity>,
) -> Vec<(Severity, Claim)> {
    let title = |column: usize| head.get(column).copied().unwrap_or("");
    if head
        .iter()
        .any(|title| pattern!(r"(?i)^(meaning|definition|criteria|use for)$").is_match(title))
    {
        return Vec::new();
    }
    let by_column: Vec<_> = (cells.iter().enumerate())
        .filter_map(|(column, cell)| match label::lead(title(column))? {
            (severity, "") if !cell.is_empty() => Some((severity, of_cells(&[cell]))),
            _ => None,
        })
        .collect();
    if by_column.len() > 1 {
        return by_column;
    }
    let rates = pattern!(
        r"(?i)^$|sev|^level|priority|type|kind|class|categ|rating|result|status|finding|issue|impact|risk|[^\x00-\x7F]"
    );
    let labelled = (cells.iter().enumerate())
        .filter(|(column, cell)| cell.contains(label::MARKERS) || rates.is_match(title(*column)))
        // "High" is a severity only in a column that says so: it may be a confidence or a risk.
        .filter(|(column, cell)| {
            pattern!(r"(?i)[🔴🟠🟡🔵]|critical|warn|info|block").is_match(cell)
                || pattern!(r"(?i)sev|priority").is_match(title(*column))
        })
        .filter_map(|(column, cell)| Some((column, label::claims_in(cell).into_iter().next()?)))
        .max_by_key(|(_, (severity, _))| *severity);
    let Some((column, (severity, claim))) = labelled else {
        return section.map(|severity| (severity, of_cells(cells))).into_iter().collect();
    };
    if claim != Claim::Opens {
        return vec![(severity, claim)];
    }
    let counted = (0..cells.len())
        .find(|column| pattern!(r"(?i)^(count|total|number)").is_match(title(*column)))
        .and_then(|column| wording::count(cells[column]));
    let others: Vec<_> = [&cells[..column], &cells[column + 1..]].concat();
    vec![(severity, counted.map_or_else(|| of_cells(&others), Claim::Counts))]
}

fn of_cells(cells: &[&str]) -> Claim {
    let says_something = |cell: &&str| {
        cell.contains(char::is_alphabetic)
            && !wording::is_denial(cell)
            && wording::count(cell).is_none()
    };
    let said: Vec<_> = cells.iter().copied().filter(says_something).collect();
    match cells {
        _ if !said.is_empty() => Claim::Reports(said.join(" ")),
        [only] => wording::count(only).map_or(Claim::Empty, Claim::Counts),
        _ => Claim::Empty,
    }
}
