//! Settings: this clone's file over the project's, over the person's own, over the defaults.
//!
//! [`KEYS`] is the one description of every setting. Validation, the menu, the JSON Schema and the
//! manual's table are all made from it.

mod keys;
mod layers;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::keys::{Invalid, KEYS, Key, Kind, THINKING_LEVELS, Vendor, schema, vendor_of};
pub use self::layers::{Resolved, resolve, set};
use crate::Stage;

/// Every setting's value. [`KEYS`] describes each field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Settings {
    pub stages: Stages,
    pub verify_timeout: u64,
    pub repo_map: RepoMapSettings,
    pub git: GitSettings,
    pub preflight: PreflightSettings,
    pub plan_approval: PlanApproval,
    pub max_retries: u32,
    pub max_cost: Option<f64>,
    pub max_total_cost: Option<f64>,
    pub max_tokens: Option<u64>,
    #[serde(default = "usual_wait")]
    pub max_wait: u32,
    #[serde(default = "usual_silence")]
    pub max_silence: u64,
    pub guard: GuardSettings,
    pub notes: Option<String>,
    pub pull_request: PullRequestSettings,
    pub worktree_setup: Vec<String>,
    pub notify: Vec<String>,
}

fn usual_wait() -> u32 {
    Settings::default().max_wait
}

fn usual_silence() -> u64 {
    Settings::default().max_silence
}

/// The keys under `pullRequest`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct PullRequestSettings {
    pub open: Opening,
    pub auto_fix: u32,
}

/// Whether a finished workflow opens its pull request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Opening {
    /// Only when the person asks.
    #[default]
    Never,
    /// As a draft.
    Draft,
    /// Ready for review.
    Ready,
}

/// The keys under `stages`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Stages {
    pub plan: StageModel,
    pub implement: StageModel,
    pub compound: StageModel,
    pub verify: VerifySettings,
}

/// What the agent runs on in a stage. None keeps the person's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct StageModel {
    pub model: Option<String>,
    pub thinking: Option<String>,
}

/// The keys under `stages.verify`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct VerifySettings {
    pub models: Vec<String>,
    pub thinking: String,
    pub extensions: Vec<String>,
    pub fallback_models: Vec<String>,
    pub concurrency: Option<usize>,
}

/// The keys under `repoMap`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct RepoMapSettings {
    pub enabled: bool,
    pub token_budget: usize,
}

/// The keys under `git`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct GitSettings {
    pub enabled: bool,
    pub commit_per_todo: bool,
    pub push_per_todo: bool,
    pub push_on_complete: bool,
    pub require_clean_start: bool,
    pub use_workflow_branch: bool,
    pub use_workflow_worktree: bool,
    pub trailers: bool,
    pub sign_off: Option<bool>,
    pub branch_pattern: Option<String>,
}

/// The keys under `preflight`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct PreflightSettings {
    pub enabled: bool,
    pub commands: Vec<String>,
    pub timeout: u64,
    pub final_commands: Vec<String>,
    pub proof: bool,
}

/// The keys under `guard`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct GuardSettings {
    pub allow_tools: Vec<String>,
    pub allow_commands: Vec<String>,
    pub writable_paths: Vec<String>,
}

/// Whether a person who is present approves each plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PlanApproval {
    /// They do.
    Ask,
    /// A plan that passes review goes ahead.
    Auto,
}

impl Default for Settings {
    fn default() -> Self {
        resolve(&[]).settings
    }
}

impl VerifySettings {
    /// The reviewers' models: those set, or else the one that Pi is `running`.
    pub fn models_or(&self, running: Option<&str>) -> Vec<String> {
        if self.models.is_empty() {
            return running.into_iter().map(str::to_owned).collect();
        }
        self.models.clone()
    }
}

impl GitSettings {
    /// Whether the work gets a branch of its own, which the auxiliary worktree implies.
    pub fn makes_branch(&self) -> bool {
        self.use_workflow_branch || self.use_workflow_worktree
    }
}

impl Settings {
    /// The value of `key`.
    pub fn get(&self, key: &Key) -> Value {
        serde_json::json!(self).pointer(&key.pointer()).cloned().unwrap_or_default()
    }

    /// These settings with only `key` taken from `other`.
    pub fn with(&self, key: &Key, other: &Self) -> Self {
        let mut all = serde_json::json!(self);
        *all.pointer_mut(&key.pointer()).expect("every key is a field") = other.get(key);
        serde_json::from_value(all).expect("the value came from the same field")
    }

    /// What the agent runs on in `stage`.
    pub fn model_for(&self, stage: Stage) -> StageModel {
        match stage {
            Stage::Plan | Stage::VerifyPlan => self.stages.plan.clone(),
            Stage::Implement | Stage::VerifyImpl => self.stages.implement.clone(),
            Stage::Compound => self.stages.compound.clone(),
            Stage::Done => StageModel::default(),
        }
    }
}
