// Made from crates/wf-session/src/session/protocol.rs. Do not edit.

export type HookEvent = "session" | "view" | "input" | "interjection" | "prompt" | "brief" | "spending" | "touched" | "blocked" | "stopped" | "failed" | "transition" | "memory" | "conventions" | "decide" | "workflow" | "pr" | "rebase" | "said" | "finding" | "keep" | "include" | "trust" | "leave" | "pause" | "cancel" | "undo" | "settings";

export type Request = { session: string,
/**
 * Pi's process id.
 */
pid: number,
/**
 * The model that Pi is running, as `provider/id`.
 */
model?: string,
/**
 * Whether Pi has a UI.
 */
present: boolean,
/**
 * Whether the agent's latest run began under a workflow.
 */
guarded: boolean,
/**
 * The extension's.
 */
version?: string,
/**
 * The key of the view that the agent's context knows. Absent unless the agent is running.
 */
briefed?: string,
/**
 * The `usage` of each of Pi's requests to a model since the last request.
 */
usage: unknown[],
/**
 * The key that Pi was given with `--api-key`.
 */
apiKey?: { provider: string, secret: string },
/**
 * Whether Pi's `--tools` has taken wf's own tool away.
 */
lacksTool: boolean,
/**
 * Whether the extension tells when each of the agent's calls begins and ends.
 */
reportsCalls: boolean,
/**
 * Whether the person has given the project Pi's own trust.
 */
trusted: boolean,
/**
 * Piped input or files that came with a command.
 */
attached: string,
/**
 * What was said or typed.
 */
text: string,
/**
 * The event's own parameters, such as a tool's.
 */
input: unknown, };

export type Reply = {
/**
 * The request was refused or failed; `text` says why.
 */
failed: boolean,
/**
 * For the agent.
 */
text: string,
/**
 * For the person.
 */
shown: string, warnings: Array<string>,
/**
 * Standing instructions, which the agent is given whenever they change.
 */
system: string | null,
/**
 * Replaces all that the agent has seen so far.
 */
reset: string | null,
/**
 * Rules that `text` or `reset` tell the agent, or that it should be told.
 */
rules: Array<string>,
/**
 * A message to start the agent with.
 */
kickoff: string | null,
/**
 * How long to wait before that.
 */
waitMs: number | null,
/**
 * A question that is not a hold.
 */
dialog: Dialog | null,
/**
 * Stands for all that the agent has seen so far, once another workflow has begun.
 */
recap: string | null,
/**
 * The folder that Pi has to go on in.
 */
moveTo: string | null,
/**
 * A long text for the person to page through.
 */
document: string | null, menu: Array<MenuGroup> | null, view: View, };

/**
 * How things stand, after any event.
 */
export type View = { active: boolean,
/**
 * It is more than a conversation after the last one, and has work left to do.
 */
underWay: boolean,
/**
 * This session's workflow is done, so its next message opens another.
 */
done: boolean,
/**
 * It is done and pushed, and a failed check of its pull request may start another.
 */
followsChecks: boolean,
/**
 * The workflow's.
 */
id: string | null,
/**
 * Changes whenever the agent needs more than a header to carry on.
 */
key: string | null, widget: Array<string>, model: StageModel,
/**
 * The hold's question.
 */
dialog: Dialog | null,
/**
 * If set, the run has outlived its workflow, and this is the refusal for any call but a read.
 */
refusal: string | null,
/**
 * What `pi -p` should say if it ended now.
 */
parting: string | null,
/**
 * What `pi -p` should exit with if it ended now.
 */
exitCode: number, };

/**
 * What the agent runs on. A part that is not set is the person's own.
 */
export type StageModel = { model: string | null, thinking: string | null, };

export type Dialog = {
/**
 * An answer counts only while this is the question.
 */
id: string,
/**
 * Short enough for a small terminal.
 */
question: string,
/**
 * The whole question, with how to answer from a terminal.
 */
unattended: string,
/**
 * The whole question, if it had to be shortened.
 */
details: string | null,
/**
 * The plan that the question is about.
 */
plan: string | null, options: Array<DialogOption>, };

export type DialogOption = { choice: string, label: string,
/**
 * If set, the person is asked for a note under this title.
 */
noteTitle: string | null,
/**
 * If set, the note is several lines that start out as this.
 */
prefill: string | null, };

export type MenuGroup = { label: string, title: string, items: Array<MenuItem>, };

export type MenuItem = { key: string, label: string, about: string, accepts: string, value: unknown, editor: Editor, options: Array<string>,
/**
 * The label of the option that unsets it, if it has one.
 */
unset: string | null, };

/**
 * How a setting is changed.
 */
export type Editor = "toggle" | "model" | "models" | "choice" | "lines" | "text";
