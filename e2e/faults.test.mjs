import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { campaign, STAND_IN } from "./support/campaign.mjs";
import { noSmallDisk } from "./support/faults.mjs";
import { commits, follow, makeChanges, THEIR_FILES, theirChanges } from "./support/person.mjs";
import { Sandbox, WF } from "./support/sandbox.mjs";
import { assertDone, assertHeld, finish, onRemote, pass, plan, start } from "./support/steps.mjs";

async function shop(t) {
	const box = await Sandbox.create(t, { files: THEIR_FILES });
	box.env.WF_PI = STAND_IN;
	return box;
}

/** Kills wf as soon as a git command whose arguments match the shell pattern has ended. */
async function killAfter(box, pattern, ...args) {
	const script = `PATH=\${PATH#*:}; git "$@"; code=$?\ncase "$*" in ${pattern}) kill -9 $PPID;; esac\nexit $code`;
	box.write(join(box.dir, "bin/git"), `#!/bin/sh\n${script}\n`, 0o755);
	const PATH = join(box.dir, "bin") + delimiter + box.env.PATH;
	assert.equal((await box.run([WF, ...args], { env: { PATH } })).code, "SIGKILL");
}

test("kill -9 at random moments loses nothing", async () => {
	const { failures, struck } = await campaign("kill", 12, 1);
	assert.equal(failures.join("\n"), "");
	assert.notDeepEqual(struck, {});
});

test("a full disk loses nothing", { skip: noSmallDisk() }, async (t) => {
	const script = fileURLToPath(new URL("support/run-campaign.mjs", import.meta.url));
	const { code, stdout, stderr } = await (await shop(t)).run([
		process.execPath,
		script,
		"full-disk",
		"6",
		"1",
	]);
	assert.equal(code, 0, stdout + stderr);
	assert.match(stdout, /^6 runs/m);
});

test("a stash that is killed halfway is finished on request, as one entry", async (t) => {
	const box = await shop(t);
	const before = makeChanges(box);
	await killAfter(box, "*checkout-index*", "start", "Stock up", "--dirty", "stash");
	const held = assertHeld(await box.wf("transition", "approvePlan"), "dirtyTree");
	assert.ok(held.hold.question.includes(box.git("rev-parse", "stash")), held.hold.question);
	const { text } = await box.wf("decide", "stash");
	assert.equal(box.git("status", "--porcelain"), "");
	await follow(box, text);
	assert.deepEqual(theirChanges(box), before);
});

for (const [when, pattern] of Object.entries({ halfway: "*checkout-index*", "at its end": "*--refresh*" })) {
	test(`cancelling after a stash is killed ${when} says where the changes are`, async (t) => {
		const box = await shop(t);
		makeChanges(box);
		await killAfter(box, pattern, "start", "Stock up", "--dirty", "stash");
		assert.match((await box.wf("cancel")).text, /git stash list/);
		assert.equal(box.git("show", "stash^3:notes/idea.txt"), "my idea");
	});
}

test("after a kill, the person's commit is made once and their index follows it", async (t) => {
	const box = await shop(t);
	makeChanges(box);
	assertHeld(await start(box), "dirtyTree");
	await killAfter(box, '*" commit "*', "decide", "commit");
	await plan(box);
	assert.deepEqual([commits(box, "origin/main..").length, box.git("status", "--porcelain")], [1, ""]);
});

test("after an undo is killed, the next one names what the first saved", async (t) => {
	const box = await shop(t);
	await box.implementing(undefined, "--quick");
	box.write("scrap.txt", "scrap\n");
	await killAfter(box, "*checkout-index*", "undo");
	assert.equal(box.has("scrap.txt"), false);
	await follow(box, (await box.wf("undo")).text, { path: "scrap.txt" });
	assert.equal(box.read("scrap.txt"), "scrap\n");
});

test("after a kill, a commit is recognised and other words replace the draft", async (t) => {
	const box = await shop(t);
	await box.implementing();
	await pass(box);
	await killAfter(box, "*rev-parse*", "transition", "compoundDone", "--content", "First words.");
	await box.wf("pause");
	assert.equal(box.git("grep", "--untracked", "-h", "words"), "First words.");
	assert.deepEqual(commits(box, "main.."), []);
	await box.wf("resume");
	await killAfter(box, '*" commit "*', "transition", "compoundDone", "--content", "Other words.");
	assertDone(await finish(box));
	assert.deepEqual(commits(box, "main.."), [["Do it", "work.txt"]]);
	assert.equal(box.git("grep", "-h", "words", "@"), "Other words.");
	assert.equal(box.git("status", "--porcelain"), "");
});

test("of 20 wf processes at once, one acts and the others are refused", async (t) => {
	const box = await shop(t);
	const before = makeChanges(box);
	const race = async (winner, ...args) => {
		const answers = await Promise.all(Array.from({ length: 20 }, () => box.wf(...args)));
		const outcomes = answers.map(({ code, error }) => (error ? `refused ${code}` : `acted ${code}`));
		const expected = [`acted ${winner}`, ...Array(19).fill("refused 1")];
		assert.deepEqual(outcomes.sort(), expected, JSON.stringify(answers.map(({ error }) => error)));
		return answers.find(({ error }) => !error);
	};
	await race(4, "start", "Stock up");
	await race(0, "decide", "stash");
	await plan(box);
	box.write("work.txt", "the work\n");
	assert.equal((await race(0, "transition", "implDone")).round, 2);
	const done = assertDone(
		await race(
			0,
			"transition",
			"compoundDone",
			"--content",
			"Stock goes on the shelf in the order of its dates.",
		),
	);
	assert.deepEqual(commits(box, "main.."), [["Do it", "work.txt"]]);
	assert.equal(onRemote(box, done.branch), box.git("rev-parse", "@"));
	assert.equal(readdirSync(join(box.project, "docs/solutions")).length, 1);
	assert.equal(box.git("rev-list", "--walk-reflogs", "--count", "stash"), "1");
	await follow(box, done.text);
	assert.deepEqual(theirChanges(box), before);
});
