//! Lists, pipelines, compound commands and redirections.

use std::mem;
use std::rc::Rc;

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound};
use brush_parser::ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect};
use brush_parser::{ParserOptions, parse_tokens};

use super::{Input, Shell, limits, mend};
use crate::act::{Deed, HOLE, Reach};

/// The words that a command may follow directly.
pub const KEYWORDS: [&str; 11] =
    ["if", "then", "elif", "else", "while", "until", "do", "{", "!", "time", "coproc"];
/// A loop over more words is followed once, with an unknown value.
const MAX_UNROLLED: usize = 12;

impl Shell {
    /// Follows shell text in the current scope.
    pub fn script(&mut self, text: &str) {
        self.nested(|shell| {
            if shell.parse_and_walk(text) {
                return;
            }
            shell.part = text.chars().take(200).collect();
            shell.opaque("is not shell syntax that the guard can follow");
            // Bash runs the lines before a syntax error, and knows syntax that the parser lacks.
            for mut piece in text.split(['\n', ';', '&', '|', '(', ')']).map(str::trim) {
                while let Some((_, rest)) =
                    piece.split_once(' ').filter(|(first, _)| KEYWORDS.contains(first))
                {
                    piece = rest;
                }
                shell.nested(|shell| _ = shell.parse_and_walk(piece));
            }
        });
    }

    fn parse_and_walk(&mut self, text: &str) -> bool {
        let options = ParserOptions::default();
        if let Err(excess) = limits::check_text(text) {
            self.give_up(excess);
            return true;
        }
        let Some(tokens) = mend::tokenize(text, &options) else {
            return false;
        };
        if limits::tokens_are_too_deep(&tokens) {
            self.part = text.chars().take(200).collect();
            self.give_up(limits::TOO_DEEP);
            return true;
        }

        let Ok(program) = parse_tokens(&tokens, &options) else { return false };
        let outer = mem::replace(&mut self.source, text.into());
        program.complete_commands.iter().for_each(|list| self.list(list));
        self.source = outer;
        if program.complete_commands.len() > 1 {
            self.output = None;
        }
        true
    }

    fn list(&mut self, list: &ast::CompoundList) {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            match separator {
                ast::SeparatorOperator::Async => self.subshell(|shell| shell.chain(chain)),
                ast::SeparatorOperator::Sequence => self.chain(chain),
            }
        }
        if list.0.len() > 1 {
            self.output = None;
        }
    }

    fn chain(&mut self, chain: &ast::AndOrList) {
        let start = self.scope.clone();
        self.pipeline(&chain.first);
        // `mkdir d && cd d` is expected to get to its end, and `[ -d d ] && cd d` is not.
        let is_question = matches!(chain.first.seq.last(), Some(ast::Command::ExtendedTest(..)))
            || matches!(self.part.split(' ').next(), Some("[" | "test" | "false" | "grep"));
        let is_silent = self.part.starts_with("cd ");
        for next in &chain.additional {
            match next {
                ast::AndOr::And(pipeline) => self.pipeline(pipeline),
                ast::AndOr::Or(pipeline) => {
                    let succeeded = self.scope.clone();
                    self.scope.merge(&start);
                    let failed = self.scope.clone();
                    self.pipeline(pipeline);
                    self.output = None;
                    if self.scope.same_values(&failed) {
                        self.scope = succeeded;
                    } else {
                        self.scope.merge(&succeeded);
                    }
                }
            }
        }
        if chain.additional.len() > usize::from(is_silent) {
            self.output = None;
        }
        if is_question {
            self.scope.merge(&start);
        }
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline) {
        if let [only] = &pipeline.seq[..] {
            return self.command(only);
        }
        let outer = self.input.clone();
        for command in &pipeline.seq {
            self.subshell(|shell| shell.command(command));
            self.input = self.output.clone().map_or(Input::Unknown, Input::Text);
        }
        self.input = outer;
    }

    fn command(&mut self, command: &ast::Command) {
        let outer = self.input.clone();
        self.output = None;
        match command {
            ast::Command::Simple(simple) => self.simple(simple),
            ast::Command::Compound(compound, redirects) => self.compound(compound, redirects),
            ast::Command::ExtendedTest(test, redirects) => {
                redirects.iter().flat_map(|list| &list.0).for_each(|it| self.redirect(it));
                self.test(&test.expr);
            }
            ast::Command::Function(function) => {
                let functions = Rc::make_mut(&mut self.scope.functions);
                functions.insert(function.fname.value.clone(), function.body.clone());
            }
        }
        self.input = outer;
    }

    pub(super) fn compound(&mut self, compound: &Compound, redirects: &Option<ast::RedirectList>) {
        redirects.iter().flat_map(|list| &list.0).for_each(|redirect| self.redirect(redirect));
        self.nested(|shell| match compound {
            Compound::BraceGroup(group) => shell.list(&group.list),
            Compound::Subshell(inner) => shell.subshell(|shell| shell.list(&inner.list)),
            Compound::Coprocess(inner) => shell.subshell(|shell| shell.command(&inner.body)),
            Compound::Arithmetic(arithmetic) => shell.arithmetic(arithmetic),
            Compound::ForClause(clause) => shell.for_loop(clause),
            Compound::ArithmeticForClause(clause) => {
                for part in [&clause.initializer, &clause.condition, &clause.updater] {
                    part.iter().for_each(|part| _ = shell.expand_text(&part.value));
                }
                shell.repeat(|shell| shell.list(&clause.body.list));
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                shell.repeat(|shell| {
                    shell.list(&clause.0);
                    shell.list(&clause.1.list);
                });
            }
            Compound::IfClause(clause) => {
                shell.list(&clause.condition);
                shell.maybe(|shell| shell.list(&clause.then));
                for other in clause.elses.iter().flatten() {
                    let lists = other.condition.iter().chain([&other.body]);
                    shell.maybe(|shell| lists.for_each(|list| shell.list(list)));
                }
            }
            Compound::CaseClause(clause) => {
                shell.expand_one(&clause.value.value);
                for case in &clause.cases {
                    case.patterns.iter().for_each(|pattern| _ = shell.expand_one(&pattern.value));
                    shell.maybe(|shell| case.cmd.iter().for_each(|list| shell.list(list)));
                }
            }
        });
    }

    /// The parser takes `( (command) )` for arithmetic; only the source tells them apart.
    fn arithmetic(&mut self, command: &ast::ArithmeticCommand) {
        let (start, end) = (command.loc.start.index, command.loc.end.index);
        let source: String = self.source.chars().take(end).skip(start).collect();
        match source.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            Some(inner) if !(inner.starts_with('(') && inner.ends_with(')')) => {
                self.subshell(|shell| shell.script(inner));
            }
            _ => _ = self.expand_text(&command.expr.value),
        }
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand) {
        let words = clause.values.iter().flatten();
        let mut values: Vec<_> = words.flat_map(|word| self.expand(&word.value)).collect();
        if values.is_empty() || values.len() > MAX_UNROLLED || self.depth > MAX_UNROLLED / 3 {
            values = vec![HOLE.into()];
        }
        for value in values {
            self.scope.set(&clause.variable_name, &value);
            self.list(&clause.body.list);
        }
        self.output = None;
    }

    /// Follows a loop's body, and again if a later round starts from other values.
    fn repeat(&mut self, body: impl Fn(&mut Self)) {
        let start = self.scope.clone();
        self.maybe(&body);
        if !self.scope.same_values(&start) {
            self.maybe(&body);
        }
    }

    fn test(&mut self, test: &ast::ExtendedTestExpr) {
        use ast::ExtendedTestExpr::{And, BinaryTest, Not, Or, Parenthesized, UnaryTest};
        match test {
            And(left, right) | Or(left, right) => [left, right].iter().for_each(|it| self.test(it)),
            Not(inner) | Parenthesized(inner) => self.test(inner),
            UnaryTest(_, word) => _ = self.expand_one(&word.value),
            BinaryTest(_, left, right) => _ = [left, right].map(|it| self.expand_one(&it.value)),
        }
    }

    fn simple(&mut self, command: &ast::SimpleCommand) {
        let name = command.word_or_name.clone().map(Item::Word);
        let prefix = command.prefix.iter().flat_map(|prefix| &prefix.0);
        let suffix = command.suffix.iter().flat_map(|suffix| &suffix.0);
        let (mut words, mut source, mut assignments) = (Vec::new(), Vec::new(), Vec::new());
        for item in prefix.chain(&name).chain(suffix) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(redirect),
                Item::ProcessSubstitution(_, inner) => {
                    self.subshell(|shell| shell.list(&inner.list));
                    words.push("/dev/fd/63".into());
                }
                Item::AssignmentWord(assignment, word) if words.is_empty() => {
                    let (name, value) = self.assignment(assignment);
                    source.push(word.value.as_str());
                    if command.word_or_name.is_none() {
                        self.part = source.join(" ");
                        self.assign(&name, &value);
                    } else {
                        assignments.push((name, value));
                    }
                }
                Item::AssignmentWord(assignment, word) => {
                    let (name, value) = self.assignment(assignment);
                    source.push(&word.value);
                    words.push(format!("{name}={value}"));
                }
                Item::Word(word) => {
                    source.push(&word.value);
                    words.extend(self.expand(&word.value));
                }
            }
        }
        self.part = source.join(" ").chars().take(200).collect();
        self.output = None;
        let outer: Vec<_> = assignments.iter().map(|(name, _)| self.scope.get(name)).collect();
        assignments.iter().for_each(|(name, value)| self.assign(name, value));
        self.call_function_or_command(&words);
        for ((name, _), value) in assignments.iter().zip(outer) {
            self.scope.restore(name, value);
        }
    }

    /// An array's value is its elements with spaces between.
    fn assignment(&mut self, assignment: &ast::Assignment) -> (String, String) {
        let mut value = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => self.expand_one(&word.value),
            ast::AssignmentValue::Array(elements) => {
                let words = elements.iter().flat_map(|(key, word)| key.iter().chain([word]));
                words.map(|word| self.expand_one(&word.value) + " ").collect()
            }
        };
        let name = match &assignment.name {
            ast::AssignmentName::VariableName(name) => name,
            ast::AssignmentName::ArrayElementName(name, index) => {
                self.expand_text(index);
                value = HOLE.into();
                name
            }
        };
        if assignment.append {
            value.insert_str(0, self.scope.get(name).as_deref().unwrap_or(HOLE));
        }
        (name.clone(), value)
    }

    fn redirect(&mut self, redirect: &IoRedirect) {
        match redirect {
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                self.input = Input::Text(self.expand_text(&here.doc.value));
            }
            IoRedirect::HereDocument(_, here) => self.input = Input::Text(here.doc.value.clone()),
            IoRedirect::HereString(_, word) => {
                self.input = Input::Text(self.expand_one(&word.value));
            }
            IoRedirect::OutputAndError(word, _) => self.redirect_to(word, false),
            IoRedirect::File(_, kind, target) => {
                let reads = matches!(kind, Kind::Read | Kind::DuplicateInput);
                match target {
                    Target::Fd(_) => {}
                    Target::ProcessSubstitution(_, inner) => {
                        self.subshell(|shell| shell.list(&inner.list));
                    }
                    Target::Filename(word) | Target::Duplicate(word) if reads => {
                        self.expand_one(&word.value);
                    }
                    Target::Filename(word) => self.redirect_to(word, false),
                    Target::Duplicate(word) => self.redirect_to(word, true),
                }
                if reads {
                    self.input = Input::Unknown;
                }
            }
        }
    }

    fn redirect_to(&mut self, word: &ast::Word, may_be_descriptor: bool) {
        let name = self.expand_one(&word.value);
        self.part = format!("> {}", word.value);
        if name.starts_with("/dev/tcp/") || name.starts_with("/dev/udp/") {
            self.record(Deed::Change("sends data over the network"));
        } else if !(may_be_descriptor && name.chars().all(|c| c.is_ascii_digit() || c == '-')) {
            self.changes(&name, Reach::Entry);
        }
    }
}
