//! From a stage and a tool call to a decision.

use std::path::{Path, PathBuf};

use serde_json::Value;
use wf_state::{Project, Stage};

use crate::act::{Act, Deed, Reach};
use crate::classify::{shown, strictest, why};
use crate::{Context, Effect, Judgement, implement, paths, shell, wording};

/// Tools that change nothing by themselves. A codemode script can act only through further tool
/// calls, and each of those is decided on its own.
const READING_TOOLS: &str = "read grep find ls codemode tool_search list_mcp_resources \
    list_mcp_resource_templates read_mcp_resource workflow_transition project_memory \
    module_conventions";

/// Everything that a decision depends on. Paths are absolute, except `writable_paths`.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    /// The project.
    pub project: &'a Project,
    /// Where the tool runs.
    pub cwd: &'a Path,
    /// The workflow's stage.
    pub stage: Stage,
    /// The workflow holds, which makes any stage read-only.
    pub held: bool,
    /// The caller is a reviewer, who only ever reads.
    pub reviewer: bool,
    /// Somebody can answer a question.
    pub person_present: bool,
    /// wf does the committing.
    pub commits: bool,
    /// The workflow's branch.
    pub branch: Option<&'a str>,
    /// `guard.allowTools`: names, in which `*` matches anything.
    pub allow_tools: &'a [String],
    /// `guard.allowCommands`: the first words of commands.
    pub allow_commands: &'a [String],
    /// `guard.writablePaths`: from the project's root, from `~`, or absolute.
    pub writable_paths: &'a [PathBuf],
    /// The project's test commands, which may run even with no sandbox.
    pub preflight_commands: &'a [String],
    /// Pi's agent folder, which holds the person's own settings.
    pub agent_dir: Option<&'a Path>,
    /// The person's home folder.
    pub home: Option<&'a Path>,
    /// The temp folder.
    pub temp_dir: &'a Path,
    /// The `wf` program.
    pub wf_exe: &'a Path,
    /// Whether commands can be confined: [`confine::available`](crate::confine::available).
    /// Called only for opaque commands.
    pub sandboxed: &'a dyn Fn() -> bool,
}

/// A call that the agent wants to make.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    /// The tool's name.
    pub tool: String,
    /// Its arguments: `command` for a shell, `path` for `write` and `edit`.
    #[serde(default)]
    pub input: Value,
    /// The tool's MCP server marks it read-only.
    #[serde(default)]
    pub read_only_hint: bool,
}

/// Whether a call goes ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Ruling {
    /// It does.
    Allow,
    /// It does if the person agrees.
    Ask,
    /// It does not.
    Block,
}

/// The guard's answer.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Decision {
    /// Whether the call goes ahead.
    pub decision: Ruling,
    /// What the call does.
    pub effect: Effect,
    /// Why. A refusal names the offending part and a way on.
    pub reason: String,
    /// The shell text to run in place of a bash call's own. It takes one of two forms:
    ///
    /// - `WF_EXE guard confine -C ROOT [--writable PATH]... -- COMMAND`, for
    ///   [`confine::run`](crate::confine::run). `-C` names the project only: the command runs in the
    ///   shell's own directory.
    /// - `export WF_AGENT=1; COMMAND`, unconfined: in implement, with no sandbox, and for a write
    ///   that `allow_commands` permits.
    pub command: Option<String>,
    /// Whether `command` has the first form.
    #[serde(skip)]
    pub confined: bool,
}

impl Decision {
    fn new(decision: Ruling, effect: Effect, reason: impl Into<String>) -> Self {
        Self { decision, effect, reason: reason.into(), command: None, confined: false }
    }

    fn running(self, command: String) -> Self {
        Self { command: (self.decision != Ruling::Block).then_some(command), ..self }
    }
}

/// Decides whether `call` may go ahead under `policy`.
pub fn decide(policy: &Policy<'_>, call: &ToolCall) -> Decision {
    let guard = Guard::new(policy);
    let text = |key| call.input.get(key).and_then(Value::as_str);
    let decision = match (call.tool.as_str(), text("command"), text("path")) {
        ("bash", Some(command), _) => guard.bash(command),
        ("powershell", Some(command), _) if !guard.read_only => guard.powershell(command),
        ("write" | "edit", _, Some(path)) => guard.write(&call.tool, path),
        ("bash", ..) => lacks("bash", "command"),
        ("write" | "edit", ..) => lacks(&call.tool, "path"),
        _ => guard.other_tool(call),
    };
    if policy.stage == Stage::Done && !guard.read_only {
        return Decision::new(Ruling::Allow, decision.effect, "The workflow is done.");
    }
    decision
}

fn lacks(tool: &str, key: &str) -> Decision {
    let reason = format!("The {tool} call has no \"{key}\" text to check. Call it again with one.");
    Decision::new(Ruling::Block, Effect::Opaque, reason)
}

struct Guard<'a> {
    policy: &'a Policy<'a>,
    context: Context,
    read_only: bool,
    writable: Vec<PathBuf>,
}

impl<'a> Guard<'a> {
    fn new(policy: &'a Policy<'a>) -> Self {
        let Policy { project, home, .. } = *policy;
        let may_write = matches!(policy.stage, Stage::Implement | Stage::Done);
        Self {
            policy,
            context: Context::on_disk(project, policy.cwd, home, policy.temp_dir),
            read_only: !may_write || policy.held || policy.reviewer,
            writable: (policy.writable_paths.iter())
                .map(|path| paths::from_setting(path, &project.root, home))
                .collect(),
        }
    }

    fn judge<'b>(&self, acts: impl IntoIterator<Item = &'b Act>, free: &[PathBuf]) -> Judgement {
        strictest(acts, &self.context, |path, reach| {
            let path = paths::changed(path, reach);
            let mut repository = self.policy.project.repository.iter();
            !repository.any(|repository| path.starts_with(&repository.common_dir))
                && (paths::is_scratch(&path, reach, &self.context)
                    || free.iter().any(|free| path.starts_with(free)))
        })
    }

    /// The rules that no setting lifts, and in a read-only stage the writes that none permits.
    fn refusal(&self, acts: &[Act], effect: Effect) -> Option<Decision> {
        let refuse = |part: &str, why: &str, way_on: &str| {
            Decision::new(Ruling::Block, effect, format!("`{}` {why}. {way_on}", shown(part)))
        };
        let usurped = acts.iter().find_map(|act| {
            let way_on = match act.deed {
                Deed::Usurp(_) if !self.policy.reviewer => wording::PERSONS_OWN,
                Deed::Excess(_) => wording::PAST_A_LIMIT,
                _ => return None,
            };
            Some(refuse(&act.part, &why(&act.deed, &self.context), way_on))
        });
        let written = || {
            let judged = self.judge(acts.iter().filter(|act| !self.allows(act)), &self.writable);
            (self.read_only && judged.effect == Effect::Write)
                .then(|| refuse(&judged.part, &judged.why, &wording::read_only(self.policy)))
        };
        usurped.or_else(written).or_else(|| {
            let skip = implement::skipped_step(self.policy, acts)?;
            Some(refuse(skip.part, &skip.why, skip.way_on))
        })
    }

    fn allows(&self, act: &Act) -> bool {
        !matches!(act.deed, Deed::Usurp(_)) && act.starts_with_any(self.policy.allow_commands)
    }

    fn bash(&self, command: &str) -> Decision {
        let acts = shell::acts(command, &self.context);
        let Judgement { effect, part, why } = self.judge(&acts, &[]);
        if let Some(refusal) = self.refusal(&acts, effect) {
            return refusal;
        }
        let unconfined = format!("export WF_AGENT=1; {command}");
        let allow = |reason: &str| Decision::new(Ruling::Allow, effect, reason);
        if !self.read_only {
            return allow("The implement stage permits it.").running(unconfined);
        }
        if effect == Effect::Read {
            return self.confined(allow("It only reads."), command);
        }
        let (allowed, rest): (Vec<_>, Vec<_>) = acts.iter().partition(|act| self.allows(act));
        // Confinement would make the person's allowance of a write pointless.
        if !self.policy.reviewer
            && self.judge(allowed, &self.writable).effect == Effect::Write
            && self.judge(rest.iter().copied(), &self.writable).effect == Effect::Read
        {
            return allow("guard.allowCommands permits it.").running(unconfined);
        }
        if (self.policy.sandboxed)() {
            let reason = format!("`{part}` {why}. It runs with the project read-only.");
            return self.confined(allow(&reason), command);
        }
        let untrusted = rest.into_iter().filter(|act| !self.is_preflight(act));
        match self.judge(untrusted, &self.writable) {
            Judgement { effect: Effect::Read, .. } => allow("The settings permit it."),
            judged => self.without_sandbox(&judged),
        }
        .running(unconfined)
    }

    fn is_preflight(&self, act: &Act) -> bool {
        self.policy.preflight_commands.iter().any(|command| {
            let steps = shell::acts(command, &self.context);
            let mut calls = steps
                .iter()
                .filter(|step| !matches!(step.deed, Deed::Start))
                .filter_map(|step| step.calls.first());
            calls.any(|step| act.calls.iter().any(|call| call.starts_with(step)))
        })
    }

    fn without_sandbox(&self, Judgement { effect, part, why }: &Judgement) -> Decision {
        let cause = format!("`{part}` {why}, and {}.", wording::NO_SANDBOX);
        if self.policy.person_present && !self.policy.reviewer {
            return Decision::new(Ruling::Ask, *effect, format!("{cause} Run it anyway?"));
        }
        let way_on = "Use commands that only read, or the project's preflight commands. \
            The person can permit others with guard.allowCommands.";
        Decision::new(Ruling::Block, *effect, format!("{cause} {way_on}"))
    }

    fn confined(&self, allowed: Decision, command: &str) -> Decision {
        let path = |path: &Path| shell::quote(&path.to_string_lossy());
        let (wf, root) = (path(self.policy.wf_exe), path(&self.policy.project.root));
        let writable: String =
            self.writable.iter().map(|free| format!(" --writable {}", path(free))).collect();
        let wrapped =
            format!("{wf} guard confine -C {root}{writable} -- {}", shell::quote(command));
        Decision { confined: true, ..allowed.running(wrapped) }
    }

    /// PowerShell is not parsed, but plain calls of git and wf read the same in both shells.
    fn powershell(&self, command: &str) -> Decision {
        self.refusal(&shell::acts(command, &self.context), Effect::Opaque).unwrap_or_else(|| {
            Decision::new(Ruling::Allow, Effect::Opaque, "The implement stage permits it.")
                .running(format!("$env:WF_AGENT = '1'; {command}"))
        })
    }

    fn write(&self, tool: &str, given: &str) -> Decision {
        let path = paths::from_tool(given, &self.context);
        // The two generations of Pi differ in whether `..` is applied before or after links.
        let acts = [paths::tidy(&path), path].map(|path| Act {
            deed: Deed::File(path, Reach::Entry),
            part: format!("{tool} {given}"),
            calls: Vec::new(),
            cwd: self.context.cwd.clone(),
        });
        let effect = self.judge(&acts, &[]).effect;
        self.refusal(&acts, effect)
            .unwrap_or_else(|| Decision::new(Ruling::Allow, effect, "That path may be written."))
    }

    fn other_tool(&self, call: &ToolCall) -> Decision {
        let tool = call.tool.as_str();
        let listed = |name: &String| paths::glob(name.as_bytes(), tool.as_bytes());
        if call.read_only_hint || READING_TOOLS.split(' ').any(|name| name == tool) {
            Decision::new(Ruling::Allow, Effect::Read, "The tool changes no project file.")
        } else if !self.read_only {
            Decision::new(Ruling::Allow, Effect::Opaque, "The implement stage permits it.")
        } else if self.policy.allow_tools.iter().any(listed) {
            Decision::new(Ruling::Allow, Effect::Opaque, "guard.allowTools permits it.")
        } else {
            let reason = format!(
                "The tool `{}` is not known to be read-only; if it is, the person can add it to \
                guard.allowTools. {}",
                shown(tool),
                wording::read_only(self.policy)
            );
            Decision::new(Ruling::Block, Effect::Opaque, reason)
        }
    }
}
