//! From a stage and a tool call to a decision.

use std::path::{Path, PathBuf};

use wf_base::disk;
use wf_state::Stage;

use crate::action::{Action, ActionKind, Reach, UNKNOWN};
use crate::classify::{for_message, strictest};
use crate::programs::in_list;
use crate::{Call, Clue, Context, Decision, Effect, Judgement, NamedFile, Policy, Ruling};
use crate::{implement, paths, shell, wildcard, wording};

const FETCH_IS_HARMLESS: &str = "A fetch changes no file and none of your branches.";
const IMPLEMENT_PERMITS_IT: &str = "The implement stage permits it.";

/// Decides whether `call` may go ahead under `policy`.
pub fn decide(policy: &Policy<'_>, call: &Call) -> Decision {
    let guard = Guard::new(policy);
    let decision = match call {
        Call::Shell(command) => guard.decide_shell(command),
        Call::Write { tool, files } => guard.decide_write(tool, files),
        Call::Read => allow(Effect::Read, "The tool changes no project file."),
        Call::Other { tool, clue } => guard.decide_other(tool, clue),
    };
    if policy.stage == Stage::Done && !guard.read_only {
        return allow(decision.effect, "The workflow is done.");
    }
    decision
}

struct Guard<'a> {
    policy: &'a Policy<'a>,
    context: Context,
    read_only: bool,
    /// `guard.writablePaths`, resolved.
    writable_paths: Vec<PathBuf>,
}

impl<'a> Guard<'a> {
    fn new(policy: &'a Policy<'a>) -> Self {
        let Policy { project, home, .. } = *policy;
        let stage_may_write = matches!(policy.stage, Stage::Implement | Stage::Done);
        let resolve = |path: &PathBuf| disk::resolve(&disk::absolute(path, &project.root, home));
        Self {
            policy,
            context: Context::on_disk(project, policy.cwd, home, policy.temp_dir),
            read_only: !stage_may_write || policy.held || policy.reviewer,
            writable_paths: policy.writable_paths.iter().map(resolve).collect(),
        }
    }

    fn decide_shell(&self, command: &str) -> Decision {
        let actions = shell::actions(command, &self.context);
        let Judgement { effect, part, why } = self.judge(&actions);
        if let Some(refusal) = self.refusal(&actions, effect, self.read_only) {
            return refusal;
        }
        if !self.read_only {
            return self.run_unconfined(allow(effect, IMPLEMENT_PERMITS_IT), command);
        }
        if effect == Effect::Read {
            return self.run_confined(allow(effect, "It only reads."), command);
        }
        let (allowed, others): (Vec<&Action>, Vec<&Action>) =
            actions.iter().partition(|action| self.is_allowed_command(action));
        // A write that is allowed would fail if it were confined.
        if !self.policy.reviewer
            && self.judge_with_writable_paths(allowed.iter().copied()).effect == Effect::Write
            && self.judge_with_writable_paths(others.iter().copied()).effect == Effect::Read
        {
            let only_fetches = allowed.iter().all(|action| is_plain_fetch(action));
            let why =
                if only_fetches { FETCH_IS_HARMLESS } else { "guard.allowCommands permits it." };
            return self.run_unconfined(allow(effect, why), command);
        }
        if effect == Effect::Write
            && !allowed.iter().all(|action| self.is_allowed_by_setting(action))
        {
            return block(effect, "Run `git fetch` by itself, then the rest of this command.");
        }
        let checks = self.steps_of_checks();
        let is_untrusted = |action: &&Action| !checks.iter().any(|step| action.repeats(step));
        let untrusted = self.judge_with_writable_paths(others.into_iter().filter(is_untrusted));
        if untrusted.effect != Effect::Read {
            return self.decide_untrusted(command, effect, &untrusted);
        }
        if (self.policy.sandboxed)() {
            let reason = format!("`{part}` {why}. It runs with the project read-only.");
            return self.run_confined(allow(effect, reason), command);
        }
        self.run_unconfined(allow(effect, "The settings permit it."), command)
    }

    /// Decides on a command with an opaque part that is neither a check nor in
    /// `guard.allowCommands`. One shell runs the whole line, so all of it loses the network.
    fn decide_untrusted(&self, command: &str, effect: Effect, untrusted: &Judgement) -> Decision {
        let Judgement { part, why, .. } = untrusted;
        if (self.policy.sandboxed)() {
            let reason =
                format!("`{part}` {why}. It runs with the project read-only, and no network.");
            return self.run_confined(Decision { offline: true, ..allow(effect, reason) }, command);
        }
        let effect = untrusted.effect;
        let cause = format!(
            "`{part}` {why}, and there is no sandbox here to keep it from changing the project \
            or using the network."
        );
        if self.policy.person_present && !self.policy.reviewer {
            let question = allow(effect, format!("{cause} Run it anyway?"));
            return self.run_unconfined(Decision { decision: Ruling::Ask, ..question }, command);
        }
        block(effect, format!("{cause} {}", wording::NO_SANDBOX))
    }

    fn decide_write(&self, tool: &str, files: &[NamedFile]) -> Decision {
        let actions = self.changes_to(files, tool);
        let effect = self.judge(&actions).effect;
        self.refusal(&actions, effect, self.read_only)
            .unwrap_or_else(|| allow(effect, "That path may be written."))
    }

    fn changes_to(&self, files: &[NamedFile], tool: &str) -> Vec<Action> {
        let mut actions = Vec::new();
        for file in files {
            let path = paths::from_tool(&file.path, &self.context);
            // Hosts differ in whether `..` is applied before or after links, so both are checked.
            actions.extend([disk::normalize(&path), path].map(|path| Action {
                kind: ActionKind::ChangesPath(path, Reach::Entry),
                part: format!("{tool} {}", file.as_given),
                calls: Vec::new(),
                cwd: self.context.cwd.clone(),
            }));
        }
        actions
    }

    fn decide_other(&self, tool: &str, clue: &Clue) -> Decision {
        let actions = match clue {
            Clue::None => Vec::new(),
            // PowerShell is not parsed, but plain calls of git and wf read the same in both shells.
            Clue::Runs(text) | Clue::RunsPowerShell(text) => shell::actions(text, &self.context),
            Clue::Writes(files) => self.changes_to(files, tool),
            Clue::Lacks(key) => {
                let lack = format!("The {tool} call has no \"{key}\" text to check.");
                return block(Effect::Opaque, format!("{lack} Call it again with one."));
            }
        };
        let is_listed = |pattern: &String| wildcard::matches(pattern, tool);
        if self.read_only && !self.policy.allow_tools.iter().any(is_listed) {
            let reason = format!(
                "The tool `{}` is not known to be read-only; if it is, the person can add it to \
                guard.allowTools. {}",
                for_message(tool),
                wording::read_only(self.policy)
            );
            return block(Effect::Opaque, reason);
        }
        // The setting lets the agent write with the tool, but not a reviewer.
        if let Some(refusal) = self.refusal(&actions, Effect::Opaque, self.policy.reviewer) {
            return refusal;
        }
        if self.read_only {
            return allow(Effect::Opaque, "guard.allowTools permits it.");
        }
        let mut decision = allow(Effect::Opaque, IMPLEMENT_PERMITS_IT);
        if let Clue::RunsPowerShell(text) = clue {
            decision.command = Some(format!("$env:WF_AGENT = '1'; {text}"));
        }
        decision
    }

    /// Refuses what no setting permits, and if `read_only`, the writes that none covers.
    fn refusal(&self, actions: &[Action], effect: Effect, read_only: bool) -> Option<Decision> {
        let refuse = |part: &str, why: &str, way_on: &str| {
            Some(block(effect, format!("`{}` {why}. {way_on}", for_message(part))))
        };
        for action in actions {
            let (why, way_on) = match action.kind {
                // A reviewer cannot take this way on, and is refused as for any write below.
                ActionKind::PersonOnly(why) if !self.policy.reviewer => (why, wording::PERSON_ONLY),
                ActionKind::PastLimit(why) => (why, wording::PAST_A_LIMIT),
                _ => continue,
            };
            return refuse(&action.part, why, way_on);
        }
        if read_only {
            let not_allowed = actions.iter().filter(|action| !self.is_allowed_command(action));
            let judgement = self.judge_with_writable_paths(not_allowed);
            if judgement.effect == Effect::Write {
                return refuse(&judgement.part, &judgement.why, &wording::read_only(self.policy));
            }
        }
        let skipped = implement::skipped_step(self.policy, actions)?;
        refuse(skipped.part, &skipped.why, skipped.way_on)
    }

    /// What `actions` do, whatever the settings say.
    fn judge(&self, actions: &[Action]) -> Judgement {
        strictest(actions, &self.context, |path, reach| self.is_harmless(path, reach, &[]))
    }

    /// What `actions` do, if a change in `guard.writablePaths` counts as a read.
    fn judge_with_writable_paths<'b>(
        &self,
        actions: impl IntoIterator<Item = &'b Action>,
    ) -> Judgement {
        let is_harmless = |path: &Path, reach| self.is_harmless(path, reach, &self.writable_paths);
        strictest(actions, &self.context, is_harmless)
    }

    fn is_harmless(&self, path: &Path, reach: Reach, writable_paths: &[PathBuf]) -> bool {
        let path = paths::resolve_change(path, reach);
        // The git directory may lie outside the project, even in the temp folder.
        if let Some(repository) = &self.policy.project.repository
            && paths::lowercase(&path).starts_with(paths::lowercase(&repository.common_dir))
        {
            return false;
        }
        paths::is_scratch(&path, reach, &self.context)
            || writable_paths.iter().any(|writable| path.starts_with(writable))
    }

    fn is_allowed_command(&self, action: &Action) -> bool {
        self.is_allowed_by_setting(action) || (is_plain_fetch(action) && !self.policy.reviewer)
    }

    /// Whether `guard.allowCommands` covers `action`.
    fn is_allowed_by_setting(&self, action: &Action) -> bool {
        if matches!(action.kind, ActionKind::PersonOnly(_)) {
            return false;
        }
        let mut prefixes = self.policy.allow_commands.iter().filter_map(|text| shlex::split(text));
        prefixes.any(|words| !words.is_empty() && action.has_call_starting_with(&words))
    }

    /// What the project's test commands do, when they are run from its root.
    fn steps_of_checks(&self) -> Vec<Action> {
        let context = Context { cwd: self.policy.project.root.clone(), ..self.context.clone() };
        let commands = self.policy.preflight_commands.iter();
        commands.flat_map(|command| shell::actions(command, &context)).collect()
    }

    /// Has `command` run by `wf guard confine`.
    fn run_confined(&self, decision: Decision, command: &str) -> Decision {
        let quote_path = |path: &Path| shell::quote(&path.to_string_lossy());
        let wf = quote_path(self.policy.wf_exe);
        let root = quote_path(&self.policy.project.root);
        let mut wrapped = format!("{wf} guard confine -C {root}");
        if decision.offline {
            wrapped += " --offline";
        }
        for path in &self.writable_paths {
            wrapped += &format!(" --writable {}", quote_path(path));
        }
        wrapped += &format!(" -- {}", shell::quote(command));
        Decision { command: Some(wrapped), confined: true, ..decision }
    }

    /// Has `command` run as it is, in a shell that is marked as the agent's.
    fn run_unconfined(&self, decision: Decision, command: &str) -> Decision {
        let mut prefix = "export WF_AGENT=1; ".to_owned();
        // Many systems leave the variable unset, and `$TMPDIR/x` would then be `/x`.
        if command.contains("TMPDIR") {
            let folder = shell::quote(&self.policy.temp_dir.to_string_lossy());
            prefix += &format!("[ -n \"$TMPDIR\" ] || export TMPDIR={folder}; ");
        }
        Decision { command: Some(prefix + command), ..decision }
    }
}

/// Whether `action` comes from a `git fetch` that moves only the remote-tracking branches.
fn is_plain_fetch(action: &Action) -> bool {
    let is_harmless = |word: &String| {
        let is_name = !word.starts_with(['-', '+']) && !word.contains([':', '$']);
        let options = "--all --prune -p --tags -t --no-tags -n --quiet -q --verbose -v --unshallow";
        (is_name || in_list(options, word)) && !word.contains(UNKNOWN)
    };
    let words = match action.calls.last().map(Vec::as_slice) {
        Some([git, option, _, rest @ ..]) if git == "git" && option == "-C" => rest,
        Some([git, rest @ ..]) if git == "git" => rest,
        _ => return false,
    };
    words.first().is_some_and(|word| word == "fetch") && words.iter().all(is_harmless)
}

fn allow(effect: Effect, reason: impl Into<String>) -> Decision {
    let reason = reason.into();
    let decision = Ruling::Allow;
    Decision { decision, effect, reason, command: None, confined: false, offline: false }
}

fn block(effect: Effect, reason: impl Into<String>) -> Decision {
    Decision { decision: Ruling::Block, ..allow(effect, reason) }
}
