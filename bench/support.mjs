/** What the benchmarks share. Each prints Markdown, and compares only figures from its own run. */

import assert from "node:assert/strict";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export function table(title, head, rows) {
	const line = (cells) => `| ${cells.join(" | ")} |`;
	console.log([`\n### ${title}\n`, line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n"));
}

/** Median milliseconds of each command, timed by hyperfine in rounds that take turns. */
export async function time(box, commands, { rounds = 10, runs = 30 } = {}) {
	const samples = commands.map(() => []);
	const report = `${box.dir}/hyperfine.json`;
	for (let round = 0; round < rounds; round++) {
		const flags = ["--shell=none", "--warmup=2", `--runs=${runs}`, `--export-json=${report}`];
		const { code, stderr } = await box.run(["hyperfine", ...flags, ...commands]);
		assert.equal(code, 0, stderr);
		for (const [at, { times }] of JSON.parse(box.read(report)).results.entries()) samples[at].push(...times);
	}
	return samples.map((seconds) => 1000 * median(seconds));
}
