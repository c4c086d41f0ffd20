/** The steps of a workflow, driven from a terminal. Each returns wf's answer. */

import assert from "node:assert/strict";

export const start = (box, ...flags) => box.wf("start", "Improve the shop", "--quick", ...flags);

export async function plan(box, titles = ["Do it"]) {
	await box.wf("transition", "setTodos", "--content", JSON.stringify(titles));
	return assertStage(await box.wf("transition", "approvePlan", "--content", "The plan."), "implement");
}

export function handIn(box, files = { "work.txt": "the work\n" }) {
	for (const [path, content] of Object.entries(files)) box.write(path, content);
	return box.wf("transition", "implDone");
}

export const pass = async (box, files) => assertStage(await handIn(box, files), "compound");

/** A quick workflow saves no document, so that its commit is exactly the reviewed tree. */
export async function finish(box, ...flags) {
	const learned = (await box.wf("status")).quick ? [] : ["--content", "Nothing new."];
	return box.wf("transition", "compoundDone", ...learned, ...flags);
}

export async function todo(box, files) {
	await pass(box, files);
	return finish(box);
}

/** A whole quick workflow, which adds `work.txt`. */
export async function cycle(box, ...flags) {
	await box.implementing(undefined, "--quick", ...flags);
	return assertDone(await todo(box));
}

function assertStage(answer, stage) {
	assert.deepEqual([answer.stage, answer.code], [stage, 0], answer.text ?? answer.error);
	return answer;
}

export const assertDone = (answer) => assertStage(answer, "done");

export function assertHeld(answer, reason, choices) {
	assert.deepEqual([answer.hold?.reason, answer.code], [reason, 4], answer.text ?? answer.error);
	if (choices) assert.deepEqual(answer.hold.choices, [...choices, "cancel"]);
	return answer;
}

export const hook = (box, name, script) => box.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, 0o755);

/** The branch's commit on the remote; empty if it is not there. */
export const onRemote = (box, branch) =>
	box.git("--git-dir", box.remote, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
