//! A simple command: its assignments, its words and its redirections.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item};
use brush_parser::ast::{IoFileRedirectKind, IoFileRedirectTarget, IoRedirect};

use super::{Input, Shell, excerpt};
use crate::action::{ActionKind, Reach, UNKNOWN};

/// The kind of name that bash puts in place of `<(…)`.
const PROCESS_SUBSTITUTION_PATH: &str = "/dev/fd/63";

impl Shell {
    pub(super) fn follow_simple_command(&mut self, command: &ast::SimpleCommand) {
        let prefix = command.prefix.iter().flat_map(|prefix| &prefix.0);
        let name = command.word_or_name.clone().map(Item::Word);
        let suffix = command.suffix.iter().flat_map(|suffix| &suffix.0);

        let mut written_words: Vec<&str> = Vec::new();
        let mut expanded_words = Vec::new();
        // Assignments in front of a command last only as long as that command.
        let mut temporary_assignments = Vec::new();
        for item in prefix.chain(&name).chain(suffix) {
            match item {
                Item::IoRedirect(redirect) => self.follow_redirect(redirect),
                Item::ProcessSubstitution(_, inner) => {
                    self.subshell(|shell| shell.follow_list(&inner.list));
                    expanded_words.push(PROCESS_SUBSTITUTION_PATH.into());
                }
                Item::AssignmentWord(assignment, word) => {
                    let (variable, value) = self.expand_assignment(assignment);
                    written_words.push(&word.value);
                    if !expanded_words.is_empty() {
                        // After the command's name it is an argument, as in `make CC=gcc`.
                        expanded_words.push(format!("{variable}={value}"));
                    } else if name.is_some() {
                        temporary_assignments.push((variable, value));
                    } else {
                        self.part = written_words.join(" ");
                        self.assign(variable, &value);
                    }
                }
                Item::Word(word) => {
                    written_words.push(&word.value);
                    expanded_words.extend(self.expand_to_arguments(&word.value));
                }
            }
        }
        self.part = excerpt(&written_words.join(" "));
        self.output = None;
        self.follow_call_with(&temporary_assignments, &expanded_words);
    }

    /// Follows a call with `assignments` in force, and then undoes them.
    fn follow_call_with(&mut self, assignments: &[(&str, String)], words: &[String]) {
        let earlier: Vec<_> = assignments.iter().map(|(name, _)| self.scope.get(name)).collect();
        for (name, value) in assignments {
            self.assign(name, value);
        }
        self.follow_function_or_call(words);
        for ((name, _), value) in assignments.iter().zip(earlier) {
            self.scope.restore(name, value);
        }
    }

    fn follow_function_or_call(&mut self, words: &[String]) {
        let Some((name, arguments)) = words.split_first() else { return };
        // A function is out of the scope while its body is followed, which ends recursion.
        let Some(function) = self.scope.take_function(name) else { return self.follow_call(words) };
        let outer_arguments = self.scope.arguments.replace(arguments.to_vec());
        let ast::FunctionBody(body, redirects) = &function;
        self.follow_redirects(redirects.as_ref());
        self.follow_compound(body);
        self.scope.arguments = outer_arguments;
        self.scope.define_function(name, function);
    }

    /// The variable's name, and its new value.
    fn expand_assignment<'a>(&mut self, assignment: &'a ast::Assignment) -> (&'a str, String) {
        let mut value = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => self.expand_unsplit(&word.value),
            ast::AssignmentValue::Array(elements) => self.expand_array(elements),
        };
        let name = match &assignment.name {
            ast::AssignmentName::VariableName(name) => name,
            // Single elements are not tracked, so the whole array becomes unknown.
            ast::AssignmentName::ArrayElementName(name, index) => {
                self.follow_substitutions_in_text(index);
                value = UNKNOWN.into();
                name
            }
        };
        if assignment.append {
            value.insert_str(0, &self.scope.get_or_unknown(name));
        }
        (name, value)
    }

    /// An array is kept as one text, with a space after each key and element.
    fn expand_array(&mut self, elements: &[(Option<ast::Word>, ast::Word)]) -> String {
        let mut text = String::new();
        for (key, element) in elements {
            for word in key.iter().chain([element]) {
                text.push_str(&self.expand_unsplit(&word.value));
                text.push(' ');
            }
        }
        text
    }

    pub(super) fn follow_redirects(&mut self, redirects: Option<&ast::RedirectList>) {
        let Some(ast::RedirectList(redirects)) = redirects else { return };
        for redirect in redirects {
            self.follow_redirect(redirect);
        }
    }

    fn follow_redirect(&mut self, redirect: &IoRedirect) {
        match redirect {
            IoRedirect::HereDocument(_, heredoc) if heredoc.requires_expansion => {
                self.input = Input::Text(self.expand_as_heredoc(&heredoc.doc.value));
            }
            IoRedirect::HereDocument(_, heredoc) => {
                self.input = Input::Text(heredoc.doc.value.clone());
            }
            IoRedirect::HereString(_, word) => {
                self.input = Input::Text(self.expand_unsplit(&word.value));
            }
            IoRedirect::OutputAndError(word, _) => self.follow_output_to(word, false),
            IoRedirect::File(_, kind, target) => self.follow_file_redirect(kind, target),
        }
    }

    fn follow_file_redirect(&mut self, kind: &IoFileRedirectKind, target: &IoFileRedirectTarget) {
        let is_input =
            matches!(kind, IoFileRedirectKind::Read | IoFileRedirectKind::DuplicateInput);
        match target {
            IoFileRedirectTarget::Fd(_) => {}
            IoFileRedirectTarget::ProcessSubstitution(_, inner) => {
                self.subshell(|shell| shell.follow_list(&inner.list));
            }
            IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word)
                if is_input =>
            {
                self.follow_substitutions(&word.value);
            }
            IoFileRedirectTarget::Filename(word) => self.follow_output_to(word, false),
            // `>&2` and `>&-` name a descriptor, but `>&log` names a file.
            IoFileRedirectTarget::Duplicate(word) => self.follow_output_to(word, true),
        }
        if is_input {
            self.input = Input::Unknown;
        }
    }

    /// Follows the word after `>`, and makes the redirection the part that messages quote.
    fn follow_output_to(&mut self, word: &ast::Word, may_be_descriptor: bool) {
        let name = self.expand_unsplit(&word.value);
        self.part = format!("> {}", word.value);
        let is_descriptor =
            may_be_descriptor && name.chars().all(|c| c.is_ascii_digit() || c == '-');
        if name.starts_with("/dev/tcp/") || name.starts_with("/dev/udp/") {
            self.record(ActionKind::ChangesOther("sends data over the network"));
        } else if !is_descriptor {
            self.record_change(&name, Reach::Entry);
        }
    }
}
