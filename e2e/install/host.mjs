/** An npm registry and a git host on loopback, so that installing needs nothing to be published. */

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";

/** What a registry answers when asked for the package in `archive`. */
function describe(archive, url) {
	const manifest = JSON.parse(execFileSync("tar", ["-xzOf", archive, "package/package.json"]));
	const integrity = `sha512-${createHash("sha512").update(readFileSync(archive)).digest("base64")}`;
	return {
		name: manifest.name,
		"dist-tags": { latest: manifest.version },
		versions: { [manifest.version]: { ...manifest, dist: { tarball: url, integrity } } },
	};
}

export class Host {
	#packages = new Map();
	#archives = new Map();
	#server = createServer((request, response) => this.#answer(request, response));

	/** `folder` is an empty one for the host's own files. */
	constructor(folder) {
		this.folder = folder;
	}

	async listen() {
		await once(this.#server.listen(0, "127.0.0.1"), "listening");
		this.url = `http://127.0.0.1:${this.#server.address().port}`;
		return this;
	}

	close() {
		this.#server.close();
		this.#server.closeAllConnections();
	}

	/** Serves the archives of `version` in `dist`. */
	servePackages(dist, version) {
		for (const name of readdirSync(dist).filter((name) => name.endsWith(`-${version}.tgz`))) {
			const description = describe(join(dist, name), `${this.url}/${name}`);
			this.#packages.set(`/${description.name}`, JSON.stringify(description));
			this.#archives.set(`/${name}`, join(dist, name));
		}
	}

	/** Serves the HEAD of `checkout` as plain files, which git can clone, and returns its URL. */
	serveRepository(checkout) {
		const bare = join(this.folder, "someone", "wf.git");
		mkdirSync(bare, { recursive: true });
		const git = (...args) => execFileSync("git", args, { cwd: bare, stdio: "pipe" });
		git("init", "--bare", "--initial-branch", "main");
		git("fetch", checkout, "HEAD:refs/heads/main");
		git("update-server-info");
		return `${this.url}/someone/wf.git`;
	}

	async #answer(request, response) {
		const path = new URL(request.url, this.url).pathname;
		const file = this.#archives.get(path) ?? join(this.folder, path);
		const body = this.#packages.get(path) ?? (await readFile(file).catch(() => undefined));
		response.writeHead(body === undefined ? 404 : 200).end(body);
	}
}
