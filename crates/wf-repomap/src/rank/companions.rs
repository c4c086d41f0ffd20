//! The tests and docs pages that a change to the best matches is likely to need too.
//!
//! The weights were fitted to about 600 commits of eight projects, and then rounded.
//! `bench/repomap` measures a change to them.

use rustc_hash::FxHashMap;
use wf_base::path;
use wf_base::role::Role;

use super::Ranking;
use super::commits::{self, HistoryScore};
use super::task::{Evidence, Inputs};
use super::text::{self, TextScore};
use crate::facts::Facts;
use crate::render::Mention;

/// How many of the best sources have a say, besides those that were asked for.
const MAX_LEADS: usize = 12;
/// A source with this much less score than the best has about a third of its say.
const LEAD_SCORE_SCALE: f32 = 2.0;
/// The least chance for the test, and the page, that is named after a main lead.
const NAMESAKE_CHANCE: f32 = 0.2;
/// A change needs more tests than pages, so more of them are listed.
const TESTS_PER_PAGE: usize = 2;
/// These stems say nothing, so the folder names the file's topic.
const GENERIC_STEMS: [&str; 9] =
    ["__init__", "index", "lib", "main", "mod", "README", "readme", "test", "tests"];
const TEST_PREFIX: &str = "test_";
const TEST_ENDINGS: [&str; 9] =
    [".spec", ".test", "_spec", "_tests", "_test", "-test", "Tests", "Test", "Spec"];

/// A test or a page, with an estimate of the chance that the task changes it.
struct Companion<'a> {
    mention: Mention<'a>,
    chance: f32,
    has_a_leads_name: bool,
}

/// A file that the task is probably about.
struct Lead<'a> {
    path: &'a str,
    topic: String,
    /// The shares of all leads add up to 1 at most.
    share: f32,
    /// Whether it was asked for, or is the best source.
    is_main: bool,
}

/// What speaks for one test or page. The same fields hold the weight of each.
#[derive(Clone, Copy, Default)]
struct Signals {
    /// It is named after a lead, as `test_cart.py` is after `cart.py`.
    same_name: f32,
    /// It imports a lead, or uses its names.
    uses: f32,
    /// The share of the leads' commits that changed it too.
    changed_together: f32,
    text: f32,
    path: f32,
    passage: f32,
    subjects: f32,
    /// How often it changed lately, whatever the task.
    activity: f32,
    is_changelog: f32,
    /// This is always 1, so that its weight sets the odds against changing no such file.
    base: f32,
}

/// `base` is higher than it was fitted, because a test is worth reading even if it will not change.
const TEST_WEIGHTS: Signals = Signals {
    same_name: 1.6,
    uses: 0.5,
    changed_together: 3.5,
    text: 1.8,
    path: 1.3,
    passage: 1.4,
    subjects: 1.4,
    activity: 0.8,
    is_changelog: 0.0,
    base: -5.0,
};
/// `is_changelog` was not fitted. It keeps the changelog on the map where history says nothing.
const PAGE_WEIGHTS: Signals = Signals {
    same_name: 1.0,
    uses: 0.0,
    changed_together: 4.1,
    text: 0.9,
    path: 1.7,
    passage: 0.7,
    subjects: 2.5,
    activity: 0.8,
    is_changelog: 1.0,
    base: -7.1,
};

impl Signals {
    fn score(&self, weights: &Self) -> f32 {
        weights.same_name * self.same_name
            + weights.uses * self.uses
            + weights.changed_together * self.changed_together
            + weights.text * self.text
            + weights.path * self.path
            + weights.passage * self.passage
            + weights.subjects * self.subjects
            + weights.activity * self.activity
            + weights.is_changelog * self.is_changelog
            + weights.base * self.base
    }

    /// Activity ranks a file, but is no reason to show it.
    fn ties_to_the_task(&self) -> bool {
        let by_leads = self.same_name + self.uses + self.changed_together;
        let by_words = self.text + self.path + self.subjects;
        by_leads + by_words + self.is_changelog > 0.0
    }
}

/// The tests and pages that the task has at least `min_chance` to change, the likeliest of each
/// kind first. `named` are the files other than sources that the request asks for.
pub fn companions<'a>(
    inputs: &Inputs<'a>,
    ranking: &Ranking,
    evidence: &Evidence,
    pages: &'a [Facts<'a>],
    named: &[Mention<'_>],
    min_chance: f32,
) -> Vec<Mention<'a>> {
    // Each file that was asked for has as much say as all of the other sources together.
    let part = 1.0 / (ranking.pinned_count + named.len() + 1) as f32;
    let source_shares = source_shares(ranking, evidence, part);
    let mut leads = Vec::new();
    for (rank, &(index, share)) in source_shares.iter().enumerate() {
        let is_main = rank < ranking.pinned_count.max(1);
        leads.push(Lead::new(inputs.files[index].path, share, is_main));
    }
    for mention in named {
        leads.push(Lead::new(mention.path, part, true));
    }
    let lead_shares = leads.iter().map(|lead| (lead.path, lead.share)).collect();
    let changed_together = commits::changed_together(inputs.history, &lead_shares);
    let judge = Judge { leads, changed_together, query_scale: evidence.query_scale };

    let is_test = |index: usize| inputs.files[index].role == Role::Test;
    let uses = inputs.dependencies.spread_to_users(&source_shares, is_test);
    let mut tests = Vec::new();
    for &index in &ranking.order[ranking.pinned_count..] {
        if is_test(index) {
            let file = &inputs.files[index];
            let signals = judge.signals(file, &evidence.text[index], &evidence.history[index]);
            tests.push((file, Signals { uses: uses[index].sqrt(), ..signals }));
        }
    }

    let text_scores = text::matches(pages, inputs.query).scores;
    let history_scores = commits::scores(pages, inputs.history, inputs.query, |_| false);
    let mut unnamed_pages = Vec::new();
    for (index, page) in pages.iter().enumerate() {
        if named.iter().all(|mention| mention.path != page.path) {
            let signals = judge.signals(page, &text_scores[index], &history_scores[index]);
            let is_changelog = f32::from(wf_base::role::is_changelog(page.path));
            unnamed_pages.push((page, Signals { is_changelog, ..signals }));
        }
    }

    let tests = judge.likeliest(&tests, &TEST_WEIGHTS, min_chance);
    let pages = judge.likeliest(&unnamed_pages, &PAGE_WEIGHTS, min_chance);
    take_turns(&tests, pages)
}

/// Mixes the two lists, so that neither kind can take all of the room.
fn take_turns<'a>(tests: &[Mention<'a>], pages: Vec<Mention<'a>>) -> Vec<Mention<'a>> {
    let mut pages = pages.into_iter();
    let mut mixed = Vec::new();
    for some_tests in tests.chunks(TESTS_PER_PAGE) {
        mixed.extend_from_slice(some_tests);
        mixed.extend(pages.next());
    }
    mixed.extend(pages);
    mixed
}

/// The best sources, each with its say. Each pinned one gets a `part`, and the others share one.
fn source_shares(ranking: &Ranking, evidence: &Evidence, part: f32) -> Vec<(usize, f32)> {
    let leading = &ranking.order[..ranking.leading_count];
    let pinned = &leading[..ranking.pinned_count];
    let mut matches = Vec::new();
    for (rank, &file) in leading.iter().enumerate().skip(pinned.len()).take(MAX_LEADS) {
        if rank < ranking.requested_count || evidence.has_words(file) {
            matches.push(file);
        }
    }
    let best_score = matches.iter().map(|&file| ranking.scores[file]).fold(f32::MIN, f32::max);
    let strength = |file: usize| ((ranking.scores[file] - best_score) / LEAD_SCORE_SCALE).exp();
    let total_strength: f32 = matches.iter().map(|&file| strength(file)).sum();

    let mut shares: Vec<_> = pinned.iter().map(|&file| (file, part)).collect();
    for &file in &matches {
        shares.push((file, part * strength(file) / total_strength));
    }
    shares
}

impl<'a> Lead<'a> {
    fn new(path: &'a str, share: f32, is_main: bool) -> Self {
        Self { path, topic: topic_of(path), share, is_main }
    }

    fn is_about(&self, topic: &str) -> bool {
        !topic.is_empty() && topic == self.topic
    }
}

/// What each test and page is measured against.
struct Judge<'a> {
    leads: Vec<Lead<'a>>,
    changed_together: FxHashMap<&'a str, f32>,
    query_scale: f32,
}

impl Judge<'_> {
    fn likeliest<'a>(
        &self,
        files: &[(&Facts<'a>, Signals)],
        weights: &Signals,
        min_chance: f32,
    ) -> Vec<Mention<'a>> {
        let mut companions = with_chances(files, weights);
        // The chances of all files add up to 1 at most, so among many leads, or with no history,
        // even the plainest match would get too little.
        for lead in self.leads.iter().filter(|lead| lead.is_main) {
            let nearness = |file: &Companion<'_>| path::shared_depth(file.mention.path, lead.path);
            let nearest_namesake = companions
                .iter_mut()
                .filter(|file| file.has_a_leads_name && lead.is_about(&topic_of(file.mention.path)))
                .max_by(|a, b| nearness(a).cmp(&nearness(b)).then(a.chance.total_cmp(&b.chance)));
            if let Some(namesake) = nearest_namesake {
                namesake.chance = namesake.chance.max(NAMESAKE_CHANCE);
            }
        }
        companions.retain(|companion| companion.chance >= min_chance);
        companions.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        companions.iter().map(|companion| companion.mention).collect()
    }

    fn signals(&self, file: &Facts<'_>, text: &TextScore, history: &HistoryScore) -> Signals {
        let topic = topic_of(file.path);
        let namesakes = self.leads.iter().filter(|lead| lead.is_about(&topic));
        let same_name: f32 = namesakes.map(|lead| lead.share).sum();
        let changed_together = self.changed_together.get(file.path).copied().unwrap_or_default();
        // The roots keep a tie to a lesser lead from vanishing beside a tie to the best.
        Signals {
            same_name: same_name.sqrt(),
            uses: 0.0,
            changed_together: changed_together.sqrt(),
            text: text.text / self.query_scale,
            path: (text.path / self.query_scale).sqrt(),
            passage: text.passage / self.query_scale,
            subjects: history.subjects / self.query_scale,
            activity: history.activity,
            is_changelog: 0.0,
            base: 1.0,
        }
    }
}

/// A softmax over the files and one more outcome, in which the task changes none of them.
fn with_chances<'a>(files: &[(&Facts<'a>, Signals)], weights: &Signals) -> Vec<Companion<'a>> {
    let scores: Vec<f32> = files.iter().map(|(_, signals)| signals.score(weights)).collect();
    let best_score = scores.iter().copied().fold(0.0, f32::max);
    let strength = |score: f32| (score - best_score).exp();
    let total = strength(0.0) + scores.iter().map(|&score| strength(score)).sum::<f32>();
    let mut companions = Vec::new();
    for ((file, signals), score) in files.iter().zip(scores) {
        if signals.ties_to_the_task() {
            let mention = Mention { path: file.path, tokens: file.heading_tokens };
            companions.push(Companion {
                mention,
                chance: strength(score) / total,
                has_a_leads_name: signals.same_name > 0.0,
            });
        }
    }
    companions
}

/// What a file is named after, spelled so that `UserStore.ts` and `user-store.test.ts` agree.
fn topic_of(file: &str) -> String {
    let mut stem = path::stem(file);
    stem = stem.strip_prefix(TEST_PREFIX).unwrap_or(stem);
    stem = TEST_ENDINGS.iter().find_map(|ending| stem.strip_suffix(ending)).unwrap_or(stem);
    if stem.is_empty() || GENERIC_STEMS.contains(&stem) {
        let mut folders = path::folder(file).rsplit('/');
        let is_generic = |name: &str| matches!(name, "src" | "test" | "tests" | "__tests__");
        stem = folders.find(|name| !is_generic(name)).unwrap_or_default();
    }
    let mut topic = stem.to_lowercase();
    topic.retain(char::is_alphanumeric);
    topic
}
