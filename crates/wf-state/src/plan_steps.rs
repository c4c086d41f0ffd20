//! The steps of a plan that was not written for wf.
//!
//! A plan has several series: headings or items that are numbered alike, or have boxes. The steps
//! are the outermost series that shows the most signs of being the work. If two show as many, or
//! none shows any, wf does not guess.

use std::collections::BTreeSet;

use wf_base::text;

use crate::list_item::{Tick, is_in};
use crate::plan_outline::{Depth, Node, outline};
use crate::{MAX_TODOS, plan_text};

/// A heading with one of these words is over the steps.
const STEPS: &str = "step steps tasks todo todos dos milestones phases changes units commits progress \
    pasos passos etapas kroki tareas tarefas étapes schritte шаги задачи 步骤 步驟 任务 任務 改动 手順 タスク";
/// One with any of these is, if what it has is numbered.
const WORK: &str = "implementation plan work approach order sequence roadmap execution breakdown \
    implementación implementação 实施 实现 實作 実装";
/// One with any of these is about the work, and no part of it.
const ABOUT: &str = "acceptance alternatives assumptions background constraints context criteria \
    decisions definition example examples future goal goals log notes objective objectives \
    overview prerequisites problem questions references requirements risks scope success summary \
    purpose contexte contexto objectif objetivo objetivos цель 概述 概要 背景 目标 目標 目的 风险 風險";
/// One with any of these is about what follows the work, unless it is among the steps.
const AFTER: &str = "checklist dependencies deployment flow manual post review rollback rollout \
    test testing tests validation verification verify workflow verificación vérification \
    проверка 验证 验收 驗收 検証";
/// Numbered headings are chapters if one has any of these, or of [`ABOUT`].
const CHAPTERS: &str = "architecture introduction order sequence stack steps kroki pasos 架构";

/// More items than this are too small to be a commit each.
const MAX_ITEMS: usize = 30;
/// A plan of one step has no more characters than this.
const SHORT: usize = 1000;
const TITLE_CHARS: usize = 120;

/// How a plan divides.
#[derive(Debug, PartialEq)]
pub enum Split<'a> {
    /// Into these steps.
    Steps(Vec<PlanStep<'a>>),
    /// It is short, and has no parts.
    Whole,
    /// It is not plain how.
    Unclear,
}

/// One step of a plan.
#[derive(Debug, PartialEq)]
pub struct PlanStep<'a> {
    /// Without its label and number. No other step has the same.
    pub title: String,
    /// Whether the plan says that it is finished.
    pub is_done: bool,
    /// Its part of the plan.
    pub text: &'a str,
}

impl<'a> Split<'a> {
    /// How `plan` divides, unless it has wf's own headings.
    pub fn of(plan: &'a str) -> Option<Self> {
        if !plan_text::todo_titles(plan).is_empty() {
            return None;
        }
        // A terminal's colour code would hide the step that it is before.
        if plan.contains('\u{1b}') {
            return Some(Self::Unclear);
        }
        let (nodes, hidden) = outline(plan);
        let tree = Tree(nodes);
        let Some(series) = tree.steps() else {
            let parts = tree.all().filter(|at| !tree.is_title(*at) && !tree.is_aside(*at));
            let has_table = plan.lines().any(|line| line.starts_with('|'));
            let is_whole = parts.count() <= 1 && !has_table && plan.chars().count() <= SHORT;
            return Some(if is_whole { Self::Whole } else { Self::Unclear });
        };
        // A fence that is never closed hides the steps after it.
        let found = || series.iter().map(|at| &tree.0[*at]);
        let is_cut_short = hidden.iter().any(|Node { depth, name, .. }| {
            let alike = || found().filter(|it| it.depth == *depth && it.name.label == name.label);
            alike().any(|it| follows(&it.name.number, &name.number))
                && alike().all(|it| it.name.number != name.number)
        });
        let mut steps = Vec::<PlanStep<'a>>::new();
        for (count, at) in (1..).zip(&series) {
            let Node { name, span, .. } = &tree.0[*at];
            let mut title = text::shorten(&name.title, TITLE_CHARS);
            if title.is_empty() || steps.iter().any(|it| it.title == title) {
                title = format!("{title} (step {count})").trim().to_owned();
            }
            steps.push(PlanStep {
                title,
                is_done: tree.is_done(*at),
                text: plan[span.clone()].trim_end(),
            });
        }
        let most = if tree.is_item(series[0]) { MAX_ITEMS } else { MAX_TODOS };
        let left = steps.iter().filter(|it| !it.is_done).count();
        // A short record of progress may tell only of the planning.
        let is_record = left == 0 && steps.len() <= 3 && tree.words_over(series[0], "progress") > 0;
        Some(if is_cut_short || is_record || left > most {
            Self::Unclear
        } else {
            Self::Steps(steps)
        })
    }
}

/// Whether a step with this title asks only for what wf does itself: the checks, and a commit.
pub(crate) fn only_checks(title: &str) -> bool {
    const ACTS: &str = "checkpoint commit run validation verification verify";
    const OTHERS: &str = "acceptance all and build changes check checks criteria end ensure \
        everything final finalize full lint linter pass passes suite test tests the to";
    let title = title.to_lowercase();
    let mut words = title.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty());
    // A title that occurs twice has had its place added.
    let is_known = |word: &str| is_in(ACTS, word) || is_in(OTHERS, word) || word == "step";
    words.clone().any(|it| is_in(ACTS, it)) && words.all(is_known)
}

fn follows(number: &str, next: &str) -> bool {
    number.parse::<u16>().is_ok_and(|it| next.parse() == Ok(u32::from(it) + 1))
}

struct Tree(Vec<Node>);

impl Tree {
    fn steps(&self) -> Option<Vec<usize>> {
        let every = self.series();
        let mut all = Vec::from_iter(every.iter().map(|it| (self.signs(it), it)));
        all.retain(|(signs, _)| *signs > 0);
        let mut is_step = vec![false; self.0.len()];
        all.iter().flat_map(|(_, series)| *series).for_each(|at| is_step[*at] = true);
        all.retain(|(_, series)| !self.above(series[0]).any(|at| is_step[at]));
        let most = all.iter().map(|(signs, _)| *signs).max()?;
        let all = all.iter().filter(|(signs, _)| *signs == most).map(|(_, series)| &series[..]);
        // "Implementation order" says more than "Resolution order".
        let words = |it: &[usize]| self.words_over(it[0], STEPS) + self.words_over(it[0], WORK);
        let best = all.clone().max_by_key(|it| words(it))?;
        let titles = |it: &[usize]| Vec::from_iter(it.iter().map(|at| &self.0[*at].name.title));
        if all.clone().any(|it| words(it) == words(best) && titles(it) != titles(best)) {
            return None;
        }
        // A plan may sum its steps up before it gives them in full.
        let size = |series: &[usize]| series.iter().map(|at| self.0[*at].span.len()).sum::<usize>();
        let series = all.filter(|it| titles(it) == titles(best)).max_by_key(|it| size(it))?;
        let steps = self.with_unnumbered(series).into_iter().flat_map(|at| self.tasks_in(at));
        let mut steps = BTreeSet::from_iter(steps);
        // A task that has strayed from under its phase is still one.
        for series in every.iter().filter(|series| self.0[series[0]].name.is_task()) {
            if series.iter().any(|at| steps.contains(at)) {
                steps.extend(series);
            }
        }
        Some(Vec::from_iter(steps))
    }

    fn series(&self) -> Vec<Vec<usize>> {
        let mut all = Vec::<Vec<usize>>::new();
        for at in self.all().filter(|at| !self.is_title(*at) && self.0[*at].depth != Depth::Caption)
        {
            match all.iter_mut().rfind(|series| self.goes_on(series, at)) {
                Some(series) => series.push(at),
                None => all.push(vec![at]),
            }
        }
        all
    }

    /// Whether the node `at` is the next of `series`.
    fn goes_on(&self, series: &[usize], at: usize) -> bool {
        let previous = series[series.len() - 1];
        let (last, next) = (&self.0[previous], &self.0[at]);
        let is_sibling = last.parent == next.parent;
        if self.is_item(previous)
            && self.is_item(at)
            && (last.tick.is_some() || next.tick.is_some())
        {
            let is_outer = |at| !self.above(at).any(|it| self.is_item(it)) && !self.is_aside(at);
            let is_cut_off = || {
                (previous..at).any(|it| {
                    self.is_list_of_tool(it) || (self.is_heading(it) && self.names_aside(it))
                })
            };
            let are_boxes = last.tick.is_some() && next.tick.is_some();
            return are_boxes
                && (is_sibling || (is_outer(previous) && is_outer(at) && !is_cut_off()));
        }
        let (number, next_number) = (&last.name.number, &next.name.number);
        let is_level =
            last.depth == next.depth || (is_sibling && self.is_item(previous) && self.is_item(at));
        if !is_level
            || last.name.label != next.name.label
            || number.is_empty() != next_number.is_empty()
        {
            return false;
        }
        // Markdown lets every item be "1.".
        let starts_again = *next_number == self.0[series[0]].name.number && next_number != number;
        let is_labelled = !last.name.label.is_empty() && !self.is_item(at);
        !starts_again
            && (is_sibling
                || follows(number, next_number)
                || (is_labelled && number != next_number))
    }

    /// How much speaks for `series` being the steps.
    fn signs(&self, series: &[usize]) -> usize {
        let (first, node) = (series[0], &self.0[series[0]]);
        let is_heading = self.is_heading(first);
        let is_labelled = !node.name.label.is_empty();
        let is_numbered = !node.name.number.is_empty();
        let is_box = node.tick.is_some();
        if is_box && self.0[first].parent.is_some_and(|it| self.is_list_of_tool(it)) {
            return usize::MAX;
        }
        let with_boxes = series.iter().filter(|at| self.boxes(**at).next().is_some()).count();
        let has_boxes = is_box || (is_numbered && with_boxes * 2 > series.len());
        // Where one of them is "Steps", the others are chapters too.
        let names_steps = |at: &usize| self.is_chapter(*at) && self.0[*at].name.has(STEPS);
        let is_work = (is_numbered || is_box) && !(is_heading && series.iter().any(names_steps));
        // Headings with no number only group the boxes under them, unless those are too many.
        let is_group = |at: &usize| self.within(*at).take(1).any(|it| self.0[it].tick.is_some());
        let are_few = series.iter().flat_map(|at| self.boxes(*at)).count() <= MAX_ITEMS;
        let are_groups = is_heading && !is_numbered && are_few && series.iter().all(is_group);
        let is_announced = !self.above(first).any(|at| self.is_item(at))
            && !are_groups
            && (self.words_over(first, STEPS) > 0 || (is_work && self.words_over(first, WORK) > 0));
        let is_whole_plan = is_numbered && !is_labelled && self.is_whole_plan(series);
        let signs = [is_labelled, has_boxes, is_announced, is_whole_plan];
        let signs = signs.iter().filter(|shows| **shows).count();
        // The numbers of a list that starts late are something else, such as lines.
        let is_late = self.is_item(first) && !is_box && node.name.number.parse().unwrap_or(0) > 1;
        if signs == 0 || is_late || (series.len() == 1 && !(is_heading && node.name.is_task())) {
            return 0;
        }
        // Numbered headings hold the detail, so they outrank a list that sums them up.
        let rank = match (is_heading && is_numbered, is_labelled) {
            (true, true) => 4,
            (true, false) => 3,
            (false, _) => usize::from(node.depth == Depth::Lead),
        };
        match self.is_aside(first) {
            false => 2 * signs + rank,
            true if is_heading && is_labelled => 2 * signs + 1,
            true => 0,
        }
    }

    /// Whether the plan has little but `series`, and those are not its chapters.
    fn is_whole_plan(&self, series: &[usize]) -> bool {
        let is_frame = |at: usize| self.is_title(at) || self.0[at].depth == Depth::Caption;
        let is_section = |at| self.is_heading(at) && !self.is_title(at) && !self.names_aside(at);
        let holds_steps = |at: &usize| {
            self.within(*at).any(|it| self.is_heading(it) && !self.0[it].name.label.is_empty())
        };
        let is_rival =
            |at: usize| self.0[at].parent == self.0[series[0]].parent && !series.contains(&at);
        // Numbered headings are the plan if most are numbered, and a list is if it has no sections.
        let rivals = self
            .all()
            .filter(|at| is_section(*at) && (is_rival(*at) || !self.is_heading(series[0])));
        let most = if self.is_heading(series[0]) { series.len() - 1 } else { 0 };
        self.above(series[0]).all(is_frame)
            && rivals.count() <= most
            && !series.iter().any(|at| self.is_chapter(*at) || holds_steps(at))
    }

    /// `series`, and the headings among and after it that have work but no number, such as "Polish".
    fn with_unnumbered(&self, series: &[usize]) -> Vec<usize> {
        let first = &self.0[series[0]];
        let has_boxes = self.boxes(series[0]).next().is_some();
        let is_step = |at: &usize| {
            let node = &self.0[*at];
            let is_like =
                self.is_heading(*at) && node.depth == first.depth && node.parent == first.parent;
            let is_labelled = !node.name.label.is_empty()
                || (node.name.has("final")
                    && node.name.has(&first.name.label)
                    && !first.name.label.is_empty());
            let has_work = has_boxes
                && !self.names_aside(*at)
                && !node.name.has(STEPS)
                && self.boxes(*at).any(|it| it != Tick::Done);
            series.contains(at) || (is_like && (is_labelled || has_work))
        };
        (series[0]..self.0.len()).filter(is_step).collect()
    }

    /// The headings such as "Task 3" in a larger step, or else that step.
    fn tasks_in(&self, step: usize) -> Vec<usize> {
        let is_task = |at: usize| self.0[at].name.is_task() && self.is_heading(at);
        let mut tasks = Vec::from_iter(self.within(step).filter(|at| is_task(*at)));
        tasks.retain(|at| !self.above(*at).any(is_task));
        if tasks.is_empty() { vec![step] } else { tasks }
    }

    fn is_done(&self, at: usize) -> bool {
        let node = &self.0[at];
        let is_same = |it: &&Node| {
            !it.name.label.is_empty()
                && it.name.label == node.name.label
                && it.name.number == node.name.number
        };
        // Its box may be in a list of progress elsewhere.
        let listed = self.0.iter().filter(is_same).filter_map(|it| it.tick);
        let mut boxes = self.boxes(at).chain(listed).peekable();
        match node.tick {
            Some(tick) => tick == Tick::Done,
            None if boxes.peek().is_some() => boxes.all(|it| it == Tick::Done),
            None => node.says_done,
        }
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.0.len()
    }

    fn above(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.0[at].parent, |at| self.0[*at].parent)
    }

    fn within(&self, at: usize) -> impl Iterator<Item = usize> {
        (at + 1..self.0.len()).take_while(move |it| self.0[*it].span.start < self.0[at].span.end)
    }

    fn boxes(&self, at: usize) -> impl Iterator<Item = Tick> {
        self.within(at).filter_map(|it| self.0[it].tick)
    }

    fn is_item(&self, at: usize) -> bool {
        matches!(self.0[at].depth, Depth::Item(_))
    }

    /// Whether it is the heading that all else is under.
    fn is_title(&self, at: usize) -> bool {
        let is_over_all = || self.within(at).count() + 1 == self.0.len();
        let first = &self.0[at];
        at == 0
            && matches!(first.depth, Depth::Heading(_))
            && (is_over_all() || (first.depth == Depth::Heading(1) && first.name.number.is_empty()))
    }

    fn is_heading(&self, at: usize) -> bool {
        matches!(self.0[at].depth, Depth::Heading(_))
    }

    fn is_list_of_tool(&self, at: usize) -> bool {
        self.0[at].name.title == plan_text::TO_DOS
    }

    /// How many of `words` the heading or caption right over it has.
    fn words_over(&self, at: usize, words: &str) -> usize {
        let over = self.above(at).filter(|it| !self.is_title(*it) && !self.is_item(*it));
        let heading = self.above(at).find(|it| self.0[*it].depth != Depth::Caption);
        let over = over.take_while(|it| Some(*it) >= heading).filter(|it| self.is_brief(*it));
        over.map(|it| words.split(' ').filter(|word| self.0[it].name.has(word)).count()).sum()
    }

    /// A longer heading is about its own subject, whatever words it has.
    fn is_brief(&self, at: usize) -> bool {
        let title = self.0[at].name.title.split(['(', ':', '—']).next().unwrap_or_default();
        title.split_whitespace().count() <= 4
    }

    fn is_chapter(&self, at: usize) -> bool {
        let name = &self.0[at].name;
        name.title.split_whitespace().count() <= 3 && (name.has(ABOUT) || name.has(CHAPTERS))
    }

    fn names_aside(&self, at: usize) -> bool {
        let name = &self.0[at].name;
        let is_plain = name.label.is_empty() && !self.is_title(at) && !self.is_item(at);
        let is_like_first = self.above(at).take(1).any(|it| self.is_heading(it + 1));
        let is_step = || is_like_first && self.is_heading(at) && self.words_over(at, STEPS) > 0;
        is_plain && self.is_brief(at) && (name.has(ABOUT) || (name.has(AFTER) && !is_step()))
    }

    /// Whether it is under a heading that is not about the work itself, and no nearer one is.
    fn is_aside(&self, at: usize) -> bool {
        let names_steps = |at: usize| self.is_list_of_tool(at) || !self.0[at].name.label.is_empty();
        self.above(at).take_while(|it| !names_steps(*it)).any(|it| self.names_aside(it))
    }
}
