import assert from "node:assert/strict";
import test from "node:test";
import { bash, move, say, todos, together, write } from "./support/model.mjs";
import { Sandbox, until } from "./support/sandbox.mjs";

const stages = {
	plan: { model: "scripted/planner", thinking: "high" },
	implement: { model: "scripted/builder" },
	compound: { thinking: "low" },
	verify: { models: ["scripted/critic"], thinking: "minimal" },
};

const runsOn = (request) => `${request.model} ${request.body.reasoning_effort}`;

test("each stage has its model from the next request, and the person's comes back", async (t) => {
	const box = await Sandbox.create(t, { settings: { stages, planApproval: "auto" } });
	const piSettings = () => box.read(`${box.agentDir}/settings.json`);
	const before = piSettings();
	box.model.agent = [
		todos("One", "Two"),
		together(bash("ls"), move("approvePlan", "A plan.")),
		...["one", "two"].flatMap((file) => [write(file, "x"), move("implDone"), move("compoundDone")]),
	];
	const pi = box.rpc();
	await pi.prompt("/workflow --quick Count");
	await until(async () => (await box.wf("status")).stage === "done");
	await pi.idle();
	const todo = ["builder medium", "builder medium", "coder low"];
	assert.deepEqual(box.model.from("agent").map(runsOn), ["planner high", "planner high", ...todo, ...todo]);
	assert.deepEqual(box.model.from("reviewer").map(runsOn), ["critic minimal", "critic minimal"]);
	const { model, thinkingLevel } = (await pi.call("get_state")).data;
	assert.deepEqual([model.id, thinkingLevel, piSettings()], ["coder", "medium", before]);
});

test("a crash leaves the person's settings and model as they were", async (t) => {
	const box = await Sandbox.create(t, { settings: { stages } });
	const before = box.read(`${box.agentDir}/settings.json`);
	box.model.agent = [say("Which way?")];
	const crashing = box.rpc();
	await crashing.prompt("/workflow Count");
	crashing.child.kill("SIGKILL");
	await crashing.child.ended;
	assert.equal(box.read(`${box.agentDir}/settings.json`), before);
	await box.wf("cancel");
	box.model.agent = [say("Hello.")];
	await box.print("Hello", "--continue");
	assert.deepEqual(box.model.from("agent").map(runsOn), ["planner high", "coder medium"]);
});

test("the settings menu changes this clone alone, and a missing model gives a warning", async (t) => {
	const settings = { mine: 1, stages: { plan: { model: "gone/model" } } };
	const box = await Sandbox.create(t, { settings });
	const pi = box.rpc([
		...["Implement", "model", "scripted/builder", "thinking", "low", "thinking", "(current)", "Back"],
		...["Verify:", "models", "[ ] scripted/critic", "[ ] scripted/judge", "Done", "Back"],
		...["Verify time-out", "soon", "Verify time-out", "90000", "Git", "pushPerTodo", "Back", "Done"],
	]);
	await pi.prompt("/workflow-settings", 0);
	assert.ok(pi.dialogs[0].options.includes("Implement: (current), thinking (current)"));
	assert.ok(pi.dialogs.at(-1).options.includes("Verify time-out: 90000 milliseconds"));
	assert.match(pi.notices, /verifyTimeout takes 1 to 600000 milliseconds/);
	assert.equal(box.git("status", "--porcelain"), "");
	assert.deepEqual(JSON.parse(box.read(".git/wf-local/settings.json")), {
		stages: {
			implement: { model: "scripted/builder" },
			verify: { models: ["scripted/critic", "scripted/judge"] },
		},
		verifyTimeout: 90000,
		git: { pushPerTodo: true },
	});
	box.model.agent = [say("Which way?")];
	await pi.prompt("/workflow Count");
	assert.match(pi.notices, /Pi cannot use gone\/model/);
	assert.equal(box.model.from("agent")[0].model, "coder");
});
