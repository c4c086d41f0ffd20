# Stands in for a reviewer's Pi. It keeps each prompt that it passes, and objects to a flawed token.
cat >"$T/prompts/$$"
pause reviewing
[ ! -e "$T/outage" ] || exit 1
reply="$(sed -n '/^## Open findings/,$s/^- \(F[0-9]*\) .*/\1: FIXED\\n/p' "$T/prompts/$$" | tr -d '\n')VERDICT: PASS"
[ ! -e "$T/reply" ] || reply=$(cat "$T/reply")
if sed -n '/^## The diff$/,/^## /p' "$T/prompts/$$" | grep -q '^+.*flawed'; then
  reply='CRITICAL: it is flawed.\nVERDICT: FAIL'
  echo $$ >>"$T/objected.log"
else
  echo $$ >>"$T/passed.log"
fi
printf '{"type":"message_end","message":{"role":"assistant","content":[{"type":"text","text":"%s"}],"provider":"acme","model":"large","usage":{"input":99999,"output":1},"stopReason":"stop"}}\n{"type":"agent_settled"}\n' "$reply"
