/** The cycle that the demo shows and the main tests assert on: three TODOs in a small shop. */

import { bash, fail, move, passSettling, todos, tool, write } from "./model.mjs";

export const TASK = "Add CSV export of orders";
export const TITLES = ["Write the CSV encoder", "Export the orders", "Document the export"];

export const FILES = {
	"package.json": `${JSON.stringify({ name: "shop", type: "module", scripts: { test: "node --test" } })}\n`,
	"src/orders.js": `export function listOrders() {\n\treturn [{ id: 1, note: 'Say "hi", twice' }];\n}\n`,
};

const test = (imports, assertion) =>
	`import assert from "node:assert";\nimport test from "node:test";\n${imports}\n\ntest("csv", () => ${assertion});\n`;

const encoder = (field) => `export function toCsv(rows) {
	const field = (value) => ${field};
	return rows.map((row) => row.map(field).join(",")).join("\\r\\n");
}
`;

const SKETCH = "Write an encoder, use it for the orders, and document it.";
export const PLAN = `Encode by hand, as RFC 4180 says; a library is not worth it for one function.

## TODO #1: ${TITLES[0]}
Add \`src/csv.js\`. Quote every field and double its quotes. Done when \`test/csv.test.js\` passes.

## TODO #2: ${TITLES[1]}
Add \`src/export.js\`, using \`listOrders\` from \`src/orders.js\`. Done when \`test/export.test.js\` passes.

## TODO #3: ${TITLES[2]}
Describe \`exportOrders\` in \`README.md\`. Done when the README has an example.`;

export const agent = () => [
	{ text: "Let me look first.", ...bash("cat src/orders.js") },
	{ text: "I will just write it now.", ...write("src/csv.js", "// too early\n") },
	todos(...TITLES),
	move("approvePlan", SKETCH),
	move("approvePlan", PLAN),

	write("src/csv.js", encoder(`'"' + value + '"'`)),
	write(
		"test/csv.test.js",
		test(`import { toCsv } from "../src/csv.js";`, `assert.equal(toCsv([[1]]), '"1"')`),
	),
	move("implDone", "The encoder and a test."),
	write("src/csv.js", encoder(`'"' + String(value).replaceAll('"', '""') + '"'`)),
	move("implDone", "Quotes are now doubled."),
	tool("project_memory", { action: "add", category: "gotchas", value: "A quote in a CSV field is doubled" }),
	move("compoundDone", "Review caught unescaped quotes. RFC 4180 doubles them.", "Add a CSV encoder"),

	write(
		"src/export.js",
		`import { toCsv } from "./csv.js";\nimport { listOrders } from "./orders.js";\n\nexport const exportOrders = () => toCsv(listOrders().map(Object.values));\n`,
	),
	write(
		"test/export.test.js",
		test(`import { exportOrders } from "../src/export.js";`, `assert.match(exportOrders(), /""hi""/)`),
	),
	move("implDone", "The export and a test."),
	move("compoundDone", "Object.values keeps the order of the columns.", "Export orders as CSV"),

	write("README.md", "# Shop\n\n`exportOrders()` returns every order as CSV.\n"),
	move("implDone", "The README has an example."),
	move("compoundDone", "The README is the only place with usage notes.", "Document the CSV export"),
];

export function reviewer({ text }) {
	if (text.includes(SKETCH)) return fail("The plan names no files, and no way to tell that a step is done.");
	if (text.includes(`+\tconst field = (value) => '"' + value`)) {
		return fail('`src/csv.js:2` does not escape quotes, so the note `Say "hi"` breaks its row.');
	}
	return passSettling(text);
}
