//! Scripts, lists, pipelines and compound commands.

use std::mem;

use brush_parser::ast::{self, CompoundCommand, ExtendedTestExpr};
use brush_parser::{ParserOptions, parse_tokens};

use super::{Input, KEYWORDS, Scope, Shell, excerpt, limits, parser_fixes};
use crate::action::UNKNOWN;

/// A `for` loop over more words than this is followed once, with an unknown value.
const MAX_UNROLLED_WORDS: usize = 12;
/// So is one that is nested more deeply than this, since the rounds of nested loops multiply.
const MAX_UNROLLED_DEPTH: usize = 4;

struct SyntaxError;

impl Shell {
    /// Follows shell text in the current scope.
    pub fn follow_script(&mut self, text: &str) {
        self.nested(|shell| {
            if shell.parse_and_follow(text).is_err() {
                shell.part = excerpt(text);
                shell.record_opaque("is not shell syntax that the guard can follow");
                shell.follow_fragments(text);
            }
        });
    }

    /// Follows what can be followed of text that does not parse as a whole. Bash runs the lines
    /// before a syntax error, and it knows syntax that the parser lacks.
    fn follow_fragments(&mut self, text: &str) {
        for fragment in text.split(['\n', ';', '&', '|', '(', ')']) {
            let mut command = fragment.trim();
            while let Some((first_word, rest)) = command.split_once(' ')
                && KEYWORDS.contains(&first_word)
            {
                command = rest;
            }
            self.nested(|shell| {
                // The whole text is opaque already, so a further error adds nothing.
                let _ = shell.parse_and_follow(command);
            });
        }
    }

    fn parse_and_follow(&mut self, text: &str) -> Result<(), SyntaxError> {
        if let Err(why) = limits::check_text(text) {
            self.give_up(why);
            return Ok(());
        }
        let options = ParserOptions::default();
        let tokens = parser_fixes::tokenize(text, &options).ok_or(SyntaxError)?;
        if limits::tokens_are_too_deep(&tokens) {
            self.part = excerpt(text);
            self.give_up(limits::TOO_DEEP);
            return Ok(());
        }
        let program = parse_tokens(&tokens, &options).map_err(|_| SyntaxError)?;

        let outer_source = mem::replace(&mut self.source, text.into());
        for list in &program.complete_commands {
            self.follow_list(list);
        }
        self.source = outer_source;
        // Only the last command's output is kept, and that is not all that several commands print.
        if program.complete_commands.len() > 1 {
            self.output = None;
        }
        Ok(())
    }

    pub(super) fn follow_list(&mut self, list: &ast::CompoundList) {
        let ast::CompoundList(items) = list;
        for ast::CompoundListItem(chain, separator) in items {
            match separator {
                ast::SeparatorOperator::Async => self.subshell(|shell| shell.follow_chain(chain)),
                ast::SeparatorOperator::Sequence => self.follow_chain(chain),
            }
        }
        if items.len() > 1 {
            self.output = None;
        }
    }

    /// Follows pipelines that are joined by `&&` and `||`.
    fn follow_chain(&mut self, chain: &ast::AndOrList) {
        let scope_before = self.scope.clone();
        self.follow_pipeline(&chain.first);
        let starts_with_test =
            matches!(chain.first.seq.last(), Some(ast::Command::ExtendedTest(..)))
                || matches!(self.part.split(' ').next(), Some("[" | "test" | "false" | "grep"));
        let starts_with_cd = self.part.starts_with("cd ");

        for next in &chain.additional {
            match next {
                ast::AndOr::And(pipeline) => self.follow_pipeline(pipeline),
                ast::AndOr::Or(pipeline) => self.follow_fallback(pipeline, &scope_before),
            }
        }

        // `cd` prints nothing, so the output of `cd d && pwd` is known.
        let silent_pipelines = usize::from(starts_with_cd);
        if chain.additional.len() > silent_pipelines {
            self.output = None;
        }
        // `mkdir d && cd d` is expected to get to its end, but `[ -d d ] && cd d` may not.
        if starts_with_test {
            self.scope.forget_differences(&scope_before);
        }
    }

    /// Follows the pipeline after `||`, which runs if the chain failed at any point before it.
    fn follow_fallback(&mut self, pipeline: &ast::Pipeline, scope_before_chain: &Scope) {
        let after_success = self.scope.clone();
        self.scope.forget_differences(scope_before_chain);
        let after_failure = self.scope.clone();
        self.follow_pipeline(pipeline);
        self.output = None;
        if self.scope.has_same_values(&after_failure) {
            // A fallback that changes nothing, as in `cd d || exit`, is taken not to be needed.
            self.scope = after_success;
        } else {
            self.scope.forget_differences(&after_success);
        }
    }

    fn follow_pipeline(&mut self, pipeline: &ast::Pipeline) {
        // A lone command runs in the shell itself, and each of several in a subshell.
        if let [command] = &pipeline.seq[..] {
            self.follow_command(command);
            return;
        }
        let outer_input = self.input.clone();
        for command in &pipeline.seq {
            self.subshell(|shell| shell.follow_command(command));
            self.input = self.output.clone().map_or(Input::Unknown, Input::Text);
        }
        self.input = outer_input;
    }

    fn follow_command(&mut self, command: &ast::Command) {
        let outer_input = self.input.clone();
        self.output = None;
        match command {
            ast::Command::Simple(simple) => self.follow_simple_command(simple),
            ast::Command::Compound(compound, redirects) => {
                self.follow_redirects(redirects.as_ref());
                self.follow_compound(compound);
            }
            ast::Command::ExtendedTest(test, redirects) => {
                self.follow_redirects(redirects.as_ref());
                self.follow_test(&test.expr);
            }
            ast::Command::Function(function) => {
                self.scope.define_function(&function.fname.value, function.body.clone());
            }
        }
        self.input = outer_input;
    }

    pub(super) fn follow_compound(&mut self, compound: &CompoundCommand) {
        self.nested(|shell| match compound {
            CompoundCommand::BraceGroup(group) => shell.follow_list(&group.list),
            CompoundCommand::Subshell(inner) => {
                shell.subshell(|shell| shell.follow_list(&inner.list));
            }
            CompoundCommand::Coprocess(inner) => {
                shell.subshell(|shell| shell.follow_command(&inner.body));
            }
            CompoundCommand::Arithmetic(arithmetic) => shell.follow_arithmetic(arithmetic),
            CompoundCommand::ForClause(clause) => shell.follow_for(clause),
            CompoundCommand::ArithmeticForClause(clause) => shell.follow_arithmetic_for(clause),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                let ast::WhileOrUntilClauseCommand(condition, body, _) = clause;
                shell.follow_loop(|shell| {
                    shell.follow_list(condition);
                    shell.follow_list(&body.list);
                });
            }
            CompoundCommand::IfClause(clause) => shell.follow_if(clause),
            CompoundCommand::CaseClause(clause) => shell.follow_case(clause),
        });
    }

    /// The parser takes `( (command) )` for arithmetic. Only the source tells the two apart.
    fn follow_arithmetic(&mut self, command: &ast::ArithmeticCommand) {
        let start = command.loc.start.index;
        let end = command.loc.end.index;
        let source: String = self.source.chars().take(end).skip(start).collect();
        if let Some(inner) = strip_parentheses(&source)
            && strip_parentheses(inner).is_none()
        {
            self.follow_in_subshell(inner);
        } else {
            self.follow_substitutions_in_text(&command.expr.value);
        }
    }

    fn follow_for(&mut self, clause: &ast::ForClauseCommand) {
        let mut values = Vec::new();
        for word in clause.values.iter().flatten() {
            values.extend(self.expand_to_arguments(&word.value));
        }
        if values.is_empty() || values.len() > MAX_UNROLLED_WORDS || self.depth > MAX_UNROLLED_DEPTH
        {
            values = vec![UNKNOWN.into()];
        }
        for value in values {
            self.scope.set(&clause.variable_name, &value);
            self.follow_list(&clause.body.list);
        }
        self.output = None;
    }

    fn follow_arithmetic_for(&mut self, clause: &ast::ArithmeticForClauseCommand) {
        let expressions = [&clause.initializer, &clause.condition, &clause.updater];
        for expression in expressions.into_iter().flatten() {
            self.follow_substitutions_in_text(&expression.value);
        }
        self.follow_loop(|shell| shell.follow_list(&clause.body.list));
    }

    /// Follows a loop's body, and once more if a later round would start from other values.
    fn follow_loop(&mut self, body: impl Fn(&mut Self)) {
        let scope_before = self.scope.clone();
        self.conditionally(&body);
        if !self.scope.has_same_values(&scope_before) {
            self.conditionally(&body);
        }
    }

    fn follow_if(&mut self, clause: &ast::IfClauseCommand) {
        self.follow_list(&clause.condition);
        self.conditionally(|shell| shell.follow_list(&clause.then));
        for branch in clause.elses.iter().flatten() {
            self.conditionally(|shell| {
                if let Some(condition) = &branch.condition {
                    shell.follow_list(condition);
                }
                shell.follow_list(&branch.body);
            });
        }
    }

    fn follow_case(&mut self, clause: &ast::CaseClauseCommand) {
        self.follow_substitutions(&clause.value.value);
        for case in &clause.cases {
            for pattern in &case.patterns {
                self.follow_substitutions(&pattern.value);
            }
            self.conditionally(|shell| {
                if let Some(list) = &case.cmd {
                    shell.follow_list(list);
                }
            });
        }
    }

    /// Follows the inside of `[[ … ]]`.
    fn follow_test(&mut self, test: &ExtendedTestExpr) {
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.follow_test(left);
                self.follow_test(right);
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                self.follow_test(inner);
            }
            ExtendedTestExpr::UnaryTest(_, word) => self.follow_substitutions(&word.value),
            ExtendedTestExpr::BinaryTest(_, left, right) => {
                self.follow_substitutions(&left.value);
                self.follow_substitutions(&right.value);
            }
        }
    }
}

fn strip_parentheses(text: &str) -> Option<&str> {
    text.strip_prefix('(')?.strip_suffix(')')
}
