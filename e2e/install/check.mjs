/** `scripts/check-install`. */

import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import test, { after } from "node:test";
import { CHECKOUT, GENERATIONS, PI, Sandbox } from "../support/sandbox.mjs";
import * as story from "../support/story.mjs";
import { Host } from "./host.mjs";

const { version } = JSON.parse(readFileSync(join(CHECKOUT, "pi-extension/package.json"), "utf8"));
const DIST = join(CHECKOUT, "dist");
const archiveOf = (platform) => join(DIST, `pi-wf-${platform}-${version}.tgz`);
const ownArchive = archiveOf(`${process.platform}-${process.arch}`);
assert.ok(existsSync(ownArchive), `${ownArchive} is missing; run scripts/package`);

const host = await new Host(mkdtempSync(join(tmpdir(), "wf-host-"))).listen();
host.servePackages(DIST, version);
after(() => {
	host.close();
	rmSync(host.folder, { recursive: true });
});

function findProgram(name, path = process.env.PATH) {
	const candidates = path.split(delimiter).map((folder) => join(folder, name));
	return candidates.find((file) => existsSync(file));
}

/** A machine with Node, git and Pi, but with no wf and no Rust. */
async function newMachine(t, generation) {
	const box = await Sandbox.create(t, { generation, reviewers: null, files: story.FILES });
	box.extension = [];
	delete box.env.WF_BIN;
	const prefix = join(box.env.HOME, "npm");
	const bin = join(prefix, "bin");
	mkdirSync(bin, { recursive: true });
	const [node, pi] = PI[generation];
	const programs = { node, pi, npm: findProgram("npm"), git: findProgram("git") };
	for (const [name, file] of Object.entries(programs)) symlinkSync(file, join(bin, name));
	box.env.PATH = [bin, "/usr/bin", "/bin"].join(delimiter);
	for (const name of ["wf", "cargo", "rustc"]) assert.equal(findProgram(name, box.env.PATH), undefined);
	box.env.npm_config_prefix = prefix;
	box.env.npm_config_registry = host.url;
	box.env.npm_config_audit = "false";
	return box;
}

async function succeed(box, ...command) {
	const { code, stdout, stderr } = await box.run(command);
	assert.equal(code, 0, `${command.join(" ")}\n${stdout}${stderr}`);
	return stdout;
}

async function runCycle(box) {
	box.model.agent = story.agent();
	box.model.reviewer = story.reviewer;
	await succeed(box, "pi", "-p", `/workflow ${story.TASK}`);
	assert.equal(box.git("rev-list", "--count", "main..HEAD"), String(story.TITLES.length));
	assert.equal(box.git("rev-parse", "@{upstream}"), box.git("rev-parse", "HEAD"));
}

async function checkFromTerminal(box) {
	await succeed(box, "wf", "audit", "main..HEAD");
	const { checks } = JSON.parse((await box.run(["wf", "doctor", "--json"])).stdout);
	const { detail } = checks.find((check) => check.name === "extension");
	assert.ok(detail.startsWith(`${version}, at ${box.env.HOME}/`), detail);
}

for (const generation of GENERATIONS) {
	test(`${generation} Pi: from the package`, async (t) => {
		const box = await newMachine(t, generation);
		await succeed(box, "pi", "install", "npm:pi-wf");
		await runCycle(box);
		await succeed(box, "npm", "install", "--global", "pi-wf");
		await checkFromTerminal(box);
	});
}

test("from a git URL, with the program on PATH, on a machine that is like a Mac", async (t) => {
	const box = await newMachine(t, "new");
	// A Mac's temp folder lies behind a link, and it has no mounts.
	mkdirSync(join(box.dir, "private-tmp"));
	symlinkSync("private-tmp", join(box.dir, "tmp"));
	box.env.TMPDIR = `${box.dir}/tmp/`;
	if (process.platform === "linux") box.env.WF_SANDBOX = "none";
	await succeed(box, "npm", "install", "--global", "pi-wf");
	await succeed(box, "pi", "install", host.serveRepository(CHECKOUT));
	await runCycle(box);
	await checkFromTerminal(box);
});

/** Where Debian's libc6-arm64-cross puts the C library. */
const ARM_ROOT = "/usr/aarch64-linux-gnu";
const qemu = findProgram("qemu-aarch64");

function whyNoEmulation() {
	if (!existsSync(archiveOf("linux-arm64"))) return "needs `scripts/package linux-arm64`";
	if (!qemu || !existsSync(ARM_ROOT)) return "needs Debian's qemu-user and libc6-arm64-cross";
	return false;
}

test("linux-arm64 under QEMU", { skip: whyNoEmulation() }, async (t) => {
	const box = await newMachine(t, "new");
	const folder = join(box.dir, "arm");
	const asOnArm = ["--os=linux", "--cpu=arm64", "--libc=glibc"];
	await succeed(box, "npm", "install", "--prefix", folder, ...asOnArm, "pi-wf");
	const wf = [qemu, "-L", ARM_ROOT, join(folder, "node_modules/pi-wf-linux-arm64/bin/wf")];
	assert.match(await succeed(box, ...wf, "guard", "--stage", "plan", "--", "cat README.md"), /^allow/);
	const refused = await box.run([...wf, "guard", "--stage", "plan", "--", "rm README.md"]);
	assert.match(refused.stdout, /^block/);
	assert.match(await succeed(box, ...wf, "repomap"), /listOrders/);
});
