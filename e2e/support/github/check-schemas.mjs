/**
 * Checks the mock's log against GitHub's schemas, for `scripts/check-github`.
 *
 * Each request has to be one that GitHub takes, and each answer of the mock one that it could give.
 * Each field that wf's types read has to be in such an answer, and each of wf's GraphQL operations
 * and each of the mock's routes in the log.
 */

import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { operationOf } from "./graphql.mjs";
import { ROUTES } from "./rest.mjs";

const [folder, log, sources] = process.argv.slice(2);
const read = (...path) => readFileSync(join(...path), "utf8");
const published = (path) => JSON.parse(read(folder, "node_modules/@octokit", path));
const graphql = createRequire(resolve(folder, "package.json"))("graphql");
const graph = graphql.buildClientSchema(published("graphql-schema/schema.json"));
const openApi = published("openapi/generated/api.github.com.deref.json");

const faults = new Set();
const checked = new Set();
const fieldsSeen = new Set();

/** What keeps `value` from fitting `schema`. The mock may leave out fields, but a request may not. */
function misfits(value, schema, at, isRequest) {
	if (value === null) return schema.nullable ? [] : [`${at} may not be null`];
	const choices = schema.oneOf ?? schema.anyOf;
	if (choices && !schema.properties) {
		const results = choices.map((choice) => misfits(value, choice, at, isRequest));
		return results.sort((first, second) => first.length - second.length)[0];
	}
	const type = Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
	if (type !== schema.type) return [`${at} is ${type}, not ${schema.type}`];
	if (schema.enum?.includes(value) === false) return [`${at} cannot be ${value}`];
	if (type === "array") return value.flatMap((item) => misfits(item, schema.items, `${at}[]`, isRequest));
	if (type !== "object") return [];
	const missing = isRequest ? (schema.required ?? []).filter((name) => !(name in value)) : [];
	const wrong = Object.entries(value).flatMap(([name, field]) => {
		const known = schema.properties?.[name];
		if (!known || known.deprecated) return [`${at}.${name} is unknown or deprecated`];
		return misfits(field, known, `${at}.${name}`, isRequest);
	});
	return [...missing.map((name) => `${at}.${name} is missing`), ...wrong];
}

/** A branch, a file and a range may hold slashes. The most literal path wins. */
const operations = Object.entries(openApi.paths)
	.sort(([first], [second]) => first.split("{").length - second.split("{").length)
	.map(([path, methods]) => {
		const open = path.replace(/(?<=git\/ref|contents)\/\{\w+\}$/, "(/.+)?");
		return { path, methods, pattern: new RegExp(`^${open.replace(/\{[^}]+\}/g, "[^/]+")}$`) };
	});

function checkRest({ method, body, status, answer }, { pathname, searchParams }) {
	const found = operations.find((it) => it.pattern.test(pathname) && it.methods[method.toLowerCase()]);
	if (!found) return [`${method} ${pathname}`, ["there is no such operation"]];
	const { parameters = [], requestBody, responses, deprecated } = found.methods[method.toLowerCase()];
	const problems = deprecated ? ["it is deprecated"] : [];
	for (const [name, text] of searchParams) {
		const { schema } = parameters.find((it) => it.in === "query" && it.name === name) ?? {};
		if (!schema) problems.push(`there is no parameter ${name}`);
		else problems.push(...misfits(schema.type === "integer" ? Number(text) : text, schema, name));
	}
	const json = (part) => part.content["application/json"].schema;
	if (method !== "GET") problems.push(...misfits(body, json(requestBody), "request", true));
	if (status < 300 && !responses[status]) problems.push(`it never answers ${status}`);
	else if (status < 300 && answer) problems.push(...misfits(answer, json(responses[status]), "answer"));
	return [`${method} ${found.path}`, problems];
}

/** The operation is run on the real schema, with the mock's answer as its data. */
function checkGraphQl({ body: { query, variables }, answer }) {
	const document = graphql.parse(query);
	const errors = graphql.validate(graph, document, [
		...graphql.specifiedRules,
		graphql.NoDeprecatedCustomRule,
	]);
	if (errors.length === 0 && answer.data && !answer.errors) {
		const typeResolver = (node) => node.__typename ?? "PullRequestReviewThread";
		const run = { schema: graph, document, variableValues: variables, rootValue: answer.data, typeResolver };
		const result = graphql.executeSync(run);
		errors.push(...(result.errors ?? []));
		noteFields(result.data);
	}
	return [operationOf(query), errors.map(({ message }) => message)];
}

const plain = (name) => name.replaceAll("_", "").toLowerCase();

function noteFields(value) {
	for (const [name, field] of Object.entries(typeof value === "object" ? (value ?? {}) : {})) {
		fieldsSeen.add(plain(name));
		noteFields(field);
	}
}

const exchanges = read(log).trim().split("\n").map(JSON.parse);
const unused = new Set(ROUTES);
for (const exchange of exchanges) {
	const address = new URL(exchange.url.replace(/^\/api(\/v3)?/, ""), "http://github.localhost");
	// A log's address is GitHub's own choice.
	if (address.pathname.startsWith("/blobs/")) continue;
	const isGraphQl = address.pathname === "/graphql";
	const [name, problems] = isGraphQl ? checkGraphQl(exchange) : checkRest(exchange, address);
	if (!isGraphQl && exchange.status < 300) noteFields(exchange.answer);
	checked.add(name);
	for (const problem of problems) faults.add(`${name}: ${problem}`);
	const below = address.pathname.replace(/^\/repos\/[^/]+\/[^/]+/, "");
	unused.delete(ROUTES.find(([method, pattern]) => method === exchange.method && pattern.test(below)));
}
for (const [method, pattern] of unused) faults.add(`${method} ${pattern}: no test sends it`);

let fields = 0;
for (const file of readdirSync(sources)) {
	const source = read(sources, file);
	for (const [, name] of source.matchAll(/^(?:query|mutation) (\w+)/gm)) {
		if (!checked.has(name)) faults.add(`${name}: no test sends it`);
	}
	// A type that is also written is wf's own, and one that is read `from` another has no fields on the wire.
	const types = /Deserialize(?:, PartialEq, Eq)?\)\]\n(?:#\[serde\((?!from).*\n)?.*struct .*\{\n([^}]*)/g;
	for (const [, lines] of source.matchAll(types)) {
		for (const [, attribute = "", field] of lines.matchAll(/^(?: +#\[serde(.*)\n)? +(?:pub )?(\w+):/gm)) {
			if (attribute.includes("flatten")) continue;
			const name = /rename = "(\w+)"/.exec(attribute)?.[1] ?? field;
			if (!fieldsSeen.has(plain(name))) faults.add(`${file} reads ${name}, which no checked answer has`);
			fields++;
		}
	}
}

console.log([...checked].sort().join("\n"));
console.log(
	`\n${exchanges.length} requests, ${checked.size} operations, ${fields} fields, ${faults.size} faults`,
);
for (const fault of faults) console.log(fault);
process.exitCode = faults.size > 0 ? 1 : 0;
