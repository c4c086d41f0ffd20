// Node loads this into each process of a check, through NODE_OPTIONS. It has Jest, Vitest and Mocha
// write their results into this folder, and is also the reporter for `node --test`.
const fs = require("node:fs");
const path = require("node:path");

const report = path.join(__dirname, `${Date.now()}-${process.pid}.json`);

// Writes `tests` in the form that Jest and Vitest share.
function write(tests) {
	const testResults = tests.map(({ file, titles, status, error }) => ({
		name: file ?? "",
		assertionResults: [
			{
				ancestorTitles: titles.slice(0, -1),
				title: titles.at(-1),
				status,
				failureMessages: error ? [String(error.stack ?? error)] : [],
			},
		],
	}));
	fs.writeFileSync(report, JSON.stringify({ testResults }));
}

// Whatever a test starts is no part of the results.
function stopHere() {
	process.env.NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(process.env.WF_NODE_OPTIONS, "").trim();
	if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
}

function addArguments(...added) {
	if (process.argv.some((word) => /^--output-?file(=|$)|^--outputFile\.json/i.test(word))) return;
	const end = process.argv.indexOf("--");
	process.argv.splice(end < 0 ? process.argv.length : end, 0, ...added);
}

function listenToMocha(program) {
	const { Runner } = require(path.resolve(program, "../.."));
	const { emit } = Runner.prototype;
	const statuses = { pass: "passed", fail: "failed", pending: "pending" };
	const tests = [];
	Runner.prototype.emit = function (event, test, error, ...rest) {
		if (statuses[event])
			tests.push({ file: test.file, titles: test.titlePath(), status: statuses[event], error });
		if (event === "end") write(tests);
		return emit.call(this, event, test, error, ...rest);
	};
	// The launcher may start Mocha in another process, so this waits until tests are about to run.
	const { run } = Runner.prototype;
	Runner.prototype.run = function (...given) {
		stopHere();
		return run.apply(this, given);
	};
}

const started = process.argv[1] && fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : "";
if (process.env.NODE_TEST_CONTEXT) {
	stopHere();
} else if (/\/jest(-cli)?\/bin\/jest\.js$/.test(started)) {
	stopHere();
	addArguments("--json", `--outputFile=${report}`);
} else if (/\/vitest\/vitest\.mjs$/.test(started)) {
	stopHere();
	const usual = process.argv.some((word) => word.startsWith("--reporter")) ? [] : ["--reporter=default"];
	addArguments(...usual, "--reporter=json", `--outputFile.json=${report}`);
} else if (/\/mocha\/bin\/_?mocha(\.js)?$/.test(started)) {
	listenToMocha(started);
}

module.exports = async function* reporter(events) {
	const tests = [];
	const titles = [];
	for await (const { type, data } of events) {
		if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
		if (type !== "test:pass" && type !== "test:fail") continue;
		const { error, type: kind } = data.details;
		const isSkipped = data.skip !== undefined || data.todo !== undefined;
		// A file is reported as a test if it has none, or fails outside of them.
		const isFile = data.nesting === 0 && path.resolve(data.name) === data.file;
		if (error?.failureType === "subtestsFailed" || ((isFile || kind === "suite") && !error && !isSkipped))
			continue;
		tests.push({
			file: data.file,
			titles: isFile ? [""] : [...titles.slice(0, data.nesting), data.name],
			status: isSkipped ? "pending" : error ? "failed" : "passed",
			error: error?.cause ?? error,
		});
	}
	write(tests);
	yield "";
};
