/** What `wf` answers. `crates/wf-cli/src/hook/protocol.rs` describes each field. */

export type HookEvent =
	| "session"
	| "view"
	| "input"
	| "prompt"
	| "brief"
	| "touched"
	| "blocked"
	| "stopped"
	| "transition"
	| "memory"
	| "conventions"
	| "decide"
	| "workflow"
	| "pause"
	| "cancel"
	| "undo"
	| "settings";

export interface Reply {
	failed: boolean;
	text: string;
	shown: string;
	warnings: string[];
	system: string | null;
	reset: string | null;
	rules: string[];
	kickoff: string | null;
	dialog: Dialog | null;
	menu: MenuGroup[] | null;
	view: View;
}

export interface View {
	active: boolean;
	done: boolean;
	key: string | null;
	widget: string[];
	model: StageModel;
	dialog: Dialog | null;
	exitCode: number;
}

export interface StageModel {
	model: string | null;
	thinking: string | null;
}

export interface Dialog {
	id: string;
	question: string;
	unattended: string;
	details: string | null;
	plan: string | null;
	options: { choice: string; label: string; noteTitle: string | null; prefill: string | null }[];
}

export interface MenuGroup {
	title: string;
	label: string;
	items: MenuItem[];
}

export interface MenuItem {
	key: string;
	label: string;
	about: string;
	accepts: string;
	value: unknown;
	editor: "toggle" | "model" | "models" | "choice" | "lines" | "text";
	options: string[];
	/** The label of the option that unsets it, if it has one. */
	unset: string | null;
}

export interface Decision {
	decision: "allow" | "ask" | "block";
	effect: "read" | "write" | "opaque";
	reason: string;
	command: string | null;
}
