/** How much text wf adds to a request, and how fast it finds what to add. */

import assert from "node:assert/strict";
import { getEncoding } from "js-tiktoken";
import { move, say, write } from "../e2e/support/model.mjs";
import { Sandbox } from "../e2e/support/sandbox.mjs";
import { table, time } from "./support.mjs";

const encoding = getEncoding("o200k_base");
const tokens = ({ text, body }) => encoding.encode(text + JSON.stringify(body.tools)).length;

const box = await Sandbox.create(undefined, { settings: { repoMap: { enabled: false } } });
box.model.reviewer = () => say("VERDICT: PASS");
await box.run(box.pi("-p", "Go").filter((word) => !box.extension.includes(word)));
const bare = tokens(box.model.requests[0]);
box.model.agent = [
	say("Hello."),
	move("approvePlan", "Go"),
	write("a", "a\n"),
	move("implDone"),
	move("compoundDone", "Go"),
];
await box.print("Go");
assert.equal((await box.print("/workflow Go")).code, 0);
const [idle, plan, implement, , compound] = box.model.from("agent").map((request) => tokens(request) - bare);
const stages = { "No workflow": idle, Plan: plan, Implement: implement, Compound: compound };
table("Tokens that wf adds", ["Stage", "Tokens, with all earlier stages' text"], Object.entries(stages));

// A fixed sequence, skewed so that some words are common and most are rare.
let seed = 1;
const random = () => {
	seed = (seed * 48271) % 2147483647;
	return seed / 2147483647;
};
const word = () => `w${Math.floor(20_000 ** random()).toString(36)}x`;
const words = (count) => Array.from({ length: count }, word).join(" ");
for (let at = 0; at < 5000; at++) {
	const text = `---\ntitle: "${words(6)}"\ntype: solution\n---\n\n${at % 500 ? "" : "Invoice rounding. "}${words(220)}\n`;
	box.write(`docs/solutions/2026-01-01-solution-${at}.md`, text);
}
assert.match((await box.wf("context", "--query", "Fix invoice rounding")).text, /Invoice rounding/);
const [wf, rg] = await time(
	box,
	["wf context --query 'Fix invoice rounding'", "rg -i -c 'invoice|rounding' docs/solutions"],
	{ runs: 10 },
);
table(
	"Recall over 5,000 solutions",
	["`wf context`", "`rg`", "Ratio"],
	[[`${wf.toFixed(1)} ms`, `${rg.toFixed(1)} ms`, `${(wf / rg).toFixed(2)}×`]],
);
await box.remove();
