/** Reviewers in real Pi: the typed tool, small windows, and the ways that models are provided. */

import assert from "node:assert/strict";
import { join } from "node:path";
import test from "node:test";
import { bash, finding, move, PASS, review, say, together, tool, write } from "./support/model.mjs";
import { GENERATIONS, Sandbox } from "./support/sandbox.mjs";

const verify = (settings) => ({ stages: { verify: settings } });
const implDone = (box, notes = "") => box.wf("transition", "implDone", "--content", notes);
const wholeCycle = () => [
	move("approvePlan", "Go."),
	write("work.txt", "work\n"),
	move("implDone"),
	move("compoundDone"),
	say("Done."),
];

async function withWork(t, options) {
	const box = await Sandbox.create(t, options);
	await box.implementing(undefined, "--quick");
	box.write("work.txt", "work\n");
	return box;
}

test("a wrong call of the review tool is corrected in the same run", async (t) => {
	const box = await withWork(t);
	const replies = [
		tool("submit_review", { findings: [], verdict: "FAIL" }),
		together(bash("true"), review({ findings: [finding("work.txt:1", "It is already fixed.")] })),
		review({ rulings: [] }),
		review({
			rulings: [{ id: "F1", ruling: "acceptable", reason: "Nothing reads it." }],
			forPerson: ["Only one file is covered."],
		}),
	];
	box.model.reviewer = () => replies.shift();
	const failed = await implDone(box);
	assert.match(box.model.requests[1].last, /no finding blocks/);
	assert.equal(failed.findings[0].text, "work.txt:1 - It is already fixed.");
	assert.equal(box.model.requests.length, 2);

	assert.equal((await implDone(box, "F1: nothing reads it.")).stage, "compound");
	assert.match(box.model.requests[3].last, /These need a ruling: F1/);
	const { text } = await box.wf("transition", "compoundDone");
	assert.match(text, /Only one file is covered\.\n- work\.txt:1 .* Nothing reads it/);
});

test("a 32k model reads all of a 150 KB change, with no summary", async (t) => {
	const box = await withWork(t);
	box.provide({ contextWindow: 32_768, maxTokens: 4096 });
	const lines = Array.from({ length: 4800 }, (_, at) => `export const value${at} = ${at};`);
	box.write("big.js", `${lines.join("\n")}\n`);
	box.model.reviewer = ({ bytes, text, body }) => {
		if (bytes > 3 * 32_768) return { status: 400, error: "maximum context length exceeded" };
		if (body.messages.at(-1).role !== "tool") return bash("cat big.js");
		return review({
			findings: text.includes("+export const value2500 ") ? [finding("big.js:2501", "Wrong.")] : [],
		});
	};
	const { findings } = await implDone(box);
	assert.deepEqual(
		findings.map(({ text }) => text.split(" ")[0]),
		["big.js:2501"],
	);
	const seen = new Set(box.model.requests.flatMap(({ text }) => text.split("\n")));
	assert.ok(lines.every((line) => seen.has(`+${line}`)));
	assert.ok(box.model.requests.every(({ role, bytes }) => role === "reviewer" && bytes <= 3 * 32_768));
});

for (const reviewers of GENERATIONS) {
	test(`the ${reviewers} Pi's own list says which error is about a prompt's length`, async (t) => {
		const box = await withWork(t, { reviewers });
		box.write("big.js", "export const value = 1;\n".repeat(2000));
		const error = "Your request exceeded model token limit: 12000";
		box.model.reviewer = ({ bytes }) => (bytes > 48_000 ? { status: 400, error } : review());
		assert.equal((await implDone(box)).stage, "compound");
	});
}

test("a key from --api-key reaches reviewers, and nothing else", async (t) => {
	const secret = `key-${process.pid}-of-this-test`;
	const settings = { preflight: { commands: ["env > ../check.env"] } };
	const box = await Sandbox.create(t, { reviewers: null, settings });
	box.model.agent = wholeCycle();
	box.model.reviewer = ({ body }) =>
		body.messages.at(-1).role === "tool" ? review() : bash("env; ps -o args= -p $PPID");
	const flags = ["--model", "scripted/coder", "--api-key", secret];
	assert.equal((await box.print("/workflow --quick Go", ...flags)).code, 0);
	const asked = box.model.from("reviewer");
	assert.deepEqual(
		asked.map(({ headers }) => headers.authorization),
		Array(2).fill(`Bearer ${secret}`),
	);
	assert.match(asked[1].last, /WF_AGENT=1/);
	assert.ok(!asked[1].last.includes(secret));
	assert.equal((await box.run(["grep", "-rl", secret, box.dir])).stdout, "");
});

test("thinking level max gives the most that it has", async (t) => {
	const box = await withWork(t, { settings: verify({ thinking: "max" }) });
	box.provide({ thinkingLevelMap: { xhigh: "xhigh", max: "max" } });
	assert.equal((await implDone(box)).stage, "compound");
	const efforts = box.model.requests.map(({ body }) => body.reasoning_effort);
	assert.deepEqual(efforts, ["max"]);
});

test("the agent is counted too, and stopped at the limit", async (t) => {
	const box = await Sandbox.create(t, { settings: { maxTokens: 8000 } });
	box.model.agent = [move("approvePlan", "Go."), ...Array(9).fill(bash("true"))];
	const { code, stderr } = await box.print("/workflow --quick Go");
	assert.deepEqual([code, box.model.requests.length], [4, 4]);
	assert.match(stderr, /used 8\.8k tokens, \$0\.04, and maxTokens is 8000/);
	const { stages } = (await box.wf("status")).usage;
	assert.deepEqual([stages.plan.inputTokens, stages.implement.inputTokens], [2000, 6000]);
});

test("a pass on a prompt that the provider cut is void, and the material is fitted to what it takes", async (t) => {
	const box = await withWork(t);
	const lines = Array.from({ length: 2000 }, (_, at) => `export const value${at} = compute(${at}, other);`);
	box.write("big.js", `${lines.join("\n")}\n`);
	let window = 2048;
	box.model.reviewer = ({ bytes }) => ({ ...PASS, usage: [Math.min(bytes >> 2, window), 10] });
	assert.match((await implDone(box)).hold.question, /cut the prompt to 2048 tokens/);
	window = 16_384;
	assert.equal((await box.wf("decide", "retry")).stage, "compound");
	const whole = box.model.requests.filter(({ bytes }) => bytes >> 2 < window);
	const seen = new Set(whole.flatMap(({ text }) => text.split("\n")));
	assert.ok(lines.every((line) => seen.has(`+${line}`)));
});

test("a usage limit goes to the fallback model, and reviewers can take turns", async (t) => {
	const settings = verify({
		models: ["scripted/critic"],
		fallbackModels: ["scripted/judge"],
		concurrency: 1,
	});
	const box = await Sandbox.create(t, { settings });
	let running = 0;
	let most = 0;
	box.model.reviewer = async ({ model }) => {
		most = Math.max(most, ++running);
		await new Promise((resolve) => setTimeout(resolve, 300));
		running--;
		return model === "judge" ? review() : { status: 400, error: "You have hit your ChatGPT usage limit." };
	};
	box.write("work.txt", "work\n");
	const { pass, reviewers } = await box.wf("verify", "impl");
	assert.deepEqual([pass, most, box.model.requests.length], [true, 1, 4]);
	assert.equal(reviewers[0].name, "adversarial (scripted/judge) for scripted/critic");
});

test("Pi's built-in llama.cpp provider can review", async (t) => {
	const box = await Sandbox.create(t);
	box.env.LLAMA_BASE_URL = box.model.url.replace("/v1", "");
	box.model.pages["/models"] = {
		data: [{ id: "local", status: { value: "loaded" }, meta: { n_ctx: 32_768 } }],
	};
	box.write(join(box.agentDir, "models.json"), "{}");
	box.write(join(box.agentDir, "models-store.json"), JSON.stringify(llamaCatalogue(box)));
	box.piSettings({ defaultProvider: "llama.cpp", defaultModel: "local" });
	box.model.reviewer = () => review();
	box.write("../plan.md", "A plan.");
	const { pass, summary } = await box.wf("verify", "plan", "../plan.md");
	assert.ok(pass, summary);
	assert.equal(box.model.requests[0].model, "local");
});

/** The catalogue that Pi keeps once it has seen the server. */
function llamaCatalogue(box) {
	const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	const model = { id: "local", name: "local", api: "openai-completions", provider: "llama.cpp", cost };
	const traits = {
		baseUrl: box.model.url,
		reasoning: false,
		input: ["text"],
		contextWindow: 32_768,
		maxTokens: 4096,
	};
	return { "llama.cpp": { models: [{ ...model, ...traits }] } };
}

test("a router reviews through the model that it chose, or itself if its extension is named", async (t) => {
	const box = await Sandbox.create(t);
	const router = join(box.agentDir, "extensions/router.ts");
	box.write(
		router,
		`export default (pi) => pi.registerVirtualModel({ provider: "router", id: "smart", name: "Smart",
			route: (_, ctx) => ({ model: ctx.modelRegistry.find("scripted", "builder"), thinkingLevel: "off" }) });`,
	);
	box.model.agent = wholeCycle();
	assert.equal((await box.print("/workflow --quick Go", "--model", "router/smart")).code, 0);
	assert.deepEqual(
		box.model.from("reviewer").map(({ model }) => model),
		["builder"],
	);

	const reviewers = async () => (await box.wf("doctor")).checks.find(({ name }) => name === "reviewers");
	await box.wf("settings", "set", "stages.verify.models", "router/smart");
	assert.match((await reviewers()).detail, /router\/smart cannot review.*stages\.verify\.extensions/);
	await box.wf("settings", "set", "stages.verify.extensions", router);
	assert.equal((await reviewers()).status, "ok");
});
