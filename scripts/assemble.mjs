/** Lays the extension out in a folder, with a copy of the wf program or a link to it. */

import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const [folder, program, link] = process.argv.slice(2);
const bin = join("bin", `${process.platform}-${process.arch}`);

for (const part of ["src", "wf", "bin"]) rmSync(join(folder, part), { recursive: true, force: true });
mkdirSync(join(folder, bin), { recursive: true });
for (const part of ["src", "wf"]) cpSync(join("pi-extension", part), join(folder, part), { recursive: true });
for (const file of ["README.md", "LICENSE"]) cpSync(file, join(folder, file));
(link ? symlinkSync : cpSync)(resolve(program), join(folder, bin, "wf"));

const { scripts, devDependencies, ...manifest } = JSON.parse(
	readFileSync("pi-extension/package.json", "utf8"),
);
const platform = { bin: { wf: join(bin, "wf") }, os: [process.platform], cpu: [process.arch] };
writeFileSync(join(folder, "package.json"), `${JSON.stringify({ ...manifest, ...platform }, null, "\t")}\n`);
