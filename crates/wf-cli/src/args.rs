//! The command line. `docs/cli.md` is made from it.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use wf_memory::Category;
use wf_session::Choice;
use wf_session::pi::HookEvent;
use wf_state::{Action, Preparation, Stage};

use crate::output::Answer;

/// A workflow for coding agents that is enforced by code:
/// Plan, Verify, Implement, Verify, Compound, Done.
#[derive(Parser)]
#[command(name = "wf", version, max_term_width = 100)]
#[command(after_help = "\
Examples:
  pi -p '/workflow Add CSV export'   Have the agent run a whole cycle
  wf status                          See where it is
  wf decide retry                    Answer the question that it waits on
  wf pr                              Open the pull request

Exit status:
  0  done, allowed or passed
  1  no: blocked, failed review or refused
  2  wrong usage
  3  wf could not do its job
  4  the workflow holds for a person")]
pub struct Cli {
    /// Print one JSON value; progress goes to stderr as JSON lines
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = "Global options")]
    pub directory: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

// wf starts for every tool call, so only the chosen command's arguments are built.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Start a workflow
    #[command(
        after_help = "Examples:\n  wf start 'Add CSV export'\n  wf start --quick --dirty keep 'Fix the typo in the footer'"
    )]
    Start(StartArgs),
    /// Have several tasks done with nobody there, each in a checkout of its own
    #[command(
        after_help = "With no tasks, the last run is carried on. It exits with 0 if all are done, else with 4\nif any waits on a question, else with 1.\n\nExamples:\n  wf run 'Add CSV export' plans/search.md 142\n  wf run --jobs 4 --max-cost 20 --file tonight.md"
    )]
    Run(RunArgs),
    /// Show the stage, the TODOs and any question
    #[command(after_help = "Example:\n  wf status --json | jq .stage")]
    Status,
    /// Move the workflow on, as the agent does
    #[command(
        after_help = "Examples:\n  wf transition setTodos --content '[\"Write the encoder\", \"Add the route\"]'\n  wf transition approvePlan --content-file plan.md\n  wf transition implDone\n  wf transition compoundDone --content 'Quotes are doubled.' --message 'Add the encoder'"
    )]
    Transition(TransitionArgs),
    /// Answer the question that the workflow waits on
    #[command(after_help = "Example:\n  wf decide revise --note 'Stream the rows'")]
    Decide {
        /// One of the choices that `wf status` shows
        choice: Choice,
        /// Something for the agent and the reviewers to know
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        note: Option<String>,
    },
    /// Report on the workflows of all this repository's checkouts
    List,
    /// List what you have said since the task, or take one thing back
    #[command(after_help = "Example:\n  wf said --remove 2")]
    Said {
        /// Its number, as listed
        #[arg(long, value_name = "NUMBER")]
        remove: Option<usize>,
    },
    /// Rule on one finding
    #[command(after_help = "Example:\n  wf finding waive F2")]
    Finding {
        /// What is to become of it
        ruling: Ruling,
        /// Such as F2
        id: String,
    },
    /// Say that the changes to these files are yours: they stay out of the work, and are never reverted
    #[command(after_help = "Example:\n  wf keep notes.txt scratch/")]
    Keep {
        /// Files or folders
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Put your changes to these files into the work, to be tested, reviewed and committed with it
    Include {
        /// Files or folders
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Accept the project's settings that load code or widen the guard, for this clone
    Trust,
    /// After a workflow, go back to its base branch, or remove the checkout that --worktree made
    Leave,
    /// Lift the guard and keep everything for `resume`
    Pause,
    /// Take up a paused workflow
    Resume,
    /// End the workflow, keeping all work
    Cancel,
    /// Go back to the start of the current TODO, saving what is discarded under a ref
    Undo,
    /// Tell a workflow's story: rounds, findings, waivers, commits, time and cost
    #[command(after_help = "Example:\n  wf log --markdown > description.md")]
    Log {
        /// An earlier workflow's id [default: the latest]
        id: Option<String>,
        /// Print a pull request description
        #[arg(long)]
        markdown: bool,
    },
    /// Open or update the pull request of the current branch, through gh
    #[command(after_help = "Example:\n  wf pr --watch || wf start --from-pr")]
    Pr {
        /// Open it as a draft
        #[arg(long)]
        draft: bool,
        /// Post the replies that wf has drafted to its comments
        #[arg(long)]
        reply: bool,
        /// Follow its checks, and exit with 1 if one fails
        #[arg(long)]
        watch: bool,
    },
    /// Edit the title, the description, the commit messages or the replies before they are sent
    Edit {
        /// Go to the latest replies, even if other work has followed
        #[arg(long)]
        replies: bool,
    },
    /// Replay the branch on its base, run the checks, and push it in place of what wf pushed
    #[command(after_help = "Example:\n  wf rebase --squash")]
    Rebase {
        /// Make one commit of all
        #[arg(long)]
        squash: bool,
        /// Stop before the push, for `wf edit`
        #[arg(long)]
        edit: bool,
    },
    /// Tell whether each commit is the change that was reviewed
    #[command(after_help = "Example:\n  wf audit origin/main..HEAD")]
    Audit {
        /// Such as main..HEAD, or one commit [default: what the default branch lacks]
        range: Option<String>,
    },
    /// List the commands that test the project, or change them for this workflow alone
    #[command(
        after_help = "Examples:\n  wf checks\n  wf checks set 'cargo clippy' 'cargo test --lib'"
    )]
    Checks {
        #[command(subcommand)]
        command: Option<ChecksCommand>,
    },
    /// Copy the project to the temp folder, for experiments in a read-only stage
    Scratch,
    /// Ask whether a stage permits a tool call, or run a command under the guard
    #[command(
        after_help = "With no call among the arguments, {\"tool\", \"input\"} is read from stdin; with none\nthere either, what the stage permits is printed.\n\nExamples:\n  wf guard --stage plan -- 'sed -i s/a/b/ README.md'\n  wf guard --tool write --path src/main.rs\n  wf guard run --stage plan -- 'cargo test'"
    )]
    Guard(GuardArgs),
    /// Review a plan or a change outside a workflow
    #[command(
        subcommand,
        after_help = "Examples:\n  wf verify plan plan.md\n  wf verify impl --base origin/main --task 'Add CSV export' --model acme/large"
    )]
    Verify(VerifyCommand),
    /// Print a map of the project's sources
    #[command(
        after_help = "Examples:\n  wf repomap\n  wf repomap --query 'retry failed uploads' --budget 1000"
    )]
    Repomap(RepomapArgs),
    /// List, change or search project memory
    #[command(
        subcommand,
        after_help = "Examples:\n  wf memory add conventions 'Money is stored as integer cents'\n  wf memory add rules 'src/api/**|Return 4xx for bad input'\n  wf memory search 'csv quoting'"
    )]
    Memory(MemoryCommand),
    /// Print exactly what the agent is given
    #[command(after_help = "Example:\n  wf context --query 'Add CSV export' --file src/orders.ts")]
    Context {
        /// The task [default: the workflow's task or TODO]
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        query: Option<String>,
        /// A file in play; may be repeated
        #[arg(long = "file", value_name = "PATH")]
        files: Vec<PathBuf>,
    },
    /// Show or change settings
    #[command(
        after_help = "Examples:\n  wf settings set stages.verify.models acme/large,other/small\n  wf settings set preflight.commands '[\"npm run lint\", \"npm test\"]'\n  wf settings set --global planApproval auto"
    )]
    Settings {
        #[command(subcommand)]
        command: Option<SettingsCommand>,
    },
    /// Check the hosts, reviewer models, git, the sandbox and the project's files
    Doctor,
    /// Serve a reviewer's tools on stdin and stdout, from the review that listens on this socket
    #[command(name = wf_verify::RELAY, hide = true)]
    ReviewTools { socket: PathBuf },
    /// Print a completion script
    #[command(
        after_help = "Example:\n  wf completions bash > ~/.local/share/bash-completion/completions/wf"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Answer one of Pi's events, given as JSON on stdin (for the extension)
    Hook {
        /// The event
        #[arg(value_parser = hook_events())]
        event: HookEvent,
    },
    /// Install wf's plugin in Claude Code or Codex, or update it
    Setup {
        /// The host
        #[arg(value_parser = wf_session::hosts::NAMES)]
        host: String,
        /// Take it out again
        #[arg(long)]
        remove: bool,
    },
    /// Serve the agent's tools over MCP, on stdin and stdout (for the plugin)
    Mcp,
    /// Answer a hook of Claude Code or Codex, given as JSON on stdin (for the plugin)
    #[command(hide = true)]
    Host { name: String },
}

fn hook_events() -> impl TypedValueParser<Value = HookEvent> {
    let values = HookEvent::ALL.iter().map(|(_, name, about)| PossibleValue::new(name).help(about));
    PossibleValuesParser::new(values).map(|given| {
        let found = HookEvent::ALL.iter().find(|(_, name, _)| *name == given);
        found.expect("clap has checked the name").0
    })
}

#[derive(Args)]
pub struct StartArgs {
    /// The task
    #[arg(allow_hyphen_values = true, required_unless_present_any = ["plan", "issue", "from_pr"])]
    pub description: Option<String>,
    /// For small changes: no plan review, no documents, fewer checks, one reviewer
    #[arg(long)]
    pub quick: bool,
    /// What to do with uncommitted changes, without asking
    #[arg(long, value_name = "CHOICE")]
    pub dirty: Option<Dirty>,
    /// The name of the new branch [default: a few words of the task]
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// Go on with the current branch
    #[arg(long)]
    pub here: bool,
    /// Work in a new checkout beside the repository, on a branch of its own
    #[arg(long)]
    pub worktree: bool,
    /// Hand in this plan at once; - is stdin
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    /// Take the task from this issue on GitHub
    #[arg(long, value_name = "N")]
    pub issue: Option<u64>,
    /// Fix the failed checks and open comments of the current branch's pull request
    #[arg(long)]
    pub from_pr: bool,
    /// Work on only these of them, such as C1,K2
    #[arg(long, value_name = "LABELS", requires = "from_pr")]
    pub pick: Option<String>,
}

#[derive(Args)]
pub struct RunArgs {
    /// Text, the file of a plan, or the number of an issue
    #[arg(value_name = "TASK")]
    pub tasks: Vec<String>,
    /// A list of tasks: lines, bullets or check boxes; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "tasks")]
    pub file: Option<PathBuf>,
    /// How many tasks are worked on at once [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=32))]
    pub jobs: Option<u8>,
    /// What all the tasks may cost together
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    pub max_cost: Option<f64>,
    /// The agent's model in Pi, or claude or codex with perhaps :MODEL [default: Pi's]
    #[arg(long, value_name = "PROVIDER/ID")]
    pub model: Option<String>,
    /// For small changes: no plan review, no documents, fewer checks, one reviewer
    #[arg(long)]
    pub quick: bool,
}

fn dollars(given: &str) -> Result<f64, &'static str> {
    let amount = given.trim_start_matches('$').parse::<f64>().ok();
    amount.filter(|it| it.is_finite() && *it > 0.0).ok_or("give an amount above 0, such as 20")
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Ruling {
    /// Let the work stand in spite of it
    Waive,
    /// Have it fixed, although it does not block
    Require,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Dirty {
    Stash,
    Commit,
    Keep,
}

impl From<Dirty> for Preparation {
    fn from(choice: Dirty) -> Self {
        match choice {
            Dirty::Stash => Self::Stash,
            Dirty::Commit => Self::Commit,
            Dirty::Keep => Self::Keep,
        }
    }
}

#[derive(Args)]
pub struct TransitionArgs {
    /// setTodos, approvePlan, implDone, compoundDone, replan or rework
    pub action: Action,
    /// The titles as a JSON array, the plan, notes for reviewers, or what was learned
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub content: Option<String>,
    /// Read the content from FILE, or from stdin for -
    #[arg(long, value_name = "FILE", conflicts_with = "content")]
    pub content_file: Option<PathBuf>,
    /// The commit message. With --learned or in a quick workflow, implDone then commits what passes
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// What was learned, for implDone
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub learned: Option<String>,
    /// The pull request's title, with the last TODO
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub title: Option<String>,
    /// What now behaves differently, with the last TODO
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub summary: Option<String>,
    /// The known limits, with the last TODO
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub limits: Option<String>,
}

#[derive(Args)]
pub struct GuardArgs {
    #[command(subcommand)]
    pub mode: Option<GuardMode>,
    /// Judge by this stage [default: the workflow's]
    #[arg(long, global = true)]
    pub stage: Option<Stage>,
    #[command(flatten)]
    pub call: CallArgs,
}

#[derive(Subcommand)]
pub enum GuardMode {
    /// Only decide (the default)
    Check(CallArgs),
    /// Decide, then run the command, confined if the stage is read-only
    Run {
        /// Shell text, as one argument
        #[arg(last = true, required = true)]
        command: String,
    },
    /// Run a command that was already judged, with the project read-only
    #[command(hide = true)]
    Confine {
        #[arg(long)]
        writable: Vec<PathBuf>,
        #[arg(long)]
        offline: bool,
        #[arg(last = true, required = true)]
        command: String,
    },
}

#[derive(Args)]
pub struct CallArgs {
    /// The tool [default: bash for a command, write for a path]
    #[arg(long, value_name = "NAME")]
    pub tool: Option<String>,
    /// The file that the tool acts on
    #[arg(long)]
    pub path: Option<String>,
    /// Judge as for a reviewer, who only reads
    #[arg(long, hide = true)]
    pub reviewer: bool,
    /// Shell text, as one argument
    #[arg(last = true)]
    pub command: Option<String>,
}

#[derive(Subcommand)]
pub enum VerifyCommand {
    /// Have a plan reviewed
    Plan {
        /// The plan, or - for stdin
        file: PathBuf,
        #[command(flatten)]
        orders: OrdersArgs,
    },
    /// Run the checks, then have the changes reviewed, uncommitted ones included
    Impl {
        /// Review what changed since the branch left REV, under the settings, checks and rules as
        /// they were there [default: HEAD, with those on disk]
        #[arg(long, value_name = "REV")]
        base: Option<String>,
        /// Let a likely secret or a huge file through to reviewers; may be repeated
        #[arg(long, value_name = "PATH")]
        include: Vec<String>,
        #[command(flatten)]
        orders: OrdersArgs,
    },
    /// Judge a reviewer's reply, given on stdin
    Parse {
        /// What was reviewed
        #[arg(long)]
        kind: Kind,
    },
}

#[derive(Args)]
pub struct OrdersArgs {
    /// What the work is meant to do
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub task: Option<String>,
    /// A reviewer's model, or claude or codex with perhaps :MODEL, in place of stages.verify.models; may be repeated
    #[arg(long = "model", value_name = "PROVIDER/ID")]
    pub models: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    Plan,
    Impl,
}

#[derive(Args)]
pub struct RepomapArgs {
    /// The most tokens to use [default: repoMap.tokenBudget]
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u32).range(1..))]
    pub budget: Option<u32>,
    /// The task to rank files for
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub query: Option<String>,
    /// A file or folder to put first; may be repeated
    #[arg(long, value_name = "PATH")]
    pub focus: Vec<PathBuf>,
    /// Stop where relevance ends, as the agent's map does, and give up after five minutes
    #[arg(long)]
    pub brief: bool,
}

#[derive(Subcommand)]
pub enum MemoryCommand {
    /// List entries
    List {
        /// conventions, rules, patterns, gotchas, decisions, notes, workflows or currentWork
        category: Option<Category>,
    },
    /// Add an entry; a repeat is counted
    Add {
        /// conventions, rules, patterns, gotchas, decisions or notes
        category: Category,
        /// The text; for a rule, PATTERN|RULE
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Remove an entry
    Remove {
        /// Its category
        category: Category,
        /// Its index, as listed, or its text
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Remove every entry of a category
    Clear {
        /// The category
        category: Category,
    },
    /// Search entries and solutions
    Search {
        /// The words to look for
        #[arg(required = true)]
        query: Vec<String>,
    },
}

#[derive(Subcommand)]
pub enum SettingsCommand {
    /// List every setting and where its value comes from (the default)
    List,
    /// Print one setting
    Get {
        /// Such as git.pushPerTodo
        key: String,
    },
    /// Change one setting, for the active workflow too
    Set {
        /// Such as git.pushPerTodo
        key: String,
        /// The value; a list is JSON or one item a line
        #[arg(allow_hyphen_values = true)]
        value: String,
        #[command(flatten)]
        file: FileArgs,
    },
    /// Remove one setting from the file
    Unset {
        /// Such as git.pushPerTodo
        key: String,
        #[command(flatten)]
        file: FileArgs,
    },
    /// Make the active workflow use the settings, checks and rules as they are on disk now
    Pin,
    /// Print the JSON Schema of a settings file
    Schema,
}

#[derive(Args)]
pub struct FileArgs {
    /// Change your own defaults instead of the project's settings
    #[arg(long)]
    pub global: bool,
    /// Change it for this clone alone, which outranks the project's settings
    #[arg(long, conflicts_with = "global")]
    pub local: bool,
}

pub fn completions(shell: clap_complete::Shell) -> Answer {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "wf", &mut script);
    let script = String::from_utf8_lossy(&script).into_owned();
    Answer::new(script.clone(), script)
}

#[derive(Subcommand)]
pub enum ChecksCommand {
    /// Make these the commands of the workflow under way
    Set {
        /// Each is one shell command. An empty one, by itself, means that there are none
        #[arg(required = true)]
        commands: Vec<String>,
    },
    /// Forget the changes to the commands that you approved in this clone's plans
    Forget,
}
