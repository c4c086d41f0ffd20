/**
 * Lays out one npm package in FOLDER.
 *
 *   assemble.mjs FOLDER                             pi-wf: the extension and the `wf` command
 *   assemble.mjs FOLDER PLATFORM PROGRAM [--link]   pi-wf-PLATFORM: PROGRAM, or a link to it
 */

import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { PLATFORMS } from "../pi-extension/src/platform.js";

const [folder, platform, program, link] = process.argv.slice(2);
const { scripts, devDependencies, ...extension } = JSON.parse(
	readFileSync("pi-extension/package.json", "utf8"),
);

function layOutExtension() {
	for (const part of extension.files) {
		cpSync(join("pi-extension", part), join(folder, part), { recursive: true });
	}
	cpSync("README.md", join(folder, "README.md"));
	// These are not in the source manifest, where `npm ci` would look for them in the registry.
	const platformPackages = PLATFORMS.map((name) => [`${extension.name}-${name}`, extension.version]);
	// It names no `os`, so that on Windows it installs and says to use WSL.
	return {
		...extension,
		bin: { wf: "bin/wf.js" },
		engines: { node: ">=20.6" },
		optionalDependencies: Object.fromEntries(platformPackages),
	};
}

function layOutProgram() {
	mkdirSync(join(folder, "bin"));
	const place = link ? symlinkSync : cpSync;
	place(resolve(program), join(folder, "bin", "wf"));
	const [os, cpu] = platform.split("-");
	return {
		name: `${extension.name}-${platform}`,
		version: extension.version,
		description: `The wf program for ${platform}. Install ${extension.name}, which picks this package.`,
		license: extension.license,
		os: [os],
		cpu: [cpu],
		libc: os === "linux" ? ["glibc"] : undefined,
		// Yarn would otherwise leave the program inside an archive.
		preferUnplugged: true,
	};
}

for (const part of extension.files) rmSync(join(folder, part), { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
cpSync("LICENSE", join(folder, "LICENSE"));
const manifest = platform ? layOutProgram() : layOutExtension();
writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, "\t")}\n`);
