# Stops at the point $1, if the test has asked for that, until the test has done what it wanted.
if [ -e "$T/armed.$1" ] && mv "$T/armed.$1" "$T/paused" 2>/dev/null; then
  while [ -e "$T/paused" ]; do sleep 0.005; done
fi
