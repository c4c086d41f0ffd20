import assert from "node:assert/strict";
import test from "node:test";
import { fail, move, say, write } from "./support/model.mjs";
import { Sandbox } from "./support/sandbox.mjs";
import * as story from "./support/story.mjs";
import { assertWholeCycle, shop } from "./support/whole-cycle.mjs";

test("RPC mode: the whole cycle, with its dialogs and widget", async (t) => {
	const box = await shop(t);
	const pi = box.rpc(["approve"]);
	await pi.prompt(`/workflow ${story.TASK}`);
	await assertWholeCycle(box);
	assert.equal(pi.dialogs.length, 1);
	assert.match(pi.dialogs[0].title, /from main at \w+; to be pushed to origin[\s\S]*Checks: `npm test`/);
	assert.ok(
		pi.widgets.some((widget) => /\[🔨 Implement\].*\n.*TODO 2\/3 · .*tokens, \$0\.\d\d/.test(widget)),
	);
	assert.ok(pi.widgets.some((widget) => /round 2[\s\S]*✓ .*scripted\/coder/.test(widget)));
	assert.match(pi.widgets.at(-1), /\[🎉 Done\]/);
});

test("print mode: a hold ends the run and exits 4", async (t) => {
	const box = await Sandbox.create(t, { settings: { maxRetries: 2 } });
	box.model.agent = [move("approvePlan", "One."), move("approvePlan", "Two."), say("never asked")];
	box.model.reviewer = () => fail("It will not do.");
	const { code, stderr } = await box.print("/workflow Anything");
	assert.equal(code, 4, stderr);
	assert.match(stderr, /Waiting for you[\s\S]*wf decide waive/);
	assert.equal(box.model.agent.length, 1);
});

test("a dirty start, a revised plan and edited preflight commands", async (t) => {
	const box = await Sandbox.create(t);
	box.write("mine.txt", "my own work\n");
	box.model.agent = [
		move("approvePlan", "First idea."),
		move("approvePlan", "Second idea."),
		write("made.txt", "made\n"),
		move("implDone"),
		move("compoundDone", "Nothing new."),
	];
	const pi = box.rpc(["keep", "revise", "Use tabs", "preflight", "test -f README.md", "approve"]);
	await pi.prompt("/workflow Make a file");
	assert.match(pi.dialogs[0].title, /uncommitted changes in 1 file: mine.txt/);
	assert.match(box.model.from("agent")[1].last, /Their note: Use tabs/);
	assert.match(pi.dialogs.at(-1).title, /Checks: `test -f README.md`/);
	assert.match(box.model.from("reviewer").at(-1).text, /Use tabs[\s\S]*test -f README.md/);
	assert.equal((await box.wf("status")).stage, "done");
	assert.equal(box.git("status", "--porcelain"), "?? mine.txt");
});

test("a dismissed question stays open, and a bare /workflow asks it again", async (t) => {
	const box = await Sandbox.create(t, { settings: { git: { pushOnComplete: false } } });
	box.model.agent = [move("approvePlan", "A small idea."), say("Shall I begin?")];
	const pi = box.rpc();
	await pi.prompt("/workflow --quick Fix the typo");
	assert.equal((await box.wf("status")).hold.reason, "planApproval");
	assert.deepEqual([box.model.agent.length, box.model.from("reviewer").length], [1, 0]);
	pi.answers.push("approve");
	await pi.prompt("/workflow");
	assert.match(pi.notices, /A small idea/);
	assert.match(box.model.from("agent").at(-1).last, /Now: implement TODO #1, Fix the typo/);
});
