# Each function `case_NAME` leaves a workflow in a state that is worth keeping. shop.sh has its words.

FLAW='🔴 CRITICAL: `csv.txt:1` does not escape quotes.\n\nVERDICT: FAIL'

# Stages, and what a workflow gathers on its way.

case_planning() { start; todos; }
case_implementing() {
  wf memory add rules '*.txt|End with a newline'; put docs/checks/money.md 'Money is in cents.'; save
  put .git/info/exclude AGENTS.md; put AGENTS.md 'Be brief.'
  case_planning; plan; from_pi input 'Use semicolons.' null '"usage":[{"input":700,"output":30,"cost":{"total":0.5}}]'
}
case_compound() { case_planning; plan; work; shows 'Next, the agent has the work committed'; }
case_second_todo() { case_compound; commit 'A quote is doubled.'; shows 'Committed TODO #1'; }
case_done() { case_second_todo; work route; commit; shows 'Done after'; }
case_done_with_summary() { quick; work; wf transition compoundDone --title 'Export' --summary 'Orders are exported.' --limits 'No dates.'; }
case_cancelled() { quick; put csv.txt rows; wf cancel; }
case_paused() { quick; wf pause; }
case_paused_at_question() { case_ask_secret; wf pause; }
case_history() { quick; work; commit; git switch -q main; start; wf cancel; git switch -q main; wf start 'Add a footer'; }
case_follow_up() { from_pi workflow '--quick Add CSV export'; plan; work; commit; from_pi input 'Now add a header.'; }
case_follow_up_planned() { case_follow_up; from_pi input 'In bold.'; plan_in_pi; }
case_undone() { quick; reply "$FLAW"; work; wf undo; shows 'Back at the start'; }
case_replanning() { case_second_todo; wf transition replan; }
case_one_commit_for_all() { setting git.commitPerTodo false; case_compound; commit; }
case_checks_failed() { quick; work BROKEN; shows 'failed'; }
case_checks_chosen() { quick; wf checks set 'sh check.sh' 'last: test -e csv.txt'; wf settings set maxRetries 3; }
case_check_followed() {
  put api/Makefile 'test:\n\ttrue'; setting preflight.commands '[]'; quick; mv api server; hand_in; shows 'follows its folder'
}
case_excused() { case_ask_old_failure; wf decide excuse; }
case_check_required() { case_ask_old_failure; wf decide require; }
case_waived() { case_ask_rounds; wf decide waive; }
case_waived_and_done() { case_ask_review_unavailable; wf decide waive; commit; }
case_stashed() { case_ask_dirty; wf decide stash; plan; }
case_kept() { case_ask_dirty; wf decide keep; plan; work; }
case_kept_in_part() { case_ask_kept_separable; wf decide keep; }
case_excluded() { case_ask_secret; wf decide exclude; }
case_included() { case_ask_secret; wf decide include; }
case_move_accepted() { case_ask_head_amended; wf decide accept; }
case_hooks_accepted() { case_ask_hooks_change; wf decide accept; }
case_result_revised() { case_ask_result; wf decide revise --note 'Add a header.'; }
case_todo_dropped() { case_ask_plan_drops_todo; wf decide approve; }
case_notes_local() { git_hook pre-commit '! git diff --cached --name-only | grep docs/'; case_second_todo; shows 'in this clone'; }
case_no_repository() { case_ask_no_repository; wf decide keep; plan; work; }
case_git_off() { setting git.enabled false; quick; work; commit; }
case_detached() { git switch -q --detach; quick; }
case_worktree() { start --quick --worktree; cd "$T"/.pi-worktrees/*/* && plan && work; shows 'has the work committed'; }
case_worktree_left() { case_worktree; commit; wf leave; cd "$T/shop" || return; }
case_plan_file() { put plan.md '# Export\n\n## TODO #1: Encode\nRows.\n\n## TODO #2: Route\nA path.'; wf start --plan plan.md --branch export; }

main_moves_on() {
  start --quick; todos '["Write the encoder", "Merge main"]'; plan
  git switch -q main; put csv.txt theirs; save Theirs; git push -q; git switch -q -; work
}
case_merging() { main_moves_on; commit; shows 'with 1 conflict'; }
case_merged() { case_merging; work both; commit; }

a_tested_change() {
  put cart.js 'exports.total = 1'; setting preflight.commands 'node --test'; quick; put cart.js 'exports.total = 2'
  put cart.test.js "require('node:test')('total', () => require('assert').ok(require('./cart.js').total > $1))"; hand_in
}
case_proved() { a_tested_change 1; shows 'fail without it'; }
case_not_proved() { a_tested_change 0; hand_in --content 'No behaviour changes.'; shows 'pass without it'; }

# Findings.

case_findings_in_text() {
  setting stages.verify.models acme/large,acme/small; case_planning
  reply '🟡 WARNING: TODO #2 names no path.\n\nVERDICT: PASS'; plan
  reply '🔴 CRITICAL: `csv.txt:1` does not escape quotes.\n🟡 WARNING: `cart.txt:2` rounds too early.\n🟡 WARNING: The header is missing.\n🔵 INFO: A shorter name would do.\n\nVERDICT: FAIL'
  reply '🟡 WARNING: `csv.txt:1` does not escape any quotes.\n\nVERDICT: FAIL' small
  work; rm "$T/reply-small"
  reply 'F2: FIXED\nF3: WITHDRAWN\nF4: OPEN, it is still missing.\n\nVERDICT: FAIL'
  put csv.txt quoted; hand_in --content 'F4: The task asks for none.'; wf decide continue
}
case_findings_of_every_fate() {
  found() { echo "{\"severity\":\"$1\",\"place\":\"$2\",\"problem\":\"$3\",\"ran\":${4:-false}}"; }
  ruled() { echo "{\"id\":\"$1\",\"ruling\":\"$2\",\"reason\":\"$3\"}"; }
  setting maxRetries 5; quick
  reply "{\"verdict\":\"fail\",\"forPerson\":[\"Excel wants a byte order mark.\"],\"findings\":[$(
    found critical csv.txt:1 'Quotes are not escaped.' true),$(found warning cart.txt:2 'It rounds too early.'),$(
    found warning check.sh:1 'Hidden files are skipped.'),$(found warning cart.txt:5-7 'The header is missing.'),$(
    found warning cart.txt 'Dates have no zone.'),$(found info '' 'A shorter name would do.'),$(found info cart.txt:8 'A tab is stray.')]}"
  work
  reply "{\"verdict\":\"fail\",\"findings\":[],\"rulings\":[$(ruled F1 fixed 'They are doubled.'),$(ruled F2 withdrawn 'I misread it.'),$(
    ruled F3 acceptable 'There are none.'),$(ruled F4 open 'It still is.'),$(ruled F5 open 'They still have none.')]}"
  put csv.txt quoted; hand_in --content 'F4: The task asks for none.'
  wf finding waive F5; wf finding require F6; shows 'Accepted as it is'
}
case_required_finding_fixed() {
  quick; reply '🔵 INFO: `csv.txt:1` could be shorter.\n\nVERDICT: PASS'; work; wf finding require F1
  reply 'F1: FIXED\n\nVERDICT: PASS'; work short
}

# Questions at the start.

case_ask_dirty() { echo mine >>cart.txt; put drafts/idea.md mine; start --quick; shows 'uncommitted changes in'; }
case_ask_dirty_again() { case_ask_dirty; git_hook pre-commit 'echo Not today.; exit 1'; wf decide commit; shows 'did not work'; }
case_ask_dirty_without_commits() { case_ask_no_repository; wf decide init; shows 'uncommitted changes in'; }
case_ask_no_repository() { rm -rf .git; start --quick; shows 'not in a git repository'; }
case_ask_git_broken() { echo '[' >>.git/config; start --quick; shows 'Git fails here'; }
case_ask_git_busy() { git rev-parse HEAD >.git/MERGE_HEAD; start --quick; shows 'in the middle of'; }
case_ask_branch() { quick; work; commit; wf start --quick 'Add a footer'; shows 'made from main'; }
case_ask_branch_without_base() { git switch -q --detach; quick; work; commit; wf start --quick 'Add a footer'; shows 'workflow made\. Where'; }

# Questions about the plan.

case_ask_plan() { case_planning; reply '🟡 WARNING: TODO #2 names no path.\n\nVERDICT: PASS'; plan_in_pi; shows 'Implement it'; }
case_ask_plan_quick() { start --quick; plan_in_pi; shows 'Implement it'; }
case_ask_plan_with_commands() {
  start --quick; from_pi transition '' '{"action":"approvePlan","content":"Write csv.txt.\n\n```checks\ndrop: sh check.sh\nlast: test -e csv.txt\n```"}'
  shows 'added by the plan'
}
case_ask_plan_waived() { start; reply ''; plan_in_pi; wf decide waive; shows 'Implement it'; }
case_ask_plan_drops_todo() { case_replanning; todos '["Add a page"]'; plan_in_pi; shows 'drops'; }
case_ask_plan_unavailable() { start; reply ''; plan; shows 'wf decide waive'; }
case_ask_plan_rounds() { start; reply "$FLAW"; plan; plan 'Write it well.'; shows 'plan has failed'; }
case_ask_replans() { quick; for _ in 1 2; do wf transition replan; plan; done; wf transition replan; shows 'planning 3 times'; }
case_ask_todo_edits() { start --quick; for _ in {0..25}; do todos '["Encode"]'; done; shows 'rewritten the TODOs'; }

# Questions about the checks and the review.

case_ask_review_unavailable() { quick; reply ''; work; shows 'wf decide waive'; }
case_ask_one_reviewer_unavailable() { setting stages.verify.models acme/large,acme/small; start; plan; reply '' small; work; shows 'wf decide waive'; }
case_ask_rounds() { quick; reply "$FLAW"; work; work more; shows 'TODO has failed'; }
case_ask_checks_failing() { case_checks_failed; work 'BROKEN still'; shows 'wf decide waive'; }
case_ask_conflict_markers() { case_merging; hand_in; hand_in; shows 'checks have failed'; }
case_ask_no_change() { quick; hand_in; hand_in --content 'It was there already.'; shows 'The agent says'; }
case_ask_no_change_or_reason() { quick; hand_in; hand_in; shows 'gives no reason'; }
case_ask_cost() { setting maxCost 0.01; start; plan; work; shows 'maxCost is'; }
case_ask_cost_after_failure() { setting maxCost 0.01; quick; reply "$FLAW"; work; shows 'maxCost is'; }
case_ask_total_cost() { setting maxTotalCost 1; quick; from_pi spending '' null '"usage":[{"input":5,"cost":{"total":2}}]'; shows 'maxTotalCost is'; }
case_ask_tokens() { setting maxTokens 100; start; plan; work; shows 'maxTokens is'; }
# A command that names docker is run in a copy, so its write to the project looks like somebody else's.
case_ask_unsteady() { setting preflight.commands 'true || docker; echo more >>"$T/shop/cart.txt"'; quick; work; hand_in; shows 'keep changing'; }
case_ask_reworks() { quick; for _ in 1 2 3; do work; wf transition rework; done; shows 'after a pass 3 times'; }
case_ask_old_failure() { put old.txt BROKEN; save; start; plan; work; shows 'wf decide require'; }
case_ask_folder_removed() { put api/Makefile 'test:\n\ttrue'; setting preflight.commands '[]'; quick; rm -r api; hand_in; shows 'removes the folder'; }
case_ask_checks_not_run() {
  setting preflight.commands 'true || docker; true || poetry'; echo mine >>cart.txt; quick --dirty keep; work; shows 'were not run'
}

# Questions about files.

case_ask_secret() { quick; put .env 'MODE=test'; work; shows 'wf decide exclude'; }
case_ask_secret_in_notes() { start; plan; work; commit "The key is AKIA$(echo QWERTY234567ZXCV)."; shows 'wf decide exclude'; }
case_ask_kept_separable() { echo mine >>cart.txt; quick --dirty keep; put cart.txt "zero\n$(cat cart.txt)"; hand_in; shows "take the agent's changes"; }
case_ask_kept_overlap() { echo mine >>cart.txt; quick --dirty keep; echo more >>cart.txt; hand_in; shows 'wf decide exclude'; }
case_ask_kept_folder() { put drafts/idea.md mine; quick --dirty keep; put drafts/new.md new; work; shows 'wf decide exclude'; }

# Questions about HEAD.

case_ask_head_has_commit() { quick; put mine.md mine; save Mine; work; shows 'wf decide accept'; }
case_ask_head_on_other_branch() { quick; work; git switch -qc other; commit; shows 'wf decide accept'; }
case_ask_head_amended() { case_second_todo; git commit -q --amend -m Reworded; work route; shows 'wf decide accept'; }
case_ask_head_reset() { case_second_todo; git reset -q --hard main; work route; shows 'wf decide accept'; }
case_ask_head_at_undo() { quick; put mine.md mine; save Mine; put csv.txt rows; wf undo; shows 'wf decide accept'; }
case_ask_head_at_push() { case_ask_push_failed; put mine.md mine; save Mine; wf decide retry; shows 'wf decide accept'; }

# Questions about the commit and the push.

case_ask_commit_refused() { quick; work; git_hook pre-commit 'echo Not today.; exit 1'; commit; commit; shows 'refused the commit again'; }
case_ask_commit_unsigned() { quick; work; git config commit.gpgSign true; git config gpg.program false; commit; shows 'could not sign'; }
case_ask_hooks_change() {
  start --quick; todos; plan; git_hook pre-commit 'echo stamp >>csv.txt; git add csv.txt'; work; commit; hand_in; commit; shows 'in every commit'
}
case_ask_hooks_altered() { git_hook pre-commit true; quick; rm .git/hooks/pre-commit; work; commit; shows 'switched off'; }
case_ask_merge_failed() { start --quick; todos '["Merge trunk"]'; plan; shows 'could not be started'; }
case_ask_result() { quick; work; from_pi transition '' '{"action":"compoundDone","summary":"Orders are exported."}'; shows 'Push .* to origin'; }
case_ask_push_failed() { quick; work; mv ../remote.git ../away.git; commit; mv ../away.git ../remote.git; shows 'wf decide skip'; }
case_ask_push_elsewhere() { quick; work; git remote set-url origin ../away.git; commit; shows 'away.git'; }
case_ask_push_secret() { put .env PASSWORD=hunter2; save Oops; quick; work; commit; shows 'wf decide include'; }
case_ask_push_hook() { quick; work; git_hook pre-push 'echo The lint fails.; exit 1'; commit; shows 'wf decide skip'; }
case_ask_push_rejected() { quick; work; program ../remote.git/hooks/pre-receive 'exit 1'; commit; shows 'wf decide skip'; }

# Damage.

case_ask_state_edited() { quick; echo ' ' >>.git/wf/state; shows 'wf decide restore'; }
case_ask_state_missing() { quick; rm .git/wf/state; shows 'wf decide restore'; }
case_ask_state_lost() { case_ask_state_edited; rm .git/wf.good; shows 'no good copy'; }

# An effect whose process has died.

case_killed_at_plan_review() { start; killed_at review plan; }
case_killed_at_baseline() { start; plan_in_pi; wf settings set preflight.commands 'sh ./check.sh'; killed_at checks wf decide approve; }
case_killed_at_checks() { quick; killed_at checks work; }
case_killed_at_review() { quick; killed_at review work; }
case_killed_at_commit() { quick; work; git_hook pre-commit '"$T/point" commit'; killed_at commit commit; }
case_killed_after_commit() { quick; work; git_hook post-commit '"$T/point" commit'; killed_at commit commit; }
case_killed_at_merge() { start --quick; todos '["Merge origin/main"]'; git config remote.origin.uploadpack '"$T/point" fetch && git-upload-pack'; killed_at fetch plan; }
case_killed_at_push() { quick; work; git_hook pre-push '"$T/point" push'; killed_at push commit; }
case_killed_in_inspect() { killed_in inspect start; }
case_killed_in_init() { case_ask_no_repository; killed_in init wf decide init; }
case_killed_in_prepare() { case_ask_dirty; killed_in prepare wf decide stash; }
case_killed_in_observe() { quick; killed_in observe wf transition replan; }
case_killed_in_save_plan() { start; killed_in savePlan plan; }
case_killed_in_save_solution() { start; plan; work; killed_in saveSolution commit 'A quote is doubled.'; }
case_killed_in_recover_solution() { case_killed_in_save_solution; killed_in recoverSolution commit; }
case_killed_in_recover_commit() { case_killed_after_commit; killed_in recoverCommit commit; }
case_killed_in_undo() { quick; put csv.txt rows; killed_in undo wf undo; }
