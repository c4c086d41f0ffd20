import { bash } from "./model.mjs";
import { Sandbox, until } from "./sandbox.mjs";

/** Replaces the session while the agent's command runs, and waits for that command to be ended. */
export async function replaceSessionInRun(t, generation) {
	const box = await Sandbox.create(t, { generation });
	await box.implementing(undefined, "--quick");
	box.model.agent = [bash("echo $$ > pid; exec sleep 600")];
	const pi = box.rpc();
	await pi.call("prompt", { message: "Go on" });
	const pid = await until(() => box.has("pid") && box.read("pid").trim());
	await pi.call("new_session");
	await until(async () => (await box.run(["ps", "-p", pid])).code);
}
