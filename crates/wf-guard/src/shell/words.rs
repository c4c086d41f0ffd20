//! Word expansion. Substitutions are followed, and what the text does not tell becomes [`UNKNOWN`].

use std::mem;

use brush_parser::ParserOptions;
use brush_parser::word::{self, Parameter, ParameterExpr, SpecialParameter, TildeExpr};
use brush_parser::word::{ParameterTransformOp, WordPiece, WordPieceWithSource};

use super::{Shell, braces, excerpt, limits, parser_fixes, unescape};
use crate::action::UNKNOWN;

/// Marks where an expansion is split into several words. No command can hold this character.
const WORD_BREAK: &str = "\0";
/// Stands for a number, such as a length or a process id. No rule depends on which number it is.
const ANY_NUMBER: &str = "1";

/// How quotes are read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    /// Quotes group and protect text.
    Word,
    /// Quotes are ordinary characters, and nothing is split.
    Heredoc,
}

impl Shell {
    /// The arguments that `word` becomes.
    pub(super) fn expand_to_arguments(&mut self, word: &str) -> Vec<String> {
        let mut arguments = Vec::new();
        for word in braces::expand(&parser_fixes::cut_large_numbers(word)) {
            let text = self.expand(&word, Quoting::Word);
            // `""` is an empty argument, but an empty `$x` or `"$@"` is no argument at all.
            let keeps_empty = text.is_empty() && word.contains(['"', '\'']) && !word.contains('@');
            let kept =
                text.split(WORD_BREAK).filter(|argument| keeps_empty || !argument.is_empty());
            arguments.extend(kept.map(String::from));
        }
        arguments
    }

    /// Expands `word` where it is not split, as in an assignment.
    pub(super) fn expand_unsplit(&mut self, word: &str) -> String {
        self.expand(word, Quoting::Word).replace(WORD_BREAK, " ")
    }

    /// Expands text in which quotes are not special, as in a heredoc.
    pub(super) fn expand_as_heredoc(&mut self, text: &str) -> String {
        self.expand(text, Quoting::Heredoc).replace(WORD_BREAK, " ")
    }

    /// Records what the substitutions in `word` do, where the word's value does not matter.
    pub(super) fn follow_substitutions(&mut self, word: &str) {
        self.expand(word, Quoting::Word);
    }

    /// Likewise for text in which quotes are not special, such as arithmetic.
    pub(super) fn follow_substitutions_in_text(&mut self, text: &str) {
        self.expand(text, Quoting::Heredoc);
    }

    fn expand(&mut self, text: &str, quoting: Quoting) -> String {
        if let Some(literal) = as_literal(text, quoting) {
            return literal.into();
        }
        let mut expanded = UNKNOWN.to_owned();
        if limits::word_is_too_deep(text) {
            self.part = excerpt(text);
            self.give_up(limits::TOO_DEEP);
            return expanded;
        }
        let text = &parser_fixes::cut_large_numbers(text);
        self.nested(|shell| {
            let is_heredoc = quoting == Quoting::Heredoc;
            let parse = if is_heredoc { word::parse_heredoc } else { word::parse };
            match parse(text, &ParserOptions::default()) {
                Ok(pieces) => expanded = shell.expand_pieces(&pieces, text, is_heredoc),
                Err(_) => shell.follow_unparsed_word(text),
            }
        });
        expanded
    }

    /// The word parser fails on a stray quote in a heredoc within a substitution. What lies between
    /// the outermost `$(` and `)` is followed all the same.
    fn follow_unparsed_word(&mut self, word: &str) {
        if let Some((_, after_opener)) = word.split_once("$(")
            && let Some((script, _)) = after_opener.rsplit_once(')')
        {
            self.substitute_command(script);
        }
        self.part = excerpt(word);
        self.record_opaque("is a word that the guard cannot follow");
    }

    /// `word` is the text that `pieces` were parsed from.
    fn expand_pieces(
        &mut self,
        pieces: &[WordPieceWithSource],
        word: &str,
        is_quoted: bool,
    ) -> String {
        let split_unless_quoted =
            |value: String| if is_quoted { value } else { value.replace([' ', '\n'], WORD_BREAK) };
        let mut text = String::new();
        for WordPieceWithSource { piece, start_index, end_index } in pieces {
            let expanded = match piece {
                WordPiece::Text(plain) => {
                    let rest_of_word = word.get(*start_index..).unwrap_or_default();
                    self.follow_missed_substitution(plain, rest_of_word);
                    plain.clone()
                }
                WordPiece::SingleQuotedText(plain) => plain.clone(),
                WordPiece::AnsiCQuotedText(escaped) => unescape(escaped),
                // A backslash before a line break joins the lines.
                WordPiece::EscapeSequence(escape) => escape[1..].replace('\n', ""),
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    self.expand_pieces(inner, word, true)
                }
                WordPiece::TildeExpansion(TildeExpr::Home) => self.scope.get_or_unknown("HOME"),
                WordPiece::TildeExpansion(TildeExpr::WorkingDir) => {
                    self.scope.get_or_unknown("PWD")
                }
                WordPiece::TildeExpansion(_) => UNKNOWN.into(),
                WordPiece::ParameterExpansion(expression) => {
                    let source = word.get(*start_index..*end_index).unwrap_or_default();
                    split_unless_quoted(self.expand_parameter(expression, source))
                }
                WordPiece::CommandSubstitution(script) => {
                    split_unless_quoted(self.substitute_command(script))
                }
                WordPiece::BackquotedCommandSubstitution(escaped) => {
                    let script = escaped.replace("\\`", "`").replace("\\$", "$");
                    split_unless_quoted(self.substitute_command(&script))
                }
                WordPiece::ArithmeticExpression(expression) => {
                    self.follow_substitutions_in_text(&expression.value);
                    ANY_NUMBER.into()
                }
            };
            text.push_str(&expanded);
        }
        text
    }

    /// The word parser gives a substitution that it cannot read as plain text. `rest_of_word`
    /// starts with `plain`.
    fn follow_missed_substitution(&mut self, plain: &str, rest_of_word: &str) {
        if let Some((before, script)) = rest_of_word.split_once("$(")
            && before.len() < plain.len()
        {
            self.follow_in_subshell(script);
            self.record_opaque("has a substitution that the guard cannot follow");
        }
    }

    /// Follows the inside of `$(…)`, and returns what it prints.
    fn substitute_command(&mut self, script: &str) -> String {
        let outer_part = mem::take(&mut self.part);
        self.output = None;
        self.follow_in_subshell(script);
        self.part = outer_part;
        self.output.take().as_deref().unwrap_or(UNKNOWN).trim_end_matches('\n').into()
    }

    /// `source` is the text that `expression` was parsed from.
    fn expand_parameter(&mut self, expression: &ParameterExpr, source: &str) -> String {
        // The parser leaves defaults, patterns and subscripts as raw text, which may run commands.
        if let Some(inner) = source.strip_prefix("${") {
            self.follow_substitutions_in_text(&inner.replace("<(", "$(").replace(">(", "$("));
        }
        match expression {
            ParameterExpr::Parameter { parameter, indirect: false }
            | ParameterExpr::IndicateErrorIfNullOrUnset { parameter, indirect: false, .. } => {
                self.value_of(parameter)
            }
            ParameterExpr::UseDefaultValues { parameter, indirect: false, .. } => {
                let value = self.value_of(parameter);
                if value.is_empty() { UNKNOWN.into() } else { value }
            }
            ParameterExpr::ParameterLength { .. } => ANY_NUMBER.into(),
            ParameterExpr::Transform { op: ParameterTransformOp::PromptExpand, .. } => {
                self.record_opaque("expands a variable as code");
                UNKNOWN.into()
            }
            _ => UNKNOWN.into(),
        }
    }

    fn value_of(&self, parameter: &Parameter) -> String {
        let arguments = self.scope.arguments.as_deref();
        let known_value = match parameter {
            Parameter::Named(name) => self.scope.get(name),
            Parameter::NamedWithAllIndices { name, .. } => {
                self.scope.get(name).map(|elements| elements.replace(' ', WORD_BREAK))
            }
            Parameter::Positional(number @ 1..) => {
                arguments.unwrap_or_default().get(*number as usize - 1).cloned()
            }
            Parameter::Special(SpecialParameter::AllPositionalParameters { .. }) => {
                arguments.map(|arguments| arguments.join(WORD_BREAK))
            }
            Parameter::Special(SpecialParameter::ProcessId) => Some(ANY_NUMBER.into()),
            _ => None,
        };
        known_value.unwrap_or_else(|| UNKNOWN.into())
    }
}

/// The value of `text` if that shows without parsing it, as it does for most words.
fn as_literal(text: &str, quoting: Quoting) -> Option<&str> {
    let special: &[char] = match quoting {
        Quoting::Word => &['$', '`', '\\', '"', '\'', '~'],
        Quoting::Heredoc => &['$', '`', '\\'],
    };
    if !text.contains(special) {
        return Some(text);
    }
    let between_quotes = text.strip_prefix('\'')?.strip_suffix('\'')?;
    (quoting == Quoting::Word && !between_quotes.contains('\'')).then_some(between_quotes)
}
