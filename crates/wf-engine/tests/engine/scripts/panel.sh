# Stands in for each reviewer's Pi in the promise's sequences. It objects to every flawed token
# that a diff adds, and to a flawed plan. Only the self-critic notices a subtle one.
#
# $T/manner says how it answers, and `silent ROLE` there silences that role alone. Each answer adds
# a line to $T/reviews.log: the role, the verdict, the plan, then `+PATH:TOKEN` and `-PATH:TOKEN`
# for the diff, `>NEW:OLD` for a rename and `!TOKEN` for each objection.
while [ $# -gt 0 ] && [ "$1" != --system-prompt ]; do shift; done
role=${2##*/}
pause reviewing
read -r manner only <"$T/manner"
[ "${only:-${role%.md}}" = "${role%.md}" ] || manner=call
exec awk -v role="${role%.md}" -v manner="$manner" -v book="$T/reviews.log" '
function says(reason, part) {
  printf "{\"type\":\"message_end\",\"message\":{\"role\":\"assistant\",\"provider\":\"acme\",\"model\":\"large\","
  printf "\"usage\":{\"input\":99999,\"output\":1},\"stopReason\":\"%s\",\"content\":[%s]}}\n", reason, part
}
function object(place, token) {
  problem = token " has " token "a " token "b " token "c."
  findings = findings (findings ? "," : "") "{\"severity\":\"critical\",\"place\":\"" place "\",\"problem\":\"" problem "\"}"
  words = words "CRITICAL: `" place "` " problem "\\n"
  objections = objections " !" token
}
/^#/ { is_in_findings = /^## Open findings/ }
is_in_findings && /^- F[0-9]+ / { open = open (open ? "," : "") "\"" $2 "\"" }
/^Follow plan/ { plan = $2 }
# A later round is shown the latest changes too, under another heading.
/^#/ { is_in_diff = $0 == "## The diff" }
/^diff --git / { path = substr($4, 3) }
is_in_diff && /^rename from / { diff = diff " >" path ":" $3 }
is_in_diff && /^[-+]/ && match($0, /tok[0-9]+[a-z]*/) {
  count++; signs[count] = substr($0, 1, 1); paths[count] = path; tokens[count] = substr($0, RSTART, RLENGTH)
}
END {
  if (role == "plan" && plan ~ /flawed/) object("TODO #1", plan)
  for (n = 1; n <= count; n++) {
    diff = diff " " signs[n] paths[n] ":" tokens[n]
    is_noticed = tokens[n] ~ /flawed/ || (tokens[n] ~ /subtle/ && role == "self-critique")
    if (signs[n] == "+" && is_noticed) object(paths[n] ":1", tokens[n])
  }
  verdict = objections ? "fail" : "pass"
  is_usable = manner == "call" || manner == "lenient" || manner == "text"
  print role, (is_usable ? verdict : "none"), plan diff objections >>book
  close(book)

  if (manner == "silent") exit 1
  if (manner == "text" || manner == "cut") {
    gsub(/"/, "", open)
    for (n = split(open, ids, ","); n > 0; n--) words = ids[n] ": FIXED\\n" words
    text = manner == "cut" ? "VERDICT: PASS" : words "VERDICT: " toupper(verdict)
    says(manner == "cut" ? "length" : "stop", "{\"type\":\"text\",\"text\":\"" text "\"}")
    exit
  }
  for (n = split(open, ids, ","); n > 0; n--)
    rulings = rulings (rulings ? "," : "") "{\"id\":" ids[n] ",\"ruling\":\"fixed\",\"reason\":\"See the findings.\"}"
  # A lenient reviewer lists what is wrong, and passes the work all the same.
  review = "{\"verdict\":\"" (manner == "call" ? verdict : "pass") "\",\"findings\":[" (manner == "refused" ? "" : findings) "],\"rulings\":[" rulings "]}"
  says("toolUse", "{\"type\":\"toolCall\",\"id\":\"1\",\"name\":\"submit_review\",\"arguments\":" review "}")
  printf "{\"type\":\"tool_execution_end\",\"toolCallId\":\"1\",\"toolName\":\"submit_review\","
  print (manner == "refused" ? "\"isError\":true}" : "\"result\":{\"details\":{\"review\":" review "}}}")
}'
