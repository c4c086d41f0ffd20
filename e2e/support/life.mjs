/**
 * A pull request from its issue to a squashed, rebased branch, from a terminal, with real `gh`.
 * As a program, `life.mjs RUNS SEED` tells it again and again while killing wf.
 */

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { STALE_LOCK, seeded } from "./campaign.mjs";
import { kill } from "./faults.mjs";
import { MockGitHub } from "./github.mjs";
import { Sandbox, STAND_IN, WF } from "./sandbox.mjs";

const NAME = "shop/cart";
const MOST_TRIES = 40;

/** The person, who repeats a command that was killed and removes a lock or a file when told to. */
class Person {
	kills = 0;
	usualMs = 300;

	constructor(box, random) {
		Object.assign(this, { box, random });
	}

	/** Runs `next()` until that gives no command. */
	async keepOn(next) {
		const answers = [];
		for (let args = await next(); args; args = await next(answers.at(-1))) {
			assert.ok(answers.length < MOST_TRIES, `no way on: ${JSON.stringify(answers.slice(-3))}`);
			answers.push(await this.#run(args));
			const { text, error, hold } = answers.at(-1) ?? {};
			const inTheWay = /(\S+) has changes that .* move it away/.exec(hold?.question ?? "");
			if (inTheWay) rmSync(resolve(this.box.project, inTheWay[1]));
			for (const [, lock, config] of [text, error, hold?.question].join("\n").matchAll(STALE_LOCK))
				rmSync(resolve(this.box.project, lock ?? `${config}.lock`), { force: true });
		}
		return answers.at(-1);
	}

	async #run(args) {
		if (this.random?.() < 0.5) {
			const { struck, answer } = await kill(this.box, args, this.random, this.usualMs * 1.5);
			this.kills += struck ? 1 : 0;
			return answer;
		}
		const began = performance.now();
		const answer = await this.box.wf(...args);
		this.usualMs = performance.now() - began;
		return answer;
	}

	command(...args) {
		return this.keepOn((answer) => (answer && answer.code !== 3 ? undefined : args));
	}

	/** Takes a new workflow to its end. `handIn` edits the files, and gives the command that follows. */
	async workflow(start, handIn, goOn) {
		const earlier = (await this.box.wf("status")).id;
		await this.keepOn(async () => {
			const { id, stage, hold } = await this.box.wf("status");
			if (id === earlier) return start;
			if (stage === "done") return undefined;
			if (hold) return ["decide", "retry"];
			if (stage === "implement") return handIn();
			return (
				goOn ?? [
					"transition",
					{ plan: "approvePlan", verifyPlan: "approvePlan", verifyImpl: "implDone" }[stage] ?? "compoundDone",
				]
			);
		});
	}

	change(flags, content, message, notes = "") {
		return this.workflow(["start", "--quick", ...flags], () => {
			this.box.write("work.txt", content);
			return ["transition", "implDone", "--content", notes, "--message", message];
		});
	}
}

/** With `random`, wf is killed on the way. Returns how often. */
export async function life(box, github, random) {
	const person = new Person(box, random);
	Object.assign(box.env, github.env);
	box.git("remote", "set-url", "origin", github.addRepository(NAME, { bare: box.remote }));
	github.failWhile("work.txt", "bug");
	const issue = github.addIssue(NAME, { author: github.viewer, title: "Totals are off", body: "By a cent." });

	await person.change(["--issue", String(issue)], "a bug\n", "Round the totals");
	const { number, checks } = await person.command("pr", "--watch");
	assert.equal(checks, "failed");

	const author = github.viewer;
	const thread = (body) => github.addThread(NAME, number, { path: "work.txt", comments: [{ author, body }] });
	const threads = [thread("Say it more kindly."), thread("Why not floats?")];
	github.addComment(NAME, number, { author, body: "End it with a full stop." });
	const notes = "C1: done: It is kinder.\nC2: declined: Floats drift.\nC3: done: It has one.";
	await person.change(["--from-pr"], "kind.\n", "Mend the wording", notes);
	assert.deepEqual(github.posted(NAME, number), []);
	const before = box.git("rev-parse", "HEAD");
	await person.command("pr", "--reply");

	github.commit(NAME, "main", { "work.txt": "theirs\n", "rates.txt": "19\n" });
	const rebase = ["rebase", "--squash"];
	const mend = () => {
		if (box.read("work.txt").includes("<<<<<<<")) box.write("work.txt", "theirs\nkind.\n");
		return rebase;
	};
	await person.workflow(rebase, mend, rebase);
	await person.command("pr", "--reply");

	const words = ({ body }) => body.split("\n").at(-1);
	const done = `Done in ${before.slice(0, 7)}.`;
	assert.deepEqual(
		github.posted(NAME, number).map((reply) => [words(reply), reply.thread, reply.resolved]),
		[
			[`${done} It is kinder.`, threads[0], true],
			["Floats drift.", threads[1], false],
			[`${done} It has one.`, null, false],
		],
	);
	const [pull, ...others] = github.pulls(NAME);
	assert.deepEqual(others, []);
	assert.match(pull.body, /Closes #1[\s\S]*Rebased on \w{7}, with changes that a model has reviewed/);
	assert.equal(pull.body.match(/## Verification/g).length, 1);
	assert.equal(box.git("rev-parse", "--glob=refs/wf/rebase"), before);
	assert.equal(box.git("status", "--porcelain"), "");

	const clone = join(box.dir, "clone");
	box.git("clone", "--quiet", "--branch", pull.head, box.remote, clone);
	const audit = JSON.parse((await box.run([WF, "--json", "audit"], { cwd: clone })).stdout);
	assert.deepEqual([audit.ok, audit.commits.map(({ subject }) => subject)], [true, ["Round the totals"]]);
	assert.equal(box.git("-C", clone, "rev-parse", "HEAD~"), box.git("-C", clone, "rev-parse", "origin/main"));
	assert.deepEqual(
		[box.read(join(clone, "work.txt")), box.read(join(clone, "rates.txt"))],
		["theirs\nkind.\n", "19\n"],
	);
	return person.kills;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
	const [runs, seed] = process.argv.slice(2).map(Number);
	let [kills, failures] = [0, 0];
	for (let run = seed; run < seed + runs; run++) {
		const [box, github] = [await Sandbox.create(null, { reviewers: STAND_IN }), await MockGitHub.start()];
		try {
			kills += await life(box, github, seeded(run));
		} catch (error) {
			failures++;
			console.log(`seed ${run}: ${error.message}`);
		}
		github.stop();
		await box.remove();
	}
	console.log(`${runs} pull requests, ${kills} kills, ${failures} failures`);
	process.exitCode = failures ? 1 : 0;
}
