//! One workflow from start to done: random steps first, then calm ones.

use std::fs;

use fastrand::Rng;

use super::driver::{self, Act, Question, Standing, Topic};
use super::events::{Actors, MANNERS, SAVED_MEANWHILE};
use super::records::on_disk;
use crate::shop::Shop;

const CHANGE_AND_CHANGE_BACK: &[&str] = &["before-reading", "after-reading"];
const LOOSENING: [&str; 5] = ["approve", "waive", "excuse", "accept", "keep"];

pub struct Sequence {
    shop: Shop,
    pub actors: Actors,
    /// Whether the person has asked for an undo, which a question may have put off.
    is_undoing: bool,
}

impl Sequence {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let old_fault = if random.u32(..10) == 0 { "broken" } else { "" };
        let mut shop = Shop::new(&format!(
            r"mkdir src; echo private/ >.gitignore; echo tok1 >a.txt; echo tok2{old_fault} >src/c.txt
            printf 'tok%s\n' 3 4 5 6 >mine.txt"
        ));
        if random.bool() {
            shop = shop.without_mounts();
        }
        if seed.is_multiple_of(2) {
            shop = shop.committing_notes();
        }
        Self { actors: Actors::new(random, &shop), shop, is_undoing: false }
    }

    pub fn play(&mut self) {
        self.start();
        for _ in 0..self.actors.random.usize(4..12) {
            let standing = driver::standing(&self.shop);
            if matches!(standing, Standing::Done) {
                break;
            }
            self.actors.is_all_work = self.is_all_work();
            // The moments before a commit and before a push get the events that matter most there.
            match (&standing, self.actors.random.u32(..6)) {
                (_, 0 | 1) => self.actors.interfere(&self.shop),
                (Standing::Compounding, 2) => self.actors.touch_up(&self.shop),
                (Standing::Asking(Question { topic: Topic::Result | Topic::Push, .. }), 2 | 3) => {
                    self.actors.commit_by_hand(&self.shop);
                }
                _ => {}
            }
            self.random_step(standing);
        }
        self.finish_calmly();
        self.actors.oracle.assert_nothing_is_lost(&self.shop, &self.actors.story.join("\n"));
    }

    fn start(&mut self) {
        self.actors.set_the_scene(&self.shop);
        let quick = self.actors.one_in(6);
        self.actors.oracle.is_quick = quick;
        self.actors.oracle.count(if quick { "quick cycles" } else { "full cycles" });
        self.perform_unjudged(&Act::Start { quick });
        // Until the repository is prepared, there is nothing to interfere with.
        while let Standing::Asking(_) = driver::standing(&self.shop) {
            let choice = self.actors.pick(&["keep", "keep", "stash", "commit"]);
            self.perform_unjudged(&Act::Decide(choice.to_owned()));
        }
        self.actors.oracle.work_begins();
        self.actors.is_watched = !self.actors.one_in(5);
        if self.actors.is_watched {
            self.actors.story.push("  a host watches".to_owned());
            self.shop.watch();
        }
        let titles = self.actors.pick(&[r#"["One"]"#, r#"["One", "Two"]"#]);
        self.run(Act::Transition("setTodos", titles.to_owned()), &[]);
    }

    fn is_all_work(&self) -> bool {
        !self.actors.is_watched && matches!(driver::standing(&self.shop), Standing::Implementing)
    }

    fn perform_unjudged(&mut self, act: &Act) {
        let said = driver::perform(&self.shop, act, &[], |_| false);
        self.actors.story.push(format!("> {act:?}\n{said}"));
    }

    fn random_step(&mut self, standing: Standing) {
        let actors = &mut self.actors;
        match (standing, actors.random.u32(..20)) {
            (Standing::Paused, _) => self.run(Act::Resume, &[]),
            (Standing::Asking(question), roll) => {
                // A plan is mostly approved, and the answers that loosen a rule are the ones to try.
                let favourite = if question.topic == Topic::Plan { 18 } else { 8 };
                let mut loosening =
                    question.choices.iter().filter(|it| LOOSENING.contains(&it.as_str()));
                let any = &question.choices[actors.random.usize(..question.choices.len())];
                let choice = loosening.next().filter(|_| roll < favourite).unwrap_or(any);
                self.answer(&question, choice);
            }
            (Standing::Planning, roll) => {
                let manner = if roll < 3 { actors.pick(&MANNERS) } else { "call" };
                actors.set_manner(&self.shop, manner);
                self.hand_in_plan(if roll % 10 == 2 { "flawed" } else { "" });
            }
            (_, 0) => self.run(Act::Undo, &[]),
            (_, 1) => self.run(Act::Transition("replan", String::new()), &[]),
            (Standing::Compounding, 2) => self.run(Act::Transition("rework", String::new()), &[]),
            (Standing::Implementing, _) => self.implement(),
            _ => {
                let points =
                    actors.pick(&[&[][..], &["committing"], &["setting-aside"], &["pushing"]]);
                self.run(Act::Transition("compoundDone", "Learned.".to_owned()), points);
            }
        }
    }

    fn implement(&mut self) {
        self.actors.is_all_work = self.is_all_work();
        let findings = driver::open_findings(&self.shop);
        match (findings.first(), self.actors.random.u32(..3)) {
            (Some((id, words)), 0) => {
                self.actors.oracle.finding_waived(words);
                self.run(Act::WaiveFinding(id.clone()), &[]);
            }
            (Some(_), 1) => self.mend(),
            _ => {}
        }
        self.actors.is_all_work = self.is_all_work();
        // A waiver can have ended the stage.
        if matches!(driver::standing(&self.shop), Standing::Implementing) && !self.actors.one_in(8)
        {
            self.actors.work(&self.shop);
        }
        let manner = if self.actors.one_in(4) { self.actors.pick(&MANNERS) } else { "call" };
        self.actors.set_manner(&self.shop, manner);
        let points = self.actors.pick(&[
            &[][..],
            &[],
            &[],
            &["before-reading"],
            &["after-reading"],
            CHANGE_AND_CHANGE_BACK,
            &["reviewing"],
        ]);
        let learned = self.actors.pick(&["", "Learned."]);
        self.run(Act::Transition("implDone", learned.to_owned()), points);
    }

    /// The agent mends every token of the work that is wrong.
    fn mend(&mut self) {
        for (path, token) in on_disk(&self.shop.root) {
            let ending = token.trim_start_matches(|c: char| !c.is_ascii_digit());
            let ending = ending.trim_start_matches(|c: char| c.is_ascii_digit());
            if matches!(ending, "broken" | "flawed" | "subtle")
                && !self.actors.oracle.is_private(&token)
            {
                self.actors.story.push(format!("  {token} is mended"));
                let file = self.shop.root.join(&path);
                let mended = token.replace(ending, "fixed");
                let text = fs::read_to_string(&file).unwrap().replace(&token, &mended);
                self.shop.as_call(&format!("echo >{path}"), || fs::write(&file, text).unwrap());
            }
        }
    }

    fn hand_in_plan(&mut self, kind: &str) {
        let name = self.actors.plan(kind);
        self.actors.oracle.plan_handed_in(&name);
        self.run(Act::Transition("approvePlan", format!("Follow {name}")), &[]);
        // In a quick workflow the person is asked about the result instead.
        let is_accepted = matches!(driver::standing(&self.shop), Standing::Implementing);
        if self.actors.oracle.is_quick && is_accepted {
            self.actors.oracle.plan_approved();
        }
    }

    fn answer(&mut self, question: &Question, mut choice: &str) {
        // The person reads the result, and takes out a file of their own.
        if question.topic == Topic::Result && question.named.iter().any(|it| it == SAVED_MEANWHILE)
        {
            self.actors.oracle.count("files taken out of the result");
            self.run(Act::Keep(SAVED_MEANWHILE), &[]);
            if !matches!(driver::standing(&self.shop), Standing::Asking(it) if it.topic == Topic::Result)
            {
                return;
            }
            choice = "skip";
        }
        let oracle = &mut self.actors.oracle;
        oracle.checks_in_force = vec![self.actors.check_name];
        oracle.answered(question, choice);
        if choice == "waive" {
            for (_, words) in driver::open_findings(&self.shop) {
                oracle.finding_waived(&words);
            }
        }
        // These questions come before the checks, which then look at the files afresh.
        if matches!(question.topic, Topic::Files | Topic::Head) {
            oracle.handed_in = on_disk(&self.shop.root);
        }
        self.actors.story.push(format!("? {:?}: {}", question.topic, question.named.join(" ")));
        self.run(Act::Decide(choice.to_owned()), &[]);
    }

    /// Has wf do something, with random events at each of `points`, and judges what came of it.
    fn run(&mut self, act: Act, points: &[&str]) {
        let Self { shop, actors, is_undoing } = self;
        actors.story.push(format!("> {act:?}"));
        actors.is_all_work = false;
        actors.oracle.checks_in_force = vec![actors.check_name];
        let mut files = on_disk(&shop.root);
        match act {
            Act::Transition(action, _) => {
                *is_undoing = false;
                if action == "implDone" {
                    actors.oracle.handed_in.clone_from(&files);
                }
            }
            Act::Undo => *is_undoing = true,
            _ => {}
        }
        let mut changed_back = None;
        let said = driver::perform(shop, &act, points, |at| {
            actors.story.push(format!("  at {}:", points[at]));
            let mut interrupts = false;
            match points {
                // The hook has the person's edits off the disk, and has to put them back.
                ["setting-aside"] => return true,
                // The checks read one thing, and the disk has another before and after.
                CHANGE_AND_CHANGE_BACK => match changed_back.take() {
                    None => changed_back = Some(actors.replace_for_now(shop)),
                    Some(content) => fs::write(shop.root.join("a.txt"), content).unwrap(),
                },
                _ => interrupts = actors.interfere_or_interrupt(shop),
            }
            files = on_disk(&shop.root);
            if points[at].ends_with("-reading") {
                actors.oracle.handed_in.clone_from(&files);
            }
            interrupts
        });
        actors.story.push(said);
        actors.oracle.judge(shop);
        actors.oracle.assert_still_on_disk(&files, *is_undoing);
    }

    /// With no more interference, and a person who wants to finish, the workflow gets to done.
    fn finish_calmly(&mut self) {
        let _ = fs::remove_dir_all(self.shop.dir.join("hooks"));
        self.actors.set_manner(&self.shop, "call");
        if self.actors.random.bool() {
            self.shop.try_sh(&format!("git switch -q {}", self.actors.oracle.own_branch()));
        }
        let mut asked = Vec::new();
        for _ in 0..40 {
            match driver::standing(&self.shop) {
                Standing::Done => return,
                Standing::Paused => self.run(Act::Resume, &[]),
                Standing::Asking(question) => {
                    let times = asked.iter().filter(|topic| **topic == question.topic).count();
                    asked.push(question.topic);
                    let choice = self.calm_choice(&question, times);
                    self.answer(&question, choice);
                }
                Standing::Planning => self.hand_in_plan(""),
                Standing::Implementing => {
                    self.mend();
                    self.actors.write_as_agent(&self.shop, "last.txt", "");
                    self.run(Act::Transition("implDone", String::new()), &[]);
                }
                Standing::Compounding => {
                    self.run(Act::Transition("compoundDone", "Learned.".to_owned()), &[]);
                }
            }
        }
        panic!("done was not reached");
    }

    fn calm_choice(&self, question: &Question, times_asked: usize) -> &'static str {
        let offers = |choice: &str| question.choices.iter().any(|it| it == choice);
        // A fault or a secret that the person has committed, in a file that is left out, stays.
        let may_be_stuck = times_asked > 1 && self.actors.oracle.has_left_out_files();
        match question.topic {
            Topic::Plan | Topic::Result => "approve",
            Topic::OldFailure => "excuse",
            Topic::Files => "exclude",
            Topic::Head | Topic::Hooks => "accept",
            Topic::Review if may_be_stuck && offers("waive") => "waive",
            Topic::Review if offers("continue") => "continue",
            Topic::Push if may_be_stuck => "skip",
            _ => "retry",
        }
    }
}
