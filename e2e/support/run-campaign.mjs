/** Usage: run-campaign.mjs kill|full-disk RUNS SEED. Prints a table of the faults that struck. */

import { campaign } from "./campaign.mjs";
import { noSmallDisk, onSmallDisk } from "./faults.mjs";

const [fault, ...numbers] = process.argv.slice(2);
const [runs, seed] = numbers.map(Number);
if (!(Number.isInteger(runs) && runs > 0 && Number.isInteger(seed) && seed >= 0)) {
	console.error("error: give a number of runs and a seed, as in `scripts/faults 500 1`");
	process.exit(2);
}
if (fault === "full-disk") {
	const reason = noSmallDisk();
	if (reason) console.log(`Skipped: ${reason}.`);
	const inside = [process.execPath, process.argv[1], "fill", ...numbers];
	process.exit(reason ? 0 : (onSmallDisk(inside, "inherit").status ?? 1));
}
const { struck, locks, failures } = await campaign(fault, runs, seed, console.error);
const total = Object.values(struck).reduce((sum, count) => sum + count, 0);
console.log(`| Command | ${fault === "kill" ? "Kills that landed" : "Out of space"} |\n|---|--:|`);
for (const [name, count] of Object.entries(struck).sort()) console.log(`| ${name} | ${count} |`);
console.log(`\n${runs} runs from seed ${seed}: ${total} faults, ${locks} stale git locks removed.`);
console.log(`${failures.length} went wrong.`);
process.exitCode = failures.length || !total ? 1 : 0;
