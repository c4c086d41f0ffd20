/** Ways to run one wf command under a fault. Each returns what was printed, and whether it struck. */

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { WF } from "./sandbox.mjs";

function signal(pid, name) {
	try {
		process.kill(pid, name);
	} catch (error) {
		if (error.code !== "ESRCH") throw error;
	}
}

function childrenOf(parent) {
	// pgrep exits with 1 when it finds none.
	const { stdout } = spawnSync("pgrep", ["-P", String(parent)], { encoding: "utf8" });
	return stdout.split("\n").filter(Boolean).map(Number);
}

/** Stops a process and its descendants, so that none can tidy up when its parent dies. */
function freeze(pid) {
	signal(pid, "SIGSTOP");
	return [pid, ...childrenOf(pid).flatMap(freeze)];
}

/** `kill -9` at a random moment within `usualMs`: of wf alone, or of all its descendants too. */
export async function kill(box, args, random, usualMs) {
	const [delay, whole] = [random() * usualMs, random() < 0.5];
	const child = box.spawn([WF, "--json", ...args], { stdio: ["ignore", "pipe", "ignore"] });
	const timer = setTimeout(() => {
		for (const pid of whole ? freeze(child.pid) : [child.pid]) signal(pid, "SIGKILL");
	}, delay);
	child.on("exit", () => clearTimeout(timer));
	const [stdout, code] = await Promise.all([readText(child.stdout), child.ended]);
	return code === "SIGKILL" ? { struck: true } : { answer: { ...JSON.parse(stdout), code } };
}

const SMALL_DISK_BYTES = 16 << 20;

/** Leaves a random few blocks free while wf runs. The sandbox must be on a small disk of its own. */
export async function fill(box, args, random) {
	const { bsize, blocks, bavail } = statfsSync(box.dir);
	if (bsize * blocks > SMALL_DISK_BYTES) throw new Error(`${box.dir} is not on a small disk`);
	const filler = join(box.dir, "filler");
	writeFileSync(filler, Buffer.alloc(Math.max(0, bavail - Math.floor(random() * 20)) * bsize));
	const answer = await box.wf(...args);
	rmSync(filler);
	return { answer, struck: /space|write/i.test(JSON.stringify(answer)) };
}

/** Runs `command` with its temporary folder on a small disk that only it can see. */
export function onSmallDisk(command, stdio = "pipe") {
	const folder = mkdtempSync(join(tmpdir(), "wf-disk-"));
	const script = 'mount -t tmpfs -o size=4m tmpfs "$0" && TMPDIR="$0" exec "$@"';
	const ended = spawnSync("unshare", ["-rm", "sh", "-c", script, folder, ...command], {
		stdio,
		encoding: "utf8",
	});
	rmSync(folder, { recursive: true });
	return ended;
}

/** Why there can be no small disk here, or false. */
export const noSmallDisk = () =>
	onSmallDisk(["true"]).status !== 0 && "a full disk needs a tmpfs in a user namespace (`unshare -rm`)";
