/** The story in real Pi, and all that has to hold afterwards. */

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "./sandbox.mjs";
import * as story from "./story.mjs";

/** No settings at all, and reviewers on the same Pi as the agent. */
export async function shop(t, generation) {
	const box = await Sandbox.create(t, { generation, reviewers: null, files: story.FILES });
	Object.assign(box.model, { agent: story.agent(), reviewer: story.reviewer });
	return box;
}

export async function assertWholeCycle(box) {
	const status = await box.wf("status");
	assert.deepEqual([status.stage, status.active, box.model.agent], ["done", false, []]);

	const subjects = box.git("log", "--reverse", "--format=%s", "main..").split("\n");
	assert.deepEqual(subjects, ["Add a CSV encoder", "Export orders as CSV", "Document the CSV export"]);
	const code = (rev) => box.git("show", "--name-only", "--format=", rev).split("\n");
	assert.deepEqual(["@~2", "@~", "@"].map(code), [
		["src/csv.js", "test/csv.test.js"],
		["src/export.js", "test/export.test.js"],
		["README.md"],
	]);
	assert.match(box.git("show", "@~2:src/csv.js"), /replaceAll/);
	assert.equal(box.git("log", "-1", "--format=%(trailers:keyonly)"), "Wf-Change");
	const saved = (kind) => readdirSync(join(box.project, ".git/wf-local", kind)).length;
	assert.deepEqual(["plans", "solutions"].map(saved), [1, 3]);
	assert.equal(box.git("status", "--porcelain"), "");
	assert.equal(box.git("--git-dir", box.remote, "rev-parse", status.branch), box.git("rev-parse", "@"));
	assert.equal(box.git("rev-parse", "--abbrev-ref", "@{upstream}"), `origin/${status.branch}`);

	const requests = box.model.from("agent");
	assert.equal(requests.length, story.agent().length, "the run ends at done");
	for (const { text } of requests) assert.match(text, /WORKFLOW_ACTIVE=true/);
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
		assert.ok(last.includes("[WF_RESET]") && last.includes(story.PLAN));
		assert.match(last, new RegExp(`Now: implement TODO #${number}`));
	}
	for (const [at, { body }] of requests.entries()) {
		if ([0, 12, 16].includes(at)) continue;
		const earlier = requests[at - 1].body.messages;
		assert.deepEqual(body.messages.slice(0, earlier.length), earlier, `request ${at} extends the last`);
	}

	const reviews = box.model.from("reviewer");
	assert.equal(reviews.length, 2 + 4 * 2);
	assert.deepEqual([...new Set(reviews.map((review) => review.model))], ["coder"]);
}
