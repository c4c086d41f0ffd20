# Replays the events of a reviewer that passes, so that faults land in wf and git, not in Pi's start-up.
cat >/dev/null
printf '%s\n' '{"type":"turn_start"}' \
  '{"type":"message_end","message":{"role":"assistant","content":[{"type":"text","text":"VERDICT: PASS"}],"provider":"scripted","model":"coder","usage":{"input":1,"output":1},"stopReason":"stop"}}' \
  '{"type":"agent_settled"}'
