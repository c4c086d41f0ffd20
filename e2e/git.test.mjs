import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { fail, move, say, write } from "./support/model.mjs";
import { commits, follow, makeChanges, THEIR_FILES, theirChanges } from "./support/person.mjs";
import { Sandbox } from "./support/sandbox.mjs";
import {
	assertDone,
	assertHeld,
	cycle,
	finish,
	handIn,
	hook,
	onRemote,
	pass,
	plan,
	start,
	todo,
} from "./support/steps.mjs";

const group = (name, body) => describe(name, { concurrency: 2 }, body);
const shop = (t, options) => Sandbox.create(t, { files: THEIR_FILES, ...options });
const WORK = ["Do it", "work.txt"];

/** A quick workflow that is in the implement stage. */
async function implementing(t, options, titles = undefined) {
	const box = await shop(t, options);
	await box.implementing(titles, "--quick");
	return box;
}

function assertPushed(box, { branch }, range = "main..") {
	assert.deepEqual(commits(box, range), [WORK]);
	assert.equal(onRemote(box, branch), box.git("rev-parse", branch));
	assert.equal(box.git("rev-parse", "@{upstream}"), box.git("rev-parse", "@"));
	assert.equal(box.git("status", "--porcelain"), "");
}

/** Skips the test if git is too old for `options`. */
async function shopMadeWith(t, ...options) {
	const box = await shop(t, { repository: false });
	if ((await box.run(["git", "init", ...options])).code) return t.skip(`git lacks ${options}`);
	box.git("init", "--bare", ...options, box.remote);
	box.git("remote", "add", "origin", box.remote);
	box.git("add", "--all");
	box.git("commit", "--message", "Open the shop");
	return box;
}

group("a whole cycle", () => {
	it("with no commits yet", async (t) => {
		const box = await shop(t, { repository: false });
		box.git("init");
		assertHeld(await start(box), "dirtyTree", ["commit", "keep"]);
		await box.wf("decide", "keep");
		await plan(box);
		assertDone(await todo(box));
		assert.deepEqual(commits(box, "HEAD"), [WORK]);
		assert.equal(box.git("status", "--porcelain"), "?? README.md\n?? gone.txt\n?? mine.txt");
	});

	it("on a detached HEAD", async (t) => {
		const box = await shop(t);
		box.git("switch", "--detach");
		assertPushed(box, await cycle(box));
	});

	it("with other names for the default branch and the remote", async (t) => {
		const box = await shop(t);
		box.git("branch", "--move", "trunk");
		box.git("remote", "rename", "origin", "company");
		box.git("config", "push.default", "upstream");
		const before = onRemote(box, "main");
		const done = await cycle(box);
		assertPushed(box, done, "trunk..");
		assert.equal(box.git("rev-parse", "--abbrev-ref", "@{upstream}"), `company/${done.branch}`);
		assert.equal(onRemote(box, "main"), before);
	});

	it("with no remote", async (t) => {
		const box = await shop(t);
		box.git("remote", "remove", "origin");
		assert.match((await cycle(box)).text, /push is skipped, as there is no remote[\s\S]*not pushed/);
		assert.deepEqual(commits(box, "main.."), [WORK]);
	});

	it("in a linked worktree, beside the same task in the main one", async (t) => {
		const box = await shop(t);
		const [first, linked] = [box.project, join(box.dir, "linked")];
		box.git("worktree", "add", "-b", "side", linked);
		const both = await Promise.all([first, linked].map((at) => box.wf("-C", at, "start", "Same", "--quick")));
		assert.notEqual(both[0].branch, both[1].branch);
		box.project = linked;
		await plan(box);
		assertPushed(box, await todo(box));
		box.project = first;
		assert.deepEqual([commits(box, "main.."), (await box.wf("status")).stage], [[], "plan"]);
	});

	it("from a sub-package, with a formatting hook and a commit-msg hook", async (t) => {
		const files = { "packages/api/.pi/workflow-settings.json": "{}", "packages/web/index.txt": "web\n" };
		const box = await shop(t, { files });
		box.git("commit", "--amend", "--message", "chore: open the shop");
		const format = 'tr -s " " <$f >.git/formatted && cat .git/formatted >$f && git add $f';
		hook(box, "pre-commit", `for f in $(git diff --cached --name-only -- '*.txt'); do ${format}; done`);
		hook(box, "commit-msg", `grep -q '^feat: ' "$1" && echo 'Change-Id: I1' >>"$1"`);
		const top = box.project;
		box.project = join(top, "packages/api");
		await box.implementing(["Add the route"]);
		const first = await todo(box, { "route.txt": "a    route\n", "../web/index.txt": "link\n" });
		assert.match(first.text, /hooks changed these after the review: packages\/api\/route.txt/);
		assertDone(await todo(box, {}));
		box.project = top;
		assert.deepEqual(commits(box, "main.."), [
			["feat: add the route", "packages/api/route.txt", "packages/web/index.txt"],
		]);
		assert.equal(box.git("show", "@:packages/api/route.txt"), "a route");
		assert.equal(box.git("ls-files", "packages/api/docs").split("\n").length, 1);
		assert.match(box.git("log", "-1", "--format=%(trailers)"), /Wf-Change: .*\nChange-Id: I1/);
		assert.equal(box.git("status", "--porcelain"), "");
	});

	it("with a submodule", async (t) => {
		const box = await shop(t);
		box.git("-c", "protocol.file.allow=always", "submodule", "add", box.remote, "lib");
		box.git("commit", "--message", "Add the library");
		await box.implementing(undefined, "--quick");
		box.git("-C", "lib", "commit", "--allow-empty", "--message", "Move on");
		assert.match((await pass(box, { "lib/mine.txt": "edited\n" })).text, /inside lib are neither reviewed/);
		assertHeld(await finish(box), "pushFailed", ["retry", "skip"]);
		box.git("-C", "lib", "push", "origin", "@:refs/heads/moved-on");
		assertDone(await box.wf("decide", "retry"));
		assert.deepEqual(commits(box, "main.."), [["Do it", "lib"]]);
		assert.equal(box.git("rev-parse", "@:lib"), box.git("-C", "lib", "rev-parse", "@"));
		assert.equal(box.read("lib/mine.txt"), "edited\n");
	});

	it("in a sparse checkout", async (t) => {
		const box = await shop(t, { files: { "in/a.txt": "a\n", "out/b.txt": "b\n" } });
		box.git("sparse-checkout", "set", "--cone", "--sparse-index", "in");
		await box.implementing();
		assertDone(await todo(box, { "in/a.txt": "new\n" }));
		assert.deepEqual(commits(box, "main.."), [["Do it", "in/a.txt"]]);
		assert.equal(box.git("ls-tree", "-r", "--name-only", "@", "docs", "out").split("\n").length, 2);
		assert.deepEqual([box.has("out"), box.git("status", "--porcelain")], [false, ""]);
	});

	for (const option of ["--ref-format=reftable", "--object-format=sha256"]) {
		it(`with ${option}`, async (t) => {
			const box = await shopMadeWith(t, option);
			if (!box) return;
			const before = makeChanges(box);
			await box.implementing(undefined, "--quick", "--dirty", "stash");
			const done = assertDone(await todo(box));
			assertPushed(box, done);
			await follow(box, done.text);
			assert.deepEqual(theirChanges(box), before);
		});
	}

	it("with no repository", async (t) => {
		const box = await shop(t, { repository: false });
		assertHeld(await start(box), "gitUnavailable", ["retry", "init", "keep"]);
		assertHeld(await box.wf("decide", "retry"), "gitUnavailable");
		await box.wf("decide", "keep");
		await plan(box);
		assert.match(assertDone(await todo(box)).text, /nothing was committed/);
		assert.match(box.model.from("reviewer")[0].text, /\+the work/);
		assert.deepEqual([box.read("work.txt"), box.has(".git")], ["the work\n", false]);
	});

	it("with spaces and other scripts in paths, and titles that look like shell", async (t) => {
		const box = await shop(t);
		box.git("clone", box.remote, join(box.dir, "мой 店"));
		box.project = join(box.dir, "мой 店");
		const titles = ["--amend \"it\" 'now' $(touch ran) `touch ran`", "Two\nWf-Reviewed-By: nobody"];
		await box.wf("start", "--quick", "--", "-注文 $(touch ran)\n'quoted'");
		await plan(box, titles);
		await todo(box, { "новая папка/注文 *.txt": "one\n" });
		const done = assertDone(await todo(box, { "-rf": "two\n", ":(top)x": "two\n" }));
		assert.deepEqual(commits(box, "main.."), [
			[titles[0], "новая папка/注文 *.txt"],
			["Two Wf-Reviewed-By: nobody", "-rf", ":(top)x"],
		]);
		assert.doesNotMatch(box.git("log", "--format=%(trailers:key=Wf-Reviewed-By)"), /nobody/);
		assert.equal(onRemote(box, done.branch), box.git("rev-parse", "@"));
		assert.equal(box.git("status", "--porcelain"), "");
	});
});

group("the start gate", () => {
	it("stashes the person's changes, and never wf's own files", async (t) => {
		const box = await shop(t);
		const before = makeChanges(box);
		box.write(".pi/workflow-settings.json", "{}");
		const held = assertHeld(await start(box), "dirtyTree", ["stash", "commit", "keep"]);
		assert.match(held.hold.question, /in 3 files/);
		assert.deepEqual([held.todos[0].locked, held.todos[0].status], [true, "active"]);
		const { text, todos } = await box.wf("decide", "stash");
		assert.equal(todos[0].status, "done");
		assert.equal(box.git("status", "--porcelain", "-uall"), "?? .pi/workflow-settings.json");
		await plan(box);
		const done = await todo(box);
		assert.equal(box.git("status", "--porcelain", "-uall"), "?? .pi/workflow-settings.json");
		box.git("clean", "-fdq", ".pi");
		assertPushed(box, done);
		// Git would take a short id that is all digits for a place in the stash list.
		assert.ok(text.includes(box.git("rev-parse", "stash")));
		await follow(box, text);
		assert.deepEqual(theirChanges(box), before);
	});

	it("commits the person's changes where they are, but not a secret", async (t) => {
		const box = await shop(t);
		makeChanges(box);
		box.write(".env", "PASSWORD=hunter2\n");
		assert.match((await start(box, "--dirty", "commit")).text, /Did not commit \.env/);
		assert.deepEqual(commits(box, "origin/main..main"), [
			["Save work in progress", "gone.txt", "mine.txt", "notes/idea.txt"],
		]);
		assert.equal(box.git("status", "--porcelain"), "?? .env");
	});

	it("asks again if the choice cannot be carried out", async (t) => {
		const box = await shop(t);
		const before = makeChanges(box);
		hook(box, "pre-commit", "echo not today; exit 1");
		assert.match(assertHeld(await start(box, "--dirty", "commit"), "dirtyTree").text, /not today/);
		assert.deepEqual([theirChanges(box), box.git("branch")], [before, "* main"]);
	});

	it("keeps the person's changes out of reviews and commits, even with a sweeping hook", async (t) => {
		const box = await shop(t);
		const before = makeChanges(box);
		hook(box, "pre-commit", "git add --all");
		await cycle(box, "--dirty", "keep");
		assert.deepEqual([commits(box, "main.."), theirChanges(box)], [[WORK], before]);
		assert.doesNotMatch(box.model.from("reviewer")[0].text, /staged line|my idea|to be deleted/);
	});

	for (const [choice, committed] of Object.entries({ exclude: [], include: ["mine.txt"] })) {
		it(`asks about a kept file that the agent edits: ${choice}`, async (t) => {
			const box = await shop(t);
			makeChanges(box);
			await box.implementing(undefined, "--quick", "--dirty", "keep");
			const edited = `${box.read("mine.txt")}the agent's line\n`;
			const held = await handIn(box, { "mine.txt": edited, "work.txt": "work\n" });
			assertHeld(held, "sensitiveFile", ["exclude", "include", "rework"]);
			assert.equal(box.model.requests.length, 0);
			await box.wf("decide", choice);
			assertDone(await finish(box));
			assert.deepEqual(commits(box, "main.."), [["Do it", ...committed, "work.txt"]]);
			assert.equal(box.model.requests[0].text.includes("+my unstaged line"), choice === "include");
			assert.equal(box.read("mine.txt"), edited);
			assert.equal(box.git("diff", "--cached", "--name-only"), choice === "include" ? "" : "mine.txt");
		});
	}

	it("names an earlier workflow's branch, also when the plan is approved", async (t) => {
		const box = await shop(t);
		const { branch } = await start(box);
		await box.wf("cancel");
		box.model.agent = [move("approvePlan", "More."), say("Done for now.")];
		const pi = box.rpc(["keep"]);
		await pi.prompt("/workflow --quick Go further");
		assert.ok(pi.dialogs[0].title.includes(branch), pi.dialogs[0].title);
		const where = `Commits go on ${(await box.wf("status")).branch}, from ${branch} at \\w+; to be pushed to origin`;
		assert.match(pi.dialogs[1].title, new RegExp(`${where} \\(${box.remote}\\)`));
	});

	it("makes a repository on request, and moves its state there", async (t) => {
		const box = await shop(t, { repository: false });
		await start(box);
		assertHeld(await box.wf("decide", "init"), "dirtyTree", ["commit", "keep"]);
		await box.wf("decide", "commit");
		await plan(box);
		assertDone(await todo(box));
		const first = ["Save work in progress", "README.md", "gone.txt", "mine.txt"];
		assert.deepEqual([commits(box, "HEAD"), box.has(".pi")], [[first, WORK], false]);
	});

	it("shows git's words when it fails, and goes on once it is mended", async (t) => {
		const box = await shop(t);
		const config = box.read(".git/config");
		box.write(".git/config", "[broken");
		assert.match(assertHeld(await start(box), "gitUnavailable").text, /bad config line/);
		box.write(".git/config", config);
		assert.match((await box.wf("decide", "retry")).branch, /^wf\//);
	});

	it("waits for a merge to end", async (t) => {
		const box = await shop(t);
		box.git("switch", "--create", "side");
		box.git("commit", "--allow-empty", "--message", "Aside");
		box.git("switch", "main");
		box.git("merge", "--no-ff", "--no-commit", "side");
		assertHeld(await start(box, "--dirty", "stash"), "gitUnavailable", ["retry"]);
		assert.equal((await box.wf("decide", "keep")).code, 1);
		box.git("commit", "--no-edit");
		assert.match((await box.wf("decide", "retry")).branch, /^wf\//);
	});
});

group("settings", () => {
	const twoTodos = (t, git) => implementing(t, { settings: { git } }, ["Do it", "Do more"]);

	it("enabled: off leaves the repository as it was", async (t) => {
		const box = await shop(t, { settings: { git: { enabled: false } } });
		makeChanges(box);
		const look = () => [box.git("for-each-ref"), box.git("ls-files", "--stage")];
		const before = look();
		assert.equal((await cycle(box)).branch, null);
		assert.deepEqual(look(), before);
		assert.match(box.model.requests[0].text, /\+the work/);
		assert.doesNotMatch(box.model.requests[0].text, /staged line/);
	});

	it("commitPerTodo: off reviews each TODO and commits once", async (t) => {
		const box = await twoTodos(t, { commitPerTodo: false });
		await todo(box);
		assert.deepEqual(commits(box, "main.."), []);
		assertDone(await todo(box, { "more.txt": "more\n" }));
		assert.doesNotMatch(box.model.requests[1].text, /\+the work/);
		assert.deepEqual(commits(box, "main.."), [["Improve the shop", "more.txt", "work.txt"]]);
		assert.match(box.git("log", "-1"), /Wf-Todo: 1 Do it[\s\S]*Wf-Todo: 2 Do more/);
	});

	it("pushPerTodo: pushes each commit, and only warns of a failure before the last", async (t) => {
		const box = await implementing(t, { settings: { git: { pushPerTodo: true } } }, ["A", "B", "C"]);
		const { branch } = await todo(box);
		assert.equal(onRemote(box, branch), box.git("rev-parse", "@"));
		hook(box, "pre-push", "echo offline; exit 1");
		const { text, stage, code } = await todo(box, { "more.txt": "more\n" });
		assert.match(text, /Warning: the push failed[\s\S]*offline/);
		assert.deepEqual([stage, code, onRemote(box, branch)], ["implement", 0, box.git("rev-parse", "@~")]);
	});

	it("pushOnComplete and requireCleanStart: off keep and push nothing, unasked", async (t) => {
		const box = await shop(t, { settings: { git: { pushOnComplete: false, requireCleanStart: false } } });
		const before = makeChanges(box);
		const { branch } = await cycle(box);
		assert.deepEqual(
			[commits(box, "main.."), onRemote(box, branch), theirChanges(box)],
			[[WORK], "", before],
		);
	});

	it("useWorkflowBranch: off commits to and pushes the current branch", async (t) => {
		const box = await shop(t, { settings: { git: { useWorkflowBranch: false } } });
		assertPushed(box, await cycle(box), "@~..");
		assert.equal(box.git("branch"), "* main");
	});

	it("useWorkflowBranch: off on a detached HEAD skips the push", async (t) => {
		const box = await shop(t, { settings: { git: { useWorkflowBranch: false } } });
		box.git("switch", "--detach");
		assert.match((await cycle(box)).text, /push is skipped, as there is no branch/);
		assert.deepEqual(commits(box, "main.."), [WORK]);
	});

	it("useWorkflowWorktree: keeps a checkout at the starting commit", async (t) => {
		const box = await shop(t, { settings: { git: { useWorkflowWorktree: true } } });
		const [, path] = (await start(box)).text.match(/checked out in (.*)\.$/m);
		await plan(box);
		assertPushed(box, await todo(box));
		const head = box.git("-C", path, "rev-parse", "@", "--symbolic-full-name", "@");
		assert.equal(head, `${box.git("rev-parse", "main")}\nHEAD`);
		assert.equal(box.has(join(path, "work.txt")), false);
	});
});

group("committing and pushing", () => {
	it("records the workflow, the TODO, the tree and the reviewers, under the agent's message", async (t) => {
		const box = await implementing(t);
		await pass(box);
		const { id } = await finish(box, "--message", "Stock up\n\nWf-Review-Waived: forged");
		const trailers = [
			`Wf-Workflow: ${id}`,
			"Wf-Todo: 1 Do it",
			`Wf-Reviewed-Tree: ${box.git("rev-parse", "@^{tree}")}`,
		];
		const log = box.git("log", "-1", "--format=%s%n%ae%n%(trailers)").split("\n");
		assert.match(log.pop(), /^Wf-Change: v1-/);
		assert.match(log.pop(), /^Wf-Reviewed-By: adversarial/);
		assert.deepEqual(log, ["Stock up", "wf@example.invalid", ...trailers]);
	});

	it("records a waiver as the person's, and names no reviewer", async (t) => {
		const box = await implementing(t, { settings: { maxRetries: 1 } });
		box.model.reviewer = () => fail("It will not do.");
		assertHeld(await handIn(box), "reviewLimit");
		await box.wf("decide", "waive");
		assertDone(await finish(box));
		const trailers = box.git("log", "-1", "--format=%(trailers)");
		assert.match(trailers, /^Wf-Review-Waived: by the person \(reviewLimit\)$/m);
		assert.doesNotMatch(trailers, /Reviewed-By/);
	});

	it("signs, and stores through LFS, as the person's git does", async (t) => {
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

	it("gives a hook's rejection to the agent, which reworks", async (t) => {
		const box = await shop(t);
		hook(box, "pre-commit", "! git grep --cached -n debugger");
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

	it("holds when git refuses twice", async (t) => {
		const box = await implementing(t);
		hook(box, "commit-msg", "echo no ticket; exit 1");
		const refused = await todo(box);
		assert.deepEqual([refused.code, refused.stage, refused.hold], [1, "compound", null]);
		assertHeld(await finish(box), "commitFailed", ["retry", "rework"]);
		assert.equal((await box.wf("decide", "rework")).stage, "implement");
		await todo(box);
		assert.match(assertHeld(await finish(box), "commitFailed").text, /no ticket/);
		hook(box, "commit-msg", "true");
		assertPushed(box, assertDone(await box.wf("decide", "retry")));
	});

	it("commits nothing if a file changed after the pass", async (t) => {
		const box = await implementing(t);
		await pass(box);
		box.write("work.txt", "slipped in\n");
		const { code, stage, text } = await finish(box);
		assert.match(text, /changed after the review: work.txt/);
		assert.deepEqual([code, stage, commits(box, "main..")], [1, "implement", []]);
		assert.equal(box.read("work.txt"), "slipped in\n");
	});

	it("holds when the push fails, never forces, and retries with no second commit", async (t) => {
		const box = await implementing(t);
		const { branch } = await pass(box);
		const theirs = box.git("commit-tree", "-p", "main", "-m", "Someone else's", "main^{tree}");
		box.git("push", "origin", `${theirs}:refs/heads/${branch}`);
		assert.equal(assertHeld(await finish(box), "pushFailed", ["retry", "skip"]).stage, "compound");
		assertHeld(await box.wf("decide", "retry"), "pushFailed");
		assert.equal(onRemote(box, branch), theirs);
		box.git("push", "origin", "--delete", branch);
		assertPushed(box, assertDone(await box.wf("decide", "retry")));
	});

	for (const locked of ["config", "refs/remotes/origin/BRANCH"]) {
		it(`holds if the upstream cannot be set, with ${locked} locked`, async (t) => {
			const box = await implementing(t);
			const lock = `.git/${locked.replace("BRANCH", box.git("branch", "--show-current"))}.lock`;
			box.write(lock, "");
			const { text } = assertHeld(await todo(box), "pushFailed");
			assert.ok(text.includes("upstream is not set") && text.includes(lock), text);
			rmSync(join(box.project, lock));
			assertPushed(box, assertDone(await box.wf("decide", "retry")));
		});
	}

	it("pushes nothing if nothing was committed", async (t) => {
		const box = await implementing(t);
		assert.match((await handIn(box, {})).text, /No file has changed/);
		assertHeld(await handIn(box, {}), "reviewLimit");
		await box.wf("decide", "waive");
		const { text, branch } = assertDone(await finish(box));
		assert.match(text, /push is skipped, as there is no new commit/);
		assert.equal(onRemote(box, branch), "");
	});

	it("finishes without pushing on request", async (t) => {
		const box = await implementing(t);
		rmSync(box.remote, { recursive: true });
		assertHeld(await todo(box), "pushFailed");
		assert.match(assertDone(await box.wf("decide", "skip")).text, /1 commit on .*, not pushed/);
		assert.deepEqual(commits(box, "main.."), [WORK]);
	});
});

group("when HEAD moves", () => {
	it("retries once it is back, or pauses", async (t) => {
		const box = await implementing(t);
		const { branch } = await pass(box);
		box.git("switch", "main");
		assertHeld(await finish(box), "headMoved", ["retry", "accept", "pause"]);
		assertHeld(await box.wf("decide", "retry"), "headMoved");
		assert.equal((await box.wf("decide", "pause")).paused, true);
		await box.wf("resume");
		assertHeld(await finish(box), "headMoved");
		box.git("switch", branch);
		assertPushed(box, assertDone(await box.wf("decide", "retry")));
	});

	it("reviews accepted commits too, and undo leaves them be", async (t) => {
		const box = await implementing(t);
		box.write("mine.txt", "committed by hand\n");
		box.git("commit", "--all", "--message", "By hand");
		box.write("scrap.txt", "scrap\n");
		assertHeld(await box.wf("undo"), "headMoved");
		await box.wf("decide", "accept");
		assert.equal(box.git("status", "--porcelain"), "");
		assertDone(await todo(box));
		assert.match(box.model.requests[0].text, /\+committed by hand/);
		assert.deepEqual(commits(box, "main.."), [["By hand", "mine.txt"], WORK]);
	});
});

group("secrets and huge files", () => {
	const token = `ghp_${"Zq7Lm2".repeat(6)}`;
	const heard = (box) => JSON.stringify(box.model.requests);

	it("reach no reviewer and no commit", async (t) => {
		const box = await implementing(t);
		const risky = { ".env": "PASSWORD=hunter2\n", "key.js": `"${token}"\n`, "dump.sql": "row\n".repeat(2e6) };
		const { text } = assertHeld(await handIn(box, { ...risky, "work.txt": "work\n" }), "sensitiveFile");
		assert.match(text, /\.env: .*\n- dump.sql: .*limit of 5 MiB\n- key.js: .*GitHub token/);
		assert.equal((await box.wf("decide", "rework")).stage, "implement");
		assertHeld(await handIn(box, {}), "sensitiveFile");
		await box.wf("decide", "exclude");
		assert.match(assertDone(await finish(box)).text, /Left uncommitted: \.env, dump.sql, key.js/);
		assert.deepEqual([commits(box, "main.."), box.model.requests.length], [[WORK], 1]);
		assert.doesNotMatch(heard(box) + text, /hunter2|Zq7Lm2|\+row/);
		assert.equal(box.read(".env"), risky[".env"]);
	});

	it("go through as the person saw them, and are caught in what was learned", async (t) => {
		const box = await implementing(t);
		await handIn(box, { ".env": "PORT=80\n" });
		assert.equal((await box.wf("decide", "include")).stage, "compound");
		await box.wf("transition", "rework");
		assertHeld(await handIn(box, { ".env": "PORT=80\nPASSWORD=hunter2\n" }), "sensitiveFile");
		await box.wf("decide", "rework");
		await pass(box, { ".env": "PORT=80\n" });
		assertHeld(await box.wf("transition", "compoundDone", "--content", `Use ${token}`), "sensitiveFile");
		assertDone(await box.wf("decide", "exclude"));
		assert.equal(box.git("show", "--name-only", "--format=", "@"), ".env");
		assert.doesNotMatch(heard(box), /hunter2|Zq7Lm2/);
	});
});

group("going back", () => {
	const SCRAP = { "work.txt": "spoilt\n", "src/scrap.txt": "scrap\n" };

	for (const repository of [true, false]) {
		it(`undo saves what it discards, with${repository ? "" : "out"} a repository`, async (t) => {
			const box = await shop(t, { repository, files: { ...THEIR_FILES, "src/old.txt": "old\n" } });
			box.write("mine.txt", "my own\n");
			await start(box);
			await box.wf("decide", "keep");
			await plan(box, ["Do it", "Do more"]);
			await todo(box);
			for (const [path, content] of Object.entries(SCRAP)) box.write(path, content);
			rmSync(join(box.project, "gone.txt"));
			const { text } = await box.wf("undo");
			const files = ["work.txt", "mine.txt", "gone.txt"].map((path) => box.read(path));
			assert.deepEqual(files, ["the work\n", "my own\n", THEIR_FILES["gone.txt"]]);
			assert.equal(box.has("src/scrap.txt"), false);
			assert.match((await box.wf("undo")).text, /changed nothing yet/);
			await follow(box, text, { path: "../work.txt scrap.txt", cwd: join(box.project, "src") });
			for (const [path, content] of Object.entries(SCRAP)) assert.equal(box.read(path), content);
		});
	}

	it("cancel keeps all work and says where it is", async (t) => {
		const box = await shop(t);
		const before = makeChanges(box);
		const { branch } = await box.implementing(["Do it", "Do more"], "--quick", "--dirty", "stash");
		await todo(box);
		box.write("more.txt", "half done\n");
		const { text, active } = await box.wf("cancel");
		assert.ok(text.includes(`1 commit on ${branch}, not pushed`), text);
		assert.deepEqual([active, commits(box, "main.."), box.read("more.txt")], [false, [WORK], "half done\n"]);
		rmSync(join(box.project, "more.txt"));
		await follow(box, text);
		assert.deepEqual(theirChanges(box), before);
	});

	it("git gc is no dead end", async (t) => {
		const box = await shop(t, { settings: { git: { commitPerTodo: false } } });
		const prune = () => box.git("gc", "--prune=now");
		makeChanges(box);
		await start(box, "--dirty", "keep");
		box.write("early.txt", "early\n");
		prune();
		assert.match((await plan(box, ["Do it", "Do more"])).text, /read-only: early.txt\./);
		await pass(box);
		prune();
		assert.equal((await finish(box)).code, 0);
		await pass(box, { "more.txt": "more\n" });
		box.write("more.txt", "slipped in\n");
		prune();
		assert.equal((await finish(box)).stage, "implement");
		assert.match((await box.wf("undo")).error, /pruned.*nothing was undone/);
		assertDone(await todo(box, {}));
		assert.match(box.model.requests.at(-1).text, /\+slipped in[\s\S]*\+the work/);
		assert.deepEqual(commits(box, "main.."), [["Improve the shop", "early.txt", "more.txt", "work.txt"]]);
	});
});
