/** What Pi shows of git, and the kinds of repository that not every machine can make. */

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import test from "node:test";
import { move, say, write } from "./support/model.mjs";
import { commits, follow, makeChanges, THEIR_FILES, theirChanges } from "./support/person.mjs";
import { Sandbox, STAND_IN } from "./support/sandbox.mjs";
import { assertDone, onRemote, todo } from "./support/steps.mjs";

const shop = (t, options) => Sandbox.create(t, { files: THEIR_FILES, reviewers: STAND_IN, ...options });

function assertPushed(box, { branch }) {
	assert.deepEqual(commits(box, "main.."), [["Do it", "work.txt"]]);
	assert.equal(onRemote(box, branch), box.git("rev-parse", branch));
	assert.equal(box.git("rev-parse", "@{upstream}"), box.git("rev-parse", "@"));
	assert.equal(box.git("status", "--porcelain"), "");
}

test("the dialogs name an earlier workflow's branch, also when the plan is approved", async (t) => {
	const box = await shop(t);
	const { branch } = await box.wf("start", "Improve the shop", "--quick");
	await box.wf("cancel");
	box.model.agent = [move("approvePlan", "More."), say("Done for now.")];
	const pi = box.rpc(["keep"]);
	await pi.prompt("/workflow Go further");
	assert.ok(pi.dialogs[0].title.includes(branch), pi.dialogs[0].title);
	const where = `Commits go on ${(await box.wf("status")).branch}, from ${branch} at \\w+; to be pushed to origin`;
	assert.match(pi.dialogs[1].title, new RegExp(`${where} \\(${box.remote}\\)`));
});

test("a hook's rejection goes to the agent, which reworks", async (t) => {
	const box = await shop(t, { settings: { notes: "repository" } });
	box.write(".git/hooks/pre-commit", "#!/bin/sh\n! git grep --cached -n debugger\n", 0o755);
	box.model.agent = [
		move("approvePlan", "Do it."),
		...[write("work.txt", "debugger\n"), move("implDone"), move("compoundDone", "First.")],
		...[move("rework"), write("work.txt", "clean\n"), move("implDone"), move("compoundDone", "Second.")],
	];
	assert.equal((await box.print("/workflow --quick Do it")).code, 0);
	assert.match(box.model.from("agent")[4].last, /Git refused the commit:\nwork.txt:1:debugger/);
	assertPushed(box, await box.wf("status"));
	assert.equal(box.git("grep", "-hE", "First|Second|clean", "@"), "Second.\nclean");
});

test("wf signs, and stores through LFS, as the person's git does", async (t) => {
	const box = await shop(t, { files: { ".gitattributes": "*.bin filter=lfs -text\n" } });
	const key = join(box.dir, "key");
	const setUp = await box.run(["sh", "-c", 'ssh-keygen -qN "" -t ed25519 -f "$0" && git lfs install', key]);
	if (setUp.code) return t.skip("it needs ssh-keygen and git-lfs");
	const config = { "gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": "true" };
	for (const setting of Object.entries(config)) box.git("config", ...setting);
	await box.implementing(undefined, "--quick");
	assertDone(await todo(box, { "film.bin": randomBytes(6 << 20) }));
	assert.match(box.git("cat-file", "commit", "@"), /^gpgsig -----BEGIN SSH SIGNATURE/m);
	assert.match(box.git("cat-file", "blob", "@:film.bin"), /^oid sha256:/m);
	assert.ok(box.has(join(box.remote, "lfs/objects")));
});

test("a whole cycle with reftable", async (t) => {
	const box = await shop(t, { repository: false });
	if ((await box.run(["git", "init", "--ref-format=reftable"])).code) return t.skip("git lacks reftable");
	box.git("init", "--bare", "--ref-format=reftable", box.remote);
	box.git("remote", "add", "origin", box.remote);
	box.git("add", "--all");
	box.git("commit", "--message", "Open the shop");
	const before = makeChanges(box);
	await box.implementing(undefined, "--quick", "--dirty", "stash");
	const done = assertDone(await todo(box, { "work.txt": "the work\n" }));
	assertPushed(box, done);
	await follow(box, done.text);
	assert.deepEqual(theirChanges(box), before);
});
