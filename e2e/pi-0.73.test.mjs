/** Pi 0.73: the whole cycle, each thing that its adapter does, and reviewers that run on it. */

import assert from "node:assert/strict";
import { join } from "node:path";
import test from "node:test";
import { bash, move, PASS, review, say, together, write } from "./support/model.mjs";
import { replaceSessionInRun } from "./support/replaced-session.mjs";
import { Sandbox, STAND_IN } from "./support/sandbox.mjs";
import { TASK } from "./support/story.mjs";
import { assertWholeCycle, shop } from "./support/whole-cycle.mjs";

const create = (t, options) => Sandbox.create(t, { generation: "old", reviewers: STAND_IN, ...options });
const finish = () => [write("work.txt", "work\n"), move("implDone"), move("compoundDone")];
const runsOn = (request) => `${request.model} ${request.body.reasoning_effort}`;
const settingsFile = (box) => join(box.agentDir, "settings.json");

async function assertFinishes(box, ...flags) {
	const { code, stderr } = await box.print("/workflow --quick Go", ...flags);
	assert.deepEqual([code, box.model.agent], [0, []], stderr);
}

test("the whole cycle", async (t) => {
	const box = await shop(t, "old");
	await box.rpc(["approve"]).prompt(`/workflow ${TASK}`);
	await assertWholeCycle(box);
});

test("each stage has its model from the next request, and the person's settings stay", async (t) => {
	const stages = {
		plan: { model: "scripted/planner", thinking: "max" },
		implement: { model: "scripted/builder" },
		compound: { model: "scripted/builder", thinking: "low" },
	};
	const box = await create(t, { reviewers: "new", settings: { stages } });
	box.provide({ thinkingLevelMap: { xhigh: "xhigh" } });
	const before = box.read(settingsFile(box));
	box.model.agent = [
		together(write("early", "x"), move("approvePlan", "Go."), write("late", "x")),
		...finish(),
	];
	await assertFinishes(box);
	const expected = ["planner xhigh", "builder medium", "builder medium", "builder low"];
	assert.deepEqual(box.model.from("agent").map(runsOn), expected);
	assert.equal(box.git("show", "--name-only", "--format="), "late\nwork.txt");
	assert.equal(box.read(settingsFile(box)), before);
});

test("a crash in the middle of a switch is repaired at the next start", async (t) => {
	const box = await create(t);
	box.piSettings({ defaultThinkingLevel: "low" });
	const before = box.read(settingsFile(box));
	box.write(join(box.agentDir, "wf-settings-before-switch.json"), before);
	box.piSettings({ defaultModel: "planner", defaultThinkingLevel: "high" });
	box.model.agent = [say("Hello.")];
	await box.print("Hello");
	assert.deepEqual([box.model.requests.map(runsOn), box.read(settingsFile(box))], [["coder low"], before]);
});

test("print mode waits for a retry", async (t) => {
	const box = await create(t);
	box.piSettings({ retry: { baseDelayMs: 1000, provider: { maxRetries: 0 } } });
	box.model.agent = [move("approvePlan", "Go."), { status: 500 }, ...finish()];
	await assertFinishes(box);
});

test("a nudge waits for a compaction", async (t) => {
	const box = await create(t);
	box.piSettings({ compaction: { keepRecentTokens: 200 } });
	box.model.summariser = () => ({ text: "A late summary.", delay: 1000 });
	const stop = { text: "So far, so good. ".repeat(100), usage: [120_000, 9] };
	box.model.agent = [move("approvePlan", "Go."), bash("seq 400"), stop, ...finish()];
	await assertFinishes(box);
	assert.match(box.model.from("agent")[3].text, /A late summary[\s\S]*not finished/);
	const asked = box.model.from("summariser").map(({ text }) => text);
	assert.equal(new Set(asked).size, asked.length, "an early message starts a second compaction");
});

test("a new session ends the run of the one that it replaces", (t) => replaceSessionInRun(t, "old"));

test("a key from --api-key outranks a stored one for reviewers too, who are guarded", async (t) => {
	const box = await create(t, { reviewers: null });
	box.write(
		join(box.agentDir, "auth.json"),
		JSON.stringify({ scripted: { type: "api_key", key: "stored" } }),
	);
	box.model.agent = [move("approvePlan", "Go."), ...finish()];
	box.model.reviewer = ({ body }) => (body.messages.at(-1).role === "tool" ? review() : bash("touch stray"));
	await assertFinishes(box, "--model", "scripted/coder", "--api-key", "given");
	const keys = box.model.from("reviewer").map(({ headers }) => headers.authorization);
	assert.deepEqual([keys, box.has("stray")], [["Bearer given", "Bearer given"], false]);
});

test("a reviewer's cut stream, which this Pi calls complete, never passes", async (t) => {
	const box = await create(t, { reviewers: "old" });
	box.model.reviewer = () => ({ ...PASS, cut: true });
	await box.wf("start", "Task");
	const { hold } = await box.wf("transition", "approvePlan", "--content", "A plan.");
	assert.equal(hold.reason, "reviewUnavailable");
});

test("a reviewer gets xhigh for max, and a provider named llama.cpp needs no extension", async (t) => {
	const box = await create(t, { reviewers: "old", settings: { stages: { verify: { thinking: "max" } } } });
	box.provide({ thinkingLevelMap: { xhigh: "xhigh" } }, "llama.cpp");
	box.write("../plan.md", "A plan.");
	const { pass, summary } = await box.wf("verify", "plan", "../plan.md", "--model", "llama.cpp/judge");
	assert.ok(pass, summary);
	assert.deepEqual(box.model.requests.map(runsOn), ["judge xhigh"]);
});
