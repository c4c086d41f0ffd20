# Stands in for a reviewer's Pi. It keeps its prompt beside itself, and answers with the file
# `reply.MODEL`, else with `reply`, else with a pass. An empty reply is an outage.
here=$(dirname "$0")
model=coder
while [ $# -gt 0 ]; do
  [ "$1" != --model ] || model=${2#*/}
  shift
done
cat >"$here/prompts/$$"
reply=$(cat "$here/reply.$model" || cat "$here/reply" || echo 'VERDICT: PASS') 2>/dev/null
[ -n "$reply" ] || exit 1
printf '{"type":"message_end","message":{"role":"assistant","content":[{"type":"text","text":"%s"}],"provider":"scripted","model":"%s","usage":{"input":9999,"output":1,"cost":{"total":0.01}},"stopReason":"stop"}}\n{"type":"agent_settled"}\n' "$reply" "$model"
