/** Real Pi against Anthropic's and OpenAI's own protocols, with their caches and prices. */

import assert from "node:assert/strict";
import test from "node:test";
import { count } from "../bench/cost.mjs";
import { Anthropic } from "./support/anthropic.mjs";
import { bash, move, say, todos, tool, write } from "./support/model.mjs";
import { layOut, repeatedBytes } from "./support/prompt.mjs";
import { Responses } from "./support/responses.mjs";
import { Sandbox, STAND_IN } from "./support/sandbox.mjs";
import { TASK } from "./support/story.mjs";
import { shop } from "./support/whole-cycle.mjs";

const PROVIDERS = { "anthropic-messages": Anthropic, "openai-responses": Responses };
const paint = (file) => [write(file, "green\n"), move("implDone"), move("compoundDone")];
const promptTokens = ({ usage }) => usage.input + usage.cacheRead + usage.cacheWrite;

function speak(box, api) {
	box.provide({ api, cost: PROVIDERS[api].prices });
	box.model.anthropic.bindsThinking = true;
}

/** The agent's requests that do not begin with the whole of the one before. Any other has to hit the cache. */
function freshStarts(box) {
	assert.deepEqual(box.model.requests.map(({ fault }) => fault).filter(Boolean), []);
	const requests = box.model.from("agent");
	return requests.slice(1).filter((request, at) => {
		const earlier = layOut(requests[at].body);
		if (repeatedBytes(layOut(request.body), [earlier]) < earlier.length) return true;
		// OpenAI caches in steps of 128 tokens.
		assert.ok(
			request.usage.cacheRead > promptTokens(requests[at]) - 128,
			`request ${request.number} is cached`,
		);
		return false;
	});
}

for (const api of Object.keys(PROVIDERS)) {
	test(`the whole story over ${api} is cached but for its resets, and costs what wf says`, async (t) => {
		const box = await shop(t, "new");
		speak(box, api);
		await box.rpc(["approve"]).prompt(`/workflow ${TASK}`);
		const openings = freshStarts(box).map(
			({ last }) => /\[WF_RESET\].*Now: implement TODO #(\d)/s.exec(last)?.[1],
		);
		assert.deepEqual(openings, ["2", "3"]);
		const { stage, usage } = await box.wf("status");
		assert.deepEqual([stage, box.model.agent, box.git("rev-list", "--count", "main..")], ["done", [], "3"]);
		const critiques = box.model.from("reviewer").filter(({ text }) => text.includes("the next morning"));
		assert.equal(critiques.length, 4);
		for (const request of critiques)
			assert.ok(promptTokens(request) - request.usage.cacheRead < 600, "it reads the first reviewer's cache");
		const bill = box.model.requests.reduce((sum, { dollars }) => sum + dollars, 0);
		assert.ok(Math.abs(usage.cost - bill) < 1e-6, `wf says ${usage.cost}, and the bill is ${bill}`);
	});
}

for (const [generation, api] of [
	["old", "anthropic-messages"],
	["new", "openai-responses"],
]) {
	test(`a long session in the ${generation} Pi over ${api} starts afresh only where it means to`, async (t) => {
		const box = await Sandbox.create(t, {
			generation,
			reviewers: STAND_IN,
			settings: { planApproval: "auto" },
		});
		speak(box, api);
		box.piSettings({ compaction: { keepRecentTokens: 200 } });
		await box.wf("memory", "add", "conventions", "Money is in cents");
		let pi = box.rpc();
		/** Returns the requests that `message` led to, each of which has to be true to `isActive`. */
		const exchange = async (message, isActive, ...replies) => {
			const before = box.model.from("agent").length;
			box.model.agent = replies;
			await pi.prompt(message);
			const requests = box.model.from("agent").slice(before);
			assert.deepEqual([requests.at(-1).fault, box.model.agent], ["", []], message);
			for (const { text } of requests) {
				assert.equal(text.match(/WORKFLOW_ACTIVE=\w+/g).at(-1), `WORKFLOW_ACTIVE=${isActive}`, message);
				assert.match(text, /Money is in cents/, message);
			}
			return requests;
		};
		const remember = tool("project_memory", { action: "add", category: "conventions", value: "Paint twice" });

		await exchange("Hello", false, remember, say("Noted."));
		const [told] = await exchange("What do you know?", false, say("A little."));
		assert.match(told.last, /Paint twice/);
		const [untold] = await exchange("Good", false, say("Yes."));
		assert.equal(untold.last, "Good");

		const plan = [todos("Door", "Gate"), move("approvePlan", "Paint both.")];
		const first = await exchange(
			"/workflow --quick Paint",
			true,
			...plan,
			...paint("door"),
			...paint("gate"),
		);
		await exchange("Why green?", true, bash("cat door"), say("It hides the dirt."));
		const [second] = await exchange("/workflow --quick --here Mend the fence", true, say("Which fence?"));
		assert.match(second.text, /finished this task: Paint[\s\S]*Why green\?[\s\S]*hides the dirt/);

		await pi.prompt("/workflow-pause", 0);
		await exchange("Something else", false, say("Done."));
		await exchange("/workflow", true, bash("seq 400"), bash("seq 400"), bash("ls"), say("Which colour?"));
		assert.ok((await pi.call("compact")).success);
		const [compacted] = await exchange("Red", true, say("Which red?"));

		await pi.quit();
		pi = box.rpc([], "--continue");
		await exchange("Dark red", true, say("How dark?"));
		await pi.prompt("/workflow-pause", 0);
		await exchange("Never mind", false, say("Fine."));

		const numbers = (requests) => requests.map(({ number }) => number);
		assert.deepEqual(numbers(freshStarts(box)), numbers([first[5], second, compacted]));
		for (const { body } of [second, compacted])
			assert.doesNotMatch(JSON.stringify(body.messages ?? body.input), /Let me think|encrypted_content/);
	});
}

test("a workflow that grows out of a question carries on from it", async (t) => {
	const box = await Sandbox.create(t, { reviewers: STAND_IN, settings: { planApproval: "auto" } });
	speak(box, "anthropic-messages");
	box.model.agent = [move("approvePlan", "Paint it."), ...paint("door")];
	const pi = box.rpc(["init"]);
	await pi.prompt("/workflow --quick Paint the door");
	box.model.agent = [
		bash("cat door"),
		move("replan"),
		todos("Fence"),
		say("Which fence?"),
		say("Which green?"),
	];
	await pi.prompt("Now the fence");
	await pi.prompt("The long one");
	assert.deepEqual([freshStarts(box), box.model.agent], [[], []]);
	assert.match(box.model.from("agent").at(-1).last, /Stage: plan/);
});

const user = (text, marker) => ({ role: "user", content: [{ type: "text", text, cache_control: marker }] });
const MARKER = { type: "ephemeral" };
const MATERIAL = "A line of the diff. ".repeat(500);

test("the count takes only an answered request to the same model for cached", () => {
	const ask = (role, arrived, answered, model = "coder") => ({
		body: { model, messages: [user(MATERIAL, arrived % 2 ? MARKER : undefined), user(role)] },
		arrived,
		answered,
	});
	const share = (second, kind) => {
		const { total } = count([second, ask("A", 0, 10)]);
		return Math.round((100 * total[kind]) / (total.bytes / 2) - 125) / 100;
	};
	assert.equal(share(ask("B", 11, 20), "cost"), 0.1);
	assert.equal(share(ask("B", 9, 20), "cost"), 1.25);
	assert.equal(share(ask("B", 9, 20), "lenient"), 0.1);
	assert.equal(share(ask("B", 11, 20, "judge"), "lenient"), 1.25);
});

test("Anthropic's mock caches only at a breakpoint that is near, and rejects what is malformed", () => {
	const readAfter = (first, second) => {
		const api = new Anthropic();
		api.read({ model: "coder", messages: first }).keep();
		return api.read({ model: "coder", messages: second }).usage.cacheRead > 0;
	};
	const second = (gap) => [user(MATERIAL), ...Array(gap).fill(user("More")), user("B", MARKER)];
	assert.equal(readAfter([user(MATERIAL), user("A", MARKER)], second(0)), false);
	assert.equal(readAfter([user(MATERIAL, MARKER), user("A")], second(0)), true);
	assert.equal(readAfter([user(MATERIAL, MARKER), user("A")], second(20)), false);
	assert.equal(readAfter([user("Short", MARKER)], [user("Short", MARKER)]), false);

	const faultIn = (...messages) => new Anthropic().faultIn({ model: "coder", messages });
	const call = { role: "assistant", content: [{ type: "tool_use", id: "one" }] };
	const result = { role: "user", content: [{ type: "tool_result", tool_use_id: "one" }] };
	assert.equal(faultIn(user("Go"), call, result), "");
	assert.match(faultIn(user("Go"), call, user("Wait"), result), /without `tool_result`/);
	assert.match(faultIn(result), /unexpected/);
	assert.match(faultIn(user(" ")), /non-empty/);
	assert.match(faultIn(...Array(5).fill(user("Go", MARKER))), /maximum of 4/);
});
