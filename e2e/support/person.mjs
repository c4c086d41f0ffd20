/** What a person has in a repository, and how they follow what wf prints. */

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";

/** Files to commit first, for `makeChanges`. */
export const THEIR_FILES = { "mine.txt": "one\n", "gone.txt": "to be deleted\n" };

/** A partly staged edit, a deletion and an untracked file. Returns `theirChanges`. */
export function makeChanges(box) {
	box.write("mine.txt", "one\nmy staged line\n");
	box.git("add", "mine.txt");
	box.write("mine.txt", "one\nmy staged line\nmy unstaged line\n");
	box.write("notes/idea.txt", "my idea\n");
	rmSync(join(box.project, "gone.txt"));
	return theirChanges(box);
}

export function theirChanges(box) {
	return {
		status: box.git("status", "--porcelain", "--untracked-files=all"),
		staged: box.git("show", ":mine.txt"),
		files: ["mine.txt", "notes/idea.txt"].map((path) => box.has(path) && box.read(path)),
	};
}

/** Runs each git command that `text` quotes, with `path` for PATH. */
export async function follow(box, text, { path, cwd = box.project } = {}) {
	const commands = [...text.matchAll(/`(git [^`]+)`/g)].map(([, command]) => command);
	assert.notEqual(commands.length, 0, `no command in: ${text}`);
	for (const command of new Set(commands)) {
		const { code, stderr } = await box.run(["sh", "-c", command.replace(/PATH$/, path)], { cwd });
		assert.equal(code, 0, `${command}: ${stderr}`);
	}
}

/** The commits in `range`, oldest first: each a subject, then its files other than wf's own. */
export function commits(box, range) {
	const log = box.git("log", "--reverse", "-z", "--format=%x01%s", "--name-only", "--no-renames", range);
	const isOwn = (path) =>
		/(^|\/)(docs\/(plans|solutions)\/[^.][^/]*\.md|\.pi\/workflow-\w+\.json)$/.test(path);
	return log
		.split("\x01")
		.slice(1)
		.map((entry) => entry.split(/\0\n?/).filter((field) => field && !isOwn(field)));
}
