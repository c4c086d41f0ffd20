/** The steps of a quick workflow, driven from a terminal. */

import assert from "node:assert/strict";

/** Writes `files`, has them reviewed and commits them. Returns wf's last answer. */
export async function todo(box, files) {
	for (const [path, content] of Object.entries(files)) box.write(path, content);
	assertStage(await box.wf("transition", "implDone"), "compound");
	return box.wf("transition", "compoundDone");
}

function assertStage(answer, stage) {
	assert.deepEqual([answer.stage, answer.code], [stage, 0], answer.text ?? answer.error);
	return answer;
}

export const assertDone = (answer) => assertStage(answer, "done");

/** The branch's commit on the remote; empty if it is not there. */
export const onRemote = (box, branch) =>
	box.git("--git-dir", box.remote, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
