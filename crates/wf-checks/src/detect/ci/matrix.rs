//! The cells of a job's matrix.

use serde_json::{Map, Value};

use super::expression::{Context, UNKNOWN, is_true, text_of};

/// GitHub allows no more.
const MOST_CELLS: usize = 256;

type Cell = Map<String, Value>;

/// The cells, with the plainest first. A job without a matrix has one.
pub(super) fn cells(matrix: &Value, context: &Context) -> Vec<Value> {
    let matrix = context.resolve(matrix);
    let Some(axes) = matrix.as_object() else { return vec![matrix] };
    let mut cells = vec![Cell::new()];
    for (name, values) in axes.iter().filter(|(name, _)| *name != "include" && *name != "exclude") {
        let values = context.resolve(values).as_array().cloned().unwrap_or(vec![UNKNOWN.into()]);
        let mut wider = Vec::new();
        for cell in cells.iter().take(MOST_CELLS) {
            for value in &values {
                let mut cell = cell.clone();
                cell.insert(name.clone(), context.resolve(value));
                wider.push(cell);
            }
        }
        cells = wider;
    }
    cells.retain(|cell| {
        let is_named = |entry: &Cell| entry.iter().all(|(key, it)| cell.get(key) == Some(it));
        !cell.is_empty() && !entries(&matrix["exclude"], context).iter().any(is_named)
    });
    let mut added = Vec::new();
    for entry in entries(&matrix["include"], context) {
        let fits = |cell: &&mut Cell| {
            entry.iter().all(|(key, it)| !axes.contains_key(key) || cell.get(key) == Some(it))
        };
        let extended = cells.iter_mut().filter(fits).map(|cell| cell.extend(entry.clone())).count();
        if extended == 0 {
            added.push(entry);
        }
    }
    cells.extend(added);
    if cells.is_empty() {
        return vec![UNKNOWN.into()];
    }
    cells.sort_by_cached_key(oddity);
    cells.into_iter().take(MOST_CELLS).map(Value::Object).collect()
}

fn entries(list: &Value, context: &Context) -> Vec<Cell> {
    let list = context.resolve(list);
    let entries = list.as_array().into_iter().flatten().filter_map(Value::as_object);
    let resolved =
        |entry: &Cell| entry.iter().map(|(key, it)| (key.clone(), context.resolve(it))).collect();
    entries.map(resolved).collect()
}

/// Cells that try an unusual interpreter or old dependencies come last, and those with more
/// switches set come after those with fewer.
fn oddity(cell: &Cell) -> (usize, usize) {
    let unusual = pattern!(
        r"(?i)nightly|beta|pypy|jruby|truffle|canary|head|dev|msrv|min|lowest|oldest|\dt$|^(mac|win)"
    );
    let odd = cell.values().filter(|value| unusual.is_match(&text_of(value))).count();
    (odd, cell.values().filter(|value| is_true(value)).count())
}
