
# The `git` of a commit's hooks. It uses the commit's index in this repository, and in no other.

# In a linked work tree, git also tells hooks where the repository is.
forget() {
  unset GIT_INDEX_FILE
  if [ "${GIT_DIR-}" -ef "$wf_git_dir" ]; then unset GIT_DIR; fi
}

# Prints the git directory that these arguments are for. It prints nothing if they make a new one.
target() {
  count=$# has_value=
  for word; do
    case $has_value$word in
      1*) has_value= ;;
      -C | -c | --git-dir | --work-tree) has_value=1 ;;
      --git-dir=* | --work-tree=* | --bare) ;;
      -*) continue ;;
      init | clone | worktree) return ;;
      *) break ;;
    esac
    set -- "$@" "$word"
  done
  shift "$count"
  "$wf_git" "$@" rev-parse --absolute-git-dir </dev/null 2>/dev/null
}

# An index that the hook has chosen itself is left alone.
if [ "${GIT_INDEX_FILE:-$wf_given}" = "$wf_given" ] && wf_found=$(forget && target "$@"); then
  if [ "$wf_found" -ef "$wf_git_dir" ]; then export GIT_INDEX_FILE="$wf_index"; else forget; fi
fi
exec "$wf_git" "$@"
