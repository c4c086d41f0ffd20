/**
 * The fault campaign: whole workflows in which commands are struck at random, while a person carries
 * on from what wf prints. Run N has the seed SEED + N.
 */

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fill, kill } from "./faults.mjs";
import { commits, follow, makeChanges, THEIR_FILES, theirChanges } from "./person.mjs";
import { Sandbox, STAND_IN } from "./sandbox.mjs";

const TITLES = ["Add the first", "Add the second"];
const STARTS = ["clean", "stash", "commit", "keep", "init", "no repository"];
const CHANGES_GIT = ["start", "decide", "compoundDone", "undo"];
/** How wf, or git in wf's words, names a lock that a killed git left. */
export const STALE_LOCK = /(?:remove|Unable to create) '?([^\s']+\.lock)|could not lock config file (\S+):/g;

export function seeded(seed) {
	let count = 0;
	return () => createHash("sha256").update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

class Run {
	story = [];
	#done = new Set();

	constructor(seed, fault, tally) {
		const random = seeded(seed);
		Object.assign(this, { random, fault, tally, start: STARTS[seed % STARTS.length] });
		this.git = { commitPerTodo: random() < 0.8, pushPerTodo: random() < 0.3 };
		this.preset = ["stash", "commit", "keep"].includes(this.start) && random() < 0.5;
		this.sweepingHook = random() < 0.3;
		this.detour = ["undo", "undo", "replan", "rework"][Math.floor(random() * 4)];
		this.carriesEnding = random() < 0.5;
		this.repository = !["init", "no repository"].includes(this.start);
	}

	async setUp() {
		const { repository, git } = this;
		const settings = { git, notes: "repository" };
		const box = await Sandbox.create(null, { files: THEIR_FILES, settings, repository });
		this.box = box;
		box.env.WF_PI = STAND_IN;
		if (!repository) return;
		if (this.sweepingHook) box.write(".git/hooks/pre-commit", "#!/bin/sh\ngit add --all\n", 0o755);
		if (this.start !== "clean") this.changes = makeChanges(box);
	}

	#first(what) {
		return !this.#done.has(what) && this.#done.add(what);
	}

	/** The command that comes next. Work is written once only, so a lost edit stays lost. */
	#next({ id, hold, stage, todos }) {
		if (!id) return ["start", "Stock the shop", ...(this.preset ? ["--dirty", this.start] : [])];
		if (hold) return ["decide", this.#choice(hold)];
		const planned = todos.filter((todo) => !todo.locked);
		const number = planned.findIndex((todo) => todo.status !== "done") + 1;
		if (stage === "plan" && !planned.length)
			return ["transition", "setTodos", "--content", JSON.stringify(TITLES)];
		if (stage === "plan") return ["transition", "approvePlan", "--content", "The plan."];
		if (number === 2 && !this.#done.has(this.detour)) {
			if (this.detour === "undo" && this.#first("scrap")) {
				this.box.write("scrap.txt", "a false start\n");
				this.box.write("README.md", "a false start\n");
			}
			if (this.detour === "undo") return ["undo"];
			if (stage === "compound") return ["transition", this.detour];
		}
		if (stage === "compound") return ["transition", "compoundDone", "--content", `Try ${this.story.length}.`];
		if (this.#first(number)) this.box.write(`src/${number}.txt`, `work ${number}\n`);
		// The second TODO has to stop in compound for its detour.
		const ending =
			number === 1 && this.carriesEnding ? ["--message", TITLES[0], "--learned", "A lesson."] : [];
		return ["transition", "implDone", ...ending];
	}

	#choice({ reason, question }) {
		if (reason === "dirtyTree") return this.start === "init" ? "commit" : this.start;
		if (reason === "gitUnavailable" && !this.repository) return this.start === "init" ? "init" : "keep";
		const expected = ["gitUnavailable", "commitFailed", "pushFailed", "reviewUnavailable"];
		assert.ok(expected.includes(reason), `held for ${reason}: ${question}`);
		return "retry";
	}

	async #attempt(args) {
		const name = args[0] === "transition" ? args[1] : args[0];
		const { usualMs, struck } = this.tally;
		const key = args[0] === "decide" ? args[1] : name;
		if (usualMs[key] && this.random() < (CHANGES_GIT.includes(name) ? 0.7 : 0.25)) {
			const result = await { fill, kill }[this.fault](this.box, args, this.random, usualMs[key]);
			if (result.struck) struck[name] = (struck[name] ?? 0) + 1;
			return result.answer;
		}
		const began = performance.now();
		const answer = await this.box.wf(...args);
		if ([0, 4].includes(answer.code)) usualMs[key] = performance.now() - began;
		return answer;
	}

	async carryOn() {
		for (let status = {}; status.stage !== "done"; ) {
			assert.ok(this.story.length < 100, "no way on");
			const args = this.#next(status);
			const answer = await this.#attempt(args);
			const said = answer ? (answer.text ?? answer.error) : "killed";
			this.story.push(`$ wf ${args.join(" ")}\n${said}`);
			assert.doesNotMatch(said, /changed since its review|could not set every change aside/);
			if (answer?.code === 0 && args.includes(this.detour)) this.#done.add(this.detour);
			for (const [, lock, config] of said.matchAll(STALE_LOCK)) {
				const path = resolve(this.box.project, lock ?? `${config}.lock`);
				assert.ok(path.startsWith(this.box.dir), path);
				rmSync(path, { force: true });
				this.tally.locks++;
			}
			status = answer?.todos ? answer : await this.box.wf("status");
			assert.ok(status.todos, `unreadable state: ${status.error}`);
			// Each detour counts against an allowance, so one that is known to be made is not repeated.
			if (args[1] === this.detour && status.stage !== "compound") this.#done.add(this.detour);
		}
	}

	async check() {
		const { box } = this;
		const files = ["README.md", "src/1.txt", "src/2.txt"].map((path) => box.read(path));
		assert.deepEqual([...files, box.has("scrap.txt")], ["# Shop\n", "work 1\n", "work 2\n", false]);
		// On a full disk, wf says that a document is not saved, and goes on.
		const documents = ["docs/plans", "docs/solutions"].flatMap((folder) =>
			box.has(folder) ? readdirSync(join(box.project, folder)) : [],
		);
		assert.ok(this.fault === "fill" ? documents.length <= 3 : documents.length === 3, `${documents}`);
		if (this.start !== "no repository") await this.#checkRepository();
		if (this.detour !== "undo") return;
		const log = await box.run([box.env.WF_BIN, "log"]);
		await follow(box, log.stdout.match(/get a file back with .*/)[0], { path: "scrap.txt README.md" });
		assert.equal(box.read("scrap.txt") + box.read("README.md"), "a false start\n".repeat(2));
	}

	async #checkRepository() {
		const { box, start } = this;
		const theirs = {
			commit: [["Save work in progress", "gone.txt", "mine.txt", "notes/idea.txt"]],
			init: [["Save work in progress", "README.md", "gone.txt", "mine.txt"]],
		};
		const ours = this.git.commitPerTodo
			? TITLES.map((title, at) => [title, `src/${at + 1}.txt`])
			: [["Stock the shop", "src/1.txt", "src/2.txt"]];
		const range = this.repository ? "origin/main.." : "HEAD";
		assert.deepEqual(commits(box, range), [...(theirs[start] ?? []), ...ours]);
		box.git("fsck", "--connectivity-only");
		if (this.repository) assert.equal(box.git("rev-parse", "@{upstream}"), box.git("rev-parse", "@"));
		// Settings that were never committed stay the person's own.
		if (start !== "keep") assert.equal(box.git("status", "--porcelain"), start === "init" ? "?? .pi/" : "");
		if (start === "stash") await follow(box, (await box.run([box.env.WF_BIN, "status"])).stdout);
		if (start === "commit") assert.deepEqual(theirChanges(box).files, this.changes.files);
		else if (this.changes) assert.deepEqual(theirChanges(box), this.changes);
	}
}

/** Returns the faults that struck, by command, and the runs that went wrong. */
export async function campaign(fault, runs, seed, tell = () => {}) {
	const tally = { usualMs: {}, struck: {}, locks: 0, failures: [] };
	// The disk is shared, so only kills can run side by side.
	const lanes = fault === "kill" ? 2 : 1;
	let started = 0;
	const lane = async () => {
		while (started < runs) {
			const own = seed + started++;
			if (started % 50 === 0) tell(`Run ${started} of ${runs}`);
			const run = new Run(own, fault, tally);
			try {
				await run.setUp();
				await run.carryOn();
				await run.check();
			} catch (error) {
				tally.failures.push(`Seed ${own} (${run.start}): ${error.stack}\n${run.story.join("\n")}\n`);
				tell(tally.failures.at(-1));
			} finally {
				await run.box?.remove();
			}
		}
	};
	await Promise.all(Array.from({ length: lanes }, lane));
	return tally;
}
