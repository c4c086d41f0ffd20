/** Which prebuilt `wf` belongs to this machine. It is JavaScript because `bin/wf.js` runs without Pi. */

import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

/** Each has a package of its own, of which npm installs the one that fits. */
export const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64"];

const platform = `${process.platform}-${process.arch}`;

/** The program in this platform's package, if that is installed. */
export function prebuiltProgram() {
	const require = createRequire(realpathSync(fileURLToPath(import.meta.url)));
	try {
		return require.resolve(`pi-wf-${platform}/bin/wf`);
	} catch {
		return undefined;
	}
}

/** What to tell someone for whom there is no prebuilt program. */
export function whyNotPrebuilt() {
	if (process.platform === "win32") {
		return "wf does not run on Windows itself. Use WSL (https://learn.microsoft.com/windows/wsl/install), and install Node, Pi and wf inside it.";
	}
	if (!PLATFORMS.includes(platform)) {
		return `There is no prebuilt wf for ${platform}. Build it with scripts/install in wf's checkout.`;
	}
	const withoutGlibc =
		process.platform === "linux"
			? " Without glibc, as on Alpine, build it with scripts/install in wf's checkout."
			: "";
	return `The package pi-wf-${platform} is missing. Install pi-wf with npm's optional dependencies.${withoutGlibc}`;
}
