//! Word expansion. Substitutions are followed, and whatever is unknown becomes a [`HOLE`].

use std::mem;

use brush_parser::ParserOptions;
use brush_parser::word::{self, BraceExpressionMember as Member, BraceExpressionOrText as Braced};
use brush_parser::word::{Parameter, ParameterExpr, SpecialParameter, TildeExpr};
use brush_parser::word::{ParameterTransformOp, WordPiece, WordPieceWithSource};

use super::{Shell, limits, mend};
use crate::act::HOLE;

/// Marks where an expansion is split into several words. Commands cannot hold it.
const BREAK: &str = "\0";
const MAX_ALTERNATIVES: usize = 256;

impl Shell {
    /// The arguments that `word` becomes.
    pub(super) fn expand(&mut self, word: &str) -> Vec<String> {
        let mut fields = Vec::new();
        for word in alternatives(&mend::cut_large_numbers(word)) {
            let text = self.expand_with(&word, false);
            let is_quoted = text.is_empty() && word.contains(['"', '\'']) && !word.contains('@');
            fields
                .extend(text.split(BREAK).filter(|it| is_quoted || !it.is_empty()).map(Into::into));
        }
        fields
    }

    /// `word` where it is not split, as in an assignment.
    pub(super) fn expand_one(&mut self, word: &str) -> String {
        self.expand_with(word, false).replace(BREAK, " ")
    }

    /// Text in which quotes are not special, as in a heredoc.
    pub(super) fn expand_text(&mut self, text: &str) -> String {
        self.expand_with(text, true).replace(BREAK, " ")
    }

    fn expand_with(&mut self, text: &str, is_heredoc: bool) -> String {
        let special: &[char] =
            if is_heredoc { &['$', '`', '\\'] } else { &['$', '`', '\\', '"', '\'', '~'] };
        if !text.contains(special) {
            return text.into();
        }
        let literal = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
        if let Some(literal) = literal.filter(|it| !is_heredoc && !it.contains('\'')) {
            return literal.into();
        }
        let mut expanded = HOLE.to_owned();
        if limits::word_is_too_deep(text) {
            self.part = text.chars().take(200).collect();
            self.give_up(limits::TOO_DEEP);
            return expanded;
        }
        let text = &mend::cut_large_numbers(text);
        let parse = if is_heredoc { word::parse_heredoc } else { word::parse };
        self.nested(|shell| match parse(text, &ParserOptions::default()) {
            Ok(pieces) => expanded = shell.pieces(&pieces, text, is_heredoc),
            Err(_) => {
                // The word parser is thrown by a stray quote in a heredoc within a substitution.
                if let Some((script, _)) =
                    text.split_once("$(").and_then(|it| it.1.rsplit_once(')'))
                {
                    shell.substitute(script);
                }
                shell.part = text.chars().take(200).collect();
                shell.opaque("is a word that the guard cannot follow");
            }
        });
        expanded
    }

    fn pieces(&mut self, pieces: &[WordPieceWithSource], word: &str, quoted: bool) -> String {
        let split = |value: String| if quoted { value } else { value.replace([' ', '\n'], BREAK) };
        let mut text = String::new();
        for WordPieceWithSource { piece, start_index, end_index } in pieces {
            let source = word.get(*start_index..*end_index).unwrap_or_default();
            text += &match piece {
                WordPiece::Text(plain) => {
                    self.missed_substitution(plain, word.get(*start_index..).unwrap_or_default());
                    plain.clone()
                }
                WordPiece::SingleQuotedText(plain) => plain.clone(),
                WordPiece::AnsiCQuotedText(escaped) => unescape(escaped),
                WordPiece::EscapeSequence(escape) => escape[1..].replace('\n', ""),
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => self.pieces(inner, word, true),
                WordPiece::TildeExpansion(TildeExpr::Home) => self.variable("HOME"),
                WordPiece::TildeExpansion(TildeExpr::WorkingDir) => self.variable("PWD"),
                WordPiece::TildeExpansion(_) => HOLE.into(),
                WordPiece::ParameterExpansion(expression) => {
                    split(self.parameter_expression(expression, source))
                }
                WordPiece::CommandSubstitution(script) => split(self.substitute(script)),
                WordPiece::BackquotedCommandSubstitution(script) => {
                    split(self.substitute(&script.replace("\\`", "`").replace("\\$", "$")))
                }
                WordPiece::ArithmeticExpression(expression) => {
                    self.expand_text(&expression.value);
                    "1".into()
                }
            };
        }
        text
    }

    /// The word parser falls back to plain text on a substitution that it cannot read.
    fn missed_substitution(&mut self, plain: &str, rest: &str) {
        let opener = rest.find("$(").filter(|at| *at < plain.len());
        if let Some(at) = opener {
            self.subshell(|shell| shell.script(&rest[at + 2..]));
            self.opaque("has a substitution that the guard cannot follow");
        }
    }

    fn substitute(&mut self, script: &str) -> String {
        let part = mem::take(&mut self.part);
        self.output = None;
        self.subshell(|shell| shell.script(script));
        self.part = part;
        self.output.take().map_or(HOLE.into(), |text| text.trim_end_matches('\n').into())
    }

    fn variable(&self, name: &str) -> String {
        self.scope.get(name).unwrap_or_else(|| HOLE.into())
    }

    fn parameter_expression(&mut self, expression: &ParameterExpr, source: &str) -> String {
        // Defaults, patterns and subscripts stay raw text in the tree, and may run commands.
        if let Some(inner) = source.strip_prefix("${") {
            self.expand_text(&inner.replace("<(", "$(").replace(">(", "$("));
        }
        match expression {
            ParameterExpr::Parameter { parameter, indirect: false }
            | ParameterExpr::IndicateErrorIfNullOrUnset { parameter, indirect: false, .. } => {
                self.parameter(parameter)
            }
            ParameterExpr::UseDefaultValues { parameter, indirect: false, .. } => {
                Some(self.parameter(parameter)).filter(|it| !it.is_empty()).unwrap_or(HOLE.into())
            }
            ParameterExpr::ParameterLength { .. } => "1".into(),
            ParameterExpr::Transform { op: ParameterTransformOp::PromptExpand, .. } => {
                self.opaque("expands a variable as code");
                HOLE.into()
            }
            _ => HOLE.into(),
        }
    }

    fn parameter(&self, parameter: &Parameter) -> String {
        match (parameter, &self.scope.arguments) {
            (Parameter::Named(name), _) => self.variable(name),
            (Parameter::NamedWithAllIndices { name, .. }, _) => {
                self.variable(name).replace(' ', BREAK)
            }
            (Parameter::Positional(number @ 1..), Some(arguments)) => {
                arguments.get(*number as usize - 1).cloned().unwrap_or_else(|| HOLE.into())
            }
            (Parameter::Special(SpecialParameter::AllPositionalParameters { .. }), Some(all)) => {
                all.join(BREAK)
            }
            (Parameter::Special(SpecialParameter::ProcessId), _) => "1".into(),
            _ => HOLE.into(),
        }
    }
}

/// Brace expansion. A sequence stands for its first member.
fn alternatives(word: &str) -> Vec<String> {
    fn product(parts: &[Braced]) -> Vec<String> {
        parts.iter().fold(vec![String::new()], |starts, part| {
            let ends = match part {
                Braced::Text(text) => vec![text.clone()],
                Braced::Expr(members) => members.iter().flat_map(member).collect(),
            };
            if starts.len() * ends.len() > MAX_ALTERNATIVES {
                return starts.iter().map(|start| format!("{start}{HOLE}")).collect();
            }
            starts
                .iter()
                .flat_map(|start| ends.iter().map(move |end| start.clone() + end))
                .collect()
        })
    }
    fn member(member: &Member) -> Vec<String> {
        match member {
            Member::NumberSequence { start, .. } => vec![start.to_string()],
            Member::CharSequence { start, .. } => vec![start.to_string()],
            Member::Child(parts) => product(parts),
        }
    }
    let may_expand = (1..=10).contains(&word.matches('{').count())
        && (word.contains(',') || word.contains(".."))
        && !word.contains("$(")
        && !word.contains('`')
        && !limits::word_is_too_deep(word);
    match may_expand.then(|| word::parse_brace_expansions(word, &ParserOptions::default())) {
        Some(Ok(Some(parts))) => product(&parts),
        _ => vec![word.into()],
    }
}

/// The escapes of `$'…'` and `printf`.
pub fn unescape(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain += before;
        let (skip, radix, most) = match after.chars().next() {
            Some('x') => (1, 16, 2),
            Some('u') => (1, 16, 4),
            Some('U') => (1, 16, 8),
            Some('0'..='7') => (0, 8, 3),
            Some(other) => {
                plain.push(match other {
                    'n' => '\n',
                    't' => '\t',
                    _ => other,
                });
                rest = &after[other.len_utf8()..];
                continue;
            }
            None => return plain,
        };
        let end = skip + after[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let code = u32::from_str_radix(&after[skip..end], radix).ok();
        plain.extend(code.filter(|code| *code != 0).and_then(char::from_u32));
        rest = &after[end..];
    }
    plain + rest
}
