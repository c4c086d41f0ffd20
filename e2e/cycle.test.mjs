import assert from "node:assert/strict";
import test from "node:test";
import { fail, move, say, write } from "./support/model.mjs";
import { GENERATIONS, Sandbox } from "./support/sandbox.mjs";
import * as story from "./support/story.mjs";

/** No settings at all, and reviewers on the same Pi as the agent. */
async function shop(t, generation) {
	const box = await Sandbox.create(t, { generation, reviewers: null, files: story.FILES });
	Object.assign(box.model, { agent: story.agent(), reviewer: story.reviewer });
	return box;
}

async function assertWholeCycle(box) {
	const status = await box.wf("status");
	assert.deepEqual([status.stage, status.active, box.model.agent], ["done", false, []]);

	const subjects = box.git("log", "--reverse", "--format=%s", "main..").split("\n");
	assert.deepEqual(subjects, ["Add a CSV encoder", "Export orders as CSV", "Document the CSV export"]);
	const code = (rev) => box.git("show", "--name-only", "--format=", rev, "--", ":!docs", ":!.pi").split("\n");
	assert.deepEqual(["@~2", "@~", "@"].map(code), [
		["src/csv.js", "test/csv.test.js"],
		["src/export.js", "test/export.test.js"],
		["README.md"],
	]);
	assert.match(box.git("show", "@~2:src/csv.js"), /replaceAll/);
	assert.match(
		box.git("log", "-1", "--format=%(trailers:unfold)"),
		/Wf-Todo: 3[\s\S]*\nWf-Reviewed-By: .*scripted\/coder/,
	);
	assert.equal(box.git("ls-files", "docs/plans", "docs/solutions").split("\n").length, 4);
	assert.equal(box.git("status", "--porcelain"), "");
	assert.equal(box.git("--git-dir", box.remote, "rev-parse", status.branch), box.git("rev-parse", "@"));
	assert.equal(box.git("rev-parse", "--abbrev-ref", "@{upstream}"), `origin/${status.branch}`);

	const requests = box.model.from("agent");
	assert.equal(requests.length, story.agent().length, "the run ends at done");
	for (const { system } of requests) assert.match(system, /WORKFLOW_ACTIVE=true/);
	assert.match(requests[0].text, /### Repo Map\nsrc\/orders.js\n.*listOrders/);
	assert.match(requests[2].last, /read-only/);
	assert.match(requests[4].last, /F1 .*names no files[\s\S]*VERDICT: FAIL/);
	assert.match(requests[8].last, /does not escape quotes[\s\S]*VERDICT: FAIL/);
	assert.doesNotMatch(requests[10].last, /does not escape quotes/, "a finding is told once");
	for (const [at, number] of [
		[12, 2],
		[16, 3],
	]) {
		const { body, last } = requests[at];
		assert.equal(body.messages.length, 2, "only the system prompt and the brief are left");
		assert.ok(last.startsWith("[WF_RESET]") && last.includes(story.PLAN));
		assert.match(last, new RegExp(`Now: implement TODO #${number}`));
	}
	for (const [at, { body }] of requests.entries()) {
		if ([0, 12, 16].includes(at)) continue;
		const earlier = requests[at - 1].body.messages;
		assert.deepEqual(body.messages.slice(0, earlier.length), earlier, `request ${at} extends the last`);
	}

	const reviews = box.model.from("reviewer");
	assert.equal(reviews.length, 2 + 4 * 3);
	assert.deepEqual([...new Set(reviews.map((review) => review.model))], ["coder"]);
}

for (const generation of GENERATIONS) {
	test(`${generation} Pi, print mode: the whole cycle`, async (t) => {
		const box = await shop(t, generation);
		const { code, stderr } = await box.print(`/workflow ${story.TASK}`);
		assert.equal(code, 0, stderr);
		assert.match(stderr, /Done\. 3 commits on wf\/.*, pushed to origin/);
		await assertWholeCycle(box);
	});

	test(`${generation} Pi, RPC mode: the whole cycle, with its dialogs and widget`, async (t) => {
		const box = await shop(t, generation);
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

	test(`${generation} Pi, print mode: a hold ends the run and exits 4`, async (t) => {
		const box = await Sandbox.create(t, { generation, settings: { maxRetries: 2 } });
		box.model.agent = [move("approvePlan", "One."), move("approvePlan", "Two."), say("never asked")];
		box.model.reviewer = () => fail("It will not do.");
		const { code, stderr } = await box.print("/workflow Anything");
		assert.equal(code, 4, stderr);
		assert.match(stderr, /Waiting for you[\s\S]*wf decide waive/);
		assert.equal(box.model.agent.length, 1);
	});

	test(`${generation} Pi: a dirty start, a revised plan and edited preflight commands`, async (t) => {
		const box = await Sandbox.create(t, { generation });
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

	test(`${generation} Pi: a dismissed question stays open, and a bare /workflow asks it again`, async (t) => {
		const box = await Sandbox.create(t, { generation });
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
}
