/**
 * What requests cost with a prompt cache: a byte that repeats the start of an earlier request to the
 * same model counts 0.1, and any other 1.25.
 *   node bench/cost.mjs FOLDER...
 * A folder holds N.request.json, and N.reply.json if it was answered. Their times give the order.
 */

import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { layOut, repeatedBytes, toolsOf } from "../e2e/support/prompt.mjs";
import { table } from "./support.mjs";

const REPEATED = 0.1;
const NEW = 1.25;

/**
 * Each request is `{body, arrived, answered}`, with the times at which it came and its response began.
 * Providers can reuse a request only once its response has begun, and so does `cost`. `lenient` reuses
 * any that came earlier. Whatever has no `submit_review` counts as the agent's.
 */
export function count(requests) {
	const nothing = () => ({ requests: 0, bytes: 0, cost: 0, lenient: 0 });
	const sums = { agent: nothing(), reviewers: nothing(), total: nothing() };
	const earlier = [];
	for (const { body, arrived, answered } of requests.toSorted((a, b) => a.arrived - b.arrived)) {
		const prompt = layOut(body);
		const price = (others) => {
			const prompts = others.filter(({ model }) => model === body.model).map((other) => other.prompt);
			const repeated = repeatedBytes(prompt, prompts);
			return REPEATED * repeated + NEW * (prompt.length - repeated);
		};
		const [cost, lenient] = [earlier.filter((other) => other.answered <= arrived), earlier].map(price);
		const isReviewer = toolsOf(body).some(({ name }) => name?.endsWith("submit_review"));
		for (const sum of [isReviewer ? sums.reviewers : sums.agent, sums.total]) {
			sum.requests += 1;
			sum.bytes += prompt.length;
			sum.cost += cost;
			sum.lenient += lenient;
		}
		earlier.push({ model: body.model, prompt, answered });
	}
	return sums;
}

export function requestsIn(folder) {
	const time = (name) => statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs;
	return readdirSync(folder)
		.filter((name) => name.endsWith(".request.json"))
		.map((name) => ({
			body: JSON.parse(readFileSync(join(folder, name), "utf8")),
			arrived: time(name),
			answered: time(name.replace(".request.", ".reply.")),
		}));
}

if (process.argv[1] && realpathSync(process.argv[1]) === import.meta.filename) {
	for (const folder of process.argv.slice(2)) {
		const rows = Object.entries(count(requestsIn(folder))).map(([who, sum]) => [
			who,
			...Object.values(sum).map(Math.round),
		]);
		table(folder, ["", "Requests", "Bytes", "Cost", "Cost, if unanswered requests were cached"], rows);
	}
}
