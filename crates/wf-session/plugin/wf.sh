#!/bin/sh
# Passes one of the host's events to wf. A host lets a call run when its hook crashes or is slow, so
# while a workflow is active, this turns whatever is not an answer into a refusal.

host=@HOST@
wf=@WF@
wf=${WF_BIN:-$wf}
event=$1

# The agent's shell may have moved to another repository, but the session's project stays.
if [ "$host" = claude ] && [ -d "${CLAUDE_PROJECT_DIR-}" ]; then cd "$CLAUDE_PROJECT_DIR" || exit 2; fi
[ "$event" = mcp ] && exec "$wf" mcp
export WF_PI_PIDS="${WF_PI_PIDS:+$WF_PI_PIDS,}$PPID"

workflow_is_active() {
	folder=$(pwd -P)
	while [ -n "$folder" ]; do
		[ -e "$folder/.pi/wf/active" ] && return
		if [ -e "$folder/.git" ]; then
			git_dir=.git
			[ -f "$folder/.git" ] && git_dir=$(sed 's/^gitdir: *//' "$folder/.git")
			(cd "$folder" && [ -e "$git_dir/wf/active" ])
			return
		fi
		folder=${folder%/*}
	done
	return 1
}

fail() {
	cause="wf ($wf) $1. To fix this, install wf again and run \`wf setup $host\`."
	if [ -n "$is_command" ]; then
		printf '%s\n' "$cause" >&2
		exit 2
	fi
	workflow_is_active || exit 0
	if [ "$event" = PreToolUse ]; then
		printf '%s\n' "A workflow is active and this call could not be checked, so it is blocked. Stop, and tell the person: $cause" >&2
		exit 2
	fi
	printf '%s\n' "$cause" >&2
	exit 1
}

is_command=
scratch=$(mktemp -d) || fail "has no temp folder"
trap 'rm -rf "$scratch"' EXIT
cat >"$scratch/event"
limit=${WF_HOOK_TIMEOUT:-60}
# The host's own limit for a hook is 600 seconds, and this one has to come first.
[ "$limit" -lt 540 ] 2>/dev/null || limit=540
if [ "$event" = UserPromptSubmit ] && grep -Eq '"prompt": ?"[[ ]*[/$]wf:workflow' "$scratch/event"; then
	# A command may run checks and reviews, or watch a pull request.
	is_command=1 limit=28000
fi

"$wf" host "$host" <"$scratch/event" >"$scratch/answer" 2>"$scratch/error" &
work=$!
(
	trap 'kill "$timer"; exit' TERM
	sleep "$limit" &
	timer=$!
	wait "$timer" && echo "no answer in $limit seconds" >"$scratch/error" && kill -KILL "$work"
) </dev/null >/dev/null 2>&1 &
watchdog=$!
trap 'kill "$work" "$watchdog"; exit 2' HUP INT TERM
wait "$work" 2>/dev/null
status=$?
kill "$watchdog" 2>/dev/null

IFS= read -r answer <"$scratch/answer"
case $status$answer in
'0{'*'}') printf '%s\n' "$answer" ;;
*) fail "failed with status $status: $(tail -c 400 "$scratch/error")" ;;
esac
