# A small project, and the words that cases.sh is written in. The caller sets $WF, and defines
# `wf`, which runs it.

# Makes the project in the new folder $1, and goes there.
open_shop() {
  export T=$1 HOME=$1/home TMPDIR=$1/tmp WF_PI=$1/reviewer TZ=UTC LANG=C.UTF-8 GIT_CONFIG_NOSYSTEM=1
  unset WF_AGENT PI_CODING_AGENT_DIR XDG_CACHE_HOME XDG_CONFIG_HOME
  mkdir "$T" "$T/home" "$T/tmp" "$T/shop" && cd "$T/shop" || exit
  put "$HOME/.gitconfig" '[user]\nname=Dev\nemail=dev@example.invalid\n[init]\ndefaultBranch=main\ntemplateDir='
  program "$T/point" '[ -e "$T/kill-at-$1" ] || exit 0; rm "$T/kill-at-$1"; kill -9 "$(cat "$T/pid")"; exit 1'
  cat >"$WF_PI" <<'END'
#!/bin/sh
case " $* " in *" --mode "*) ;; *) exit 1 ;; esac
cat >"$T/prompt"
"$T/point" review || exit
model=acme/large
while [ $# -gt 0 ]; do [ "$1" != --model ] || model=$2; shift; done
reply=$T/reply-${model#*/}
[ -e "$reply" ] || reply=$T/reply
IFS= read -r reply <"$reply"
says() {
  printf '{"type":"message_end","message":{"role":"assistant","provider":"acme","model":"%s",' "${model#*/}"
  printf '"usage":{"input":9000,"output":50,"cost":{"total":0.02}},"stopReason":"%s","content":[%s]}}\n' "$1" "$2"
}
case $reply in
  {*)
    says toolUse '{"type":"toolCall","id":"1","name":"submit_review"}'
    printf '{"type":"tool_execution_end","toolName":"submit_review","result":{"details":{"review":%s}}}\n' "$reply" ;;
  *) says stop "{\"type\":\"text\",\"text\":\"$reply\"}" ;;
esac
echo '{"type":"agent_end"}'
END
  chmod +x "$WF_PI"
  reply 'VERDICT: PASS'
  put cart.txt 'one\ntwo\nthree\nfour\nfive\nsix\nseven\neight'
  put check.sh '"$T/point" checks && ! grep -s BROKEN *.txt'
  put .pi/workflow-settings.json '{"maxRetries": 2, "preflight": {"commands": ["sh check.sh"]}}'
  git init -q && git init -q --bare ../remote.git && git remote add origin ../remote.git
  save && git push -qu origin main
}

put() { [[ $1 != */* ]] || mkdir -p "${1%/*}"; printf '%b\n' "$2" >"$1"; }
program() { put "$1" "#!/bin/sh\n$2"; chmod +x "$1"; }
git_hook() { program ".git/hooks/$1" "$2"; }
save() { git add -A && git commit -qm "${1:-Start}"; }
setting() { wf settings set "$@"; save Settings; git push -q; }

# What reviewers answer: the content of a JSON string, or the arguments of submit_review.
# With $2, only that model does.
reply() { printf '%s\n' "$1" >"$T/reply${2:+-$2}"; }

# from_pi EVENT [TEXT] [INPUT] [MORE_KEYS]: one of Pi's events, with a person present.
from_pi() { wf hook "$1" <<<"{\"session\":\"s\",\"present\":true,\"text\":\"${2:-}\",\"input\":${3:-null}${4:+,$4}}"; }

start() { wf start 'Add CSV export' "$@"; }
todos() { wf transition setTodos --content "${1:-[\"Write the encoder\", \"Add the route\"]}"; }
plan() { wf transition approvePlan --content "${1:-Write csv.txt.}"; }
plan_in_pi() { from_pi transition '' '{"action":"approvePlan","content":"Write csv.txt."}'; }
quick() { start --quick "$@"; plan; }
hand_in() { wf transition implDone "$@"; }
work() { put csv.txt "${1:-rows}"; hand_in; }
commit() { wf transition compoundDone --content "${1:-Nothing notable.}"; }

# killed_at POINT COMMAND...: wf dies when a script calls `point POINT`. Descriptor 9 makes `cat`
# wait for the processes that it leaves.
killed_at() (
  touch "$T/kill-at-$1"
  program "$T/mortal" "echo \$\$ >'$T/pid'; exec '$WF' \"\$@\""
  WF=$T/mortal "${@:2}" 9>&1 | cat
  [ ! -e "$T/kill-at-$1" ] || touch "$T/missed"
)

# killed_in EFFECT COMMAND...: wf dies at its first use of git while that effect is stored as pending.
killed_in() {
  program "$T/bin/git" "! grep -qsE '\"pending\":.{0,40}\"$1\"' '$PWD/.git/wf/state' '$PWD/.pi/wf/state' ||
    '$T/point' git && exec '$(type -P git)' \"\$@\""
  PATH=$T/bin:$PATH killed_at git "${@:2}"
}

# The case has missed its aim unless the status or the log has this pattern.
shows() { [[ $("${READER:-$WF}" status 2>&1) =~ $1 || $("${READER:-$WF}" log 2>&1) =~ $1 ]] || touch "$T/missed"; }
