//! Picks the definitions worth showing from all that a query matched, and nests them.

use std::cmp::Reverse;

use tree_sitter::Node;
use wf_base::text::one_line;

use super::{Definition, Kind};
use crate::signature;

const MAX_NAME_BYTES: usize = 100;
const MAX_NESTING: usize = 8;
/// Symbols are counted in 16 bits, with one value left over for "none".
const MAX_SYMBOLS: usize = u16::MAX as usize;

/// A definition as the query matched it.
pub struct Candidate<'tree> {
    pub kind: Kind,
    /// The whole definition.
    pub node: Node<'tree>,
    pub name: Node<'tree>,
    /// The index of the query's pattern that matched.
    pub pattern: usize,
}

/// Links members to their parents, and drops what is local to a function.
pub fn select(mut candidates: Vec<Candidate<'_>>, text: &str) -> Vec<Definition> {
    // Where two patterns match one name, the earlier pattern wins.
    candidates.sort_by_key(|candidate| (candidate.name.start_byte(), candidate.pattern));
    candidates.dedup_by_key(|candidate| candidate.name.start_byte());
    // A parent has to come before its members.
    candidates
        .sort_by_key(|candidate| (candidate.node.start_byte(), Reverse(candidate.node.end_byte())));

    let mut definitions: Vec<Definition> = Vec::new();
    // These are the indexes of the definitions around the current one, outermost first.
    let mut parents: Vec<usize> = Vec::new();
    // This is the span of the last function or variable. Whatever is inside it is local.
    let mut local_span = 0..0;
    for candidate in candidates {
        let span = candidate.node.byte_range();
        // Two names can share one span, as in `var a, b int`.
        if span.start < local_span.end && span != local_span {
            continue;
        }
        let has_members = candidate.has_members();
        // Error recovery can stretch a function over the ones that follow it.
        if !has_members && !candidate.has_invented_end() {
            local_span = span.clone();
        }
        while let Some(&parent) = parents.last()
            && definitions[parent].span.end < span.end
        {
            parents.pop();
        }
        let Some(definition) = candidate.to_definition(text, &parents) else { continue };
        if has_members {
            parents.push(definitions.len());
        }
        definitions.push(definition);
        if definitions.len() == MAX_SYMBOLS {
            break;
        }
    }
    definitions
}

impl Candidate<'_> {
    /// Returns `None` if the map should not show it.
    fn to_definition(&self, text: &str, parents: &[usize]) -> Option<Definition> {
        if self.kind == Kind::Hidden || parents.len() > MAX_NESTING {
            return None;
        }
        let name_span = self.name.byte_range();
        let name = text.get(name_span.clone())?;
        if name.trim().is_empty() || name.len() > MAX_NAME_BYTES {
            return None;
        }
        let span = self.node.byte_range();
        if self.kind == Kind::Variable && binds_an_import(&text[name_span.end..span.end]) {
            return None;
        }
        let head_end = match self.node.child_by_field_name("body") {
            Some(body) if body.start_byte() >= name_span.end => body.start_byte(),
            _ => span.end,
        };
        // In C, what comes before the name is part of the definition, however long.
        let first_node = if self.has_declarator() { self.node } else { self.name };
        Some(Definition {
            name: one_line(name),
            kind: self.kind,
            line: first_node.start_position().row as u32 + 1,
            signature: signature::of(text, self.kind, span.start..head_end, name_span),
            parent: parents.last().map(|&parent| parent as u16),
            depth: parents.len(),
            span,
        })
    }

    fn has_members(&self) -> bool {
        matches!(self.kind, Kind::Type | Kind::Scope) && !self.has_declarator()
    }

    /// Whether it is declared in the manner of C, as a `typedef` or a function is.
    fn has_declarator(&self) -> bool {
        self.node.child_by_field_name("declarator").is_some()
    }

    /// Whether the parser had to make up the last token.
    fn has_invented_end(&self) -> bool {
        if !self.node.has_error() {
            return false;
        }
        let mut last = self.node;
        while let Some(child) = last_child(last) {
            last = child;
        }
        last.is_missing()
    }
}

fn last_child(node: Node<'_>) -> Option<Node<'_>> {
    node.child(node.child_count().checked_sub(1)?)
}

/// Whether a variable only names a module, as in `const fs = require("fs")`.
fn binds_an_import(after_name: &str) -> bool {
    let value = after_name.trim_start_matches([' ', '=']);
    ["require(", "require \"", "require '", "@import("].iter().any(|call| value.starts_with(call))
}
