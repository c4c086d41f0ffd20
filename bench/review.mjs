/** A round of two reviewers that each take 5 s, against two Pi processes started together by hand. */

import assert from "node:assert/strict";
import { PASS } from "../e2e/support/model.mjs";
import { GENERATIONS, PI, Sandbox } from "../e2e/support/sandbox.mjs";
import { median, table } from "./support.mjs";

const ROUNDS = 5;
const FLAGS = `-p --mode json --no-session --offline --no-extensions --no-skills --no-prompt-templates
	--no-themes --no-context-files --tools read,grep,find,ls,bash --model scripted/coder --thinking high`.split(
	/\s+/,
);

async function seconds(action) {
	const began = performance.now();
	await action();
	return (performance.now() - began) / 1000;
}

const rows = [];
for (const reviewers of GENERATIONS) {
	const box = await Sandbox.create(undefined, { reviewers, settings: { maxRetries: 20 } });
	await box.implementing();
	box.model.reviewer = () => ({ ...PASS, delay: 5000 });
	const [byWf, byHand] = [[], []];
	for (let round = 0; round < ROUNDS; round++) {
		box.write("work.js", `export const round = ${round};\n`);
		byWf.push(
			await seconds(async () => assert.equal((await box.wf("transition", "implDone")).stage, "compound")),
		);
		await box.wf("transition", "rework");
		const review = () => box.run([...PI[reviewers], ...FLAGS], { input: "Review this." });
		byHand.push(await seconds(() => Promise.all([review(), review()])));
	}
	const [wf, hand] = [median(byWf), median(byHand)];
	rows.push([reviewers, `${wf.toFixed(2)} s`, `${hand.toFixed(2)} s`, `${(wf / hand).toFixed(2)}×`]);
	await box.remove();
}
table("Review", ["Pi", "`wf transition implDone`", "By hand", "Ratio"], rows);
