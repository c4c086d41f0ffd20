# The project's tests. They fail on a broken token. Each run adds a line to $T/checks.log: the
# name $1, the status, and `./PATH:TOKEN` for every token that it could see.
pause before-reading
seen=$(grep -roE --exclude-dir=.git 'tok[0-9]+[a-z]*' .)
pause after-reading
[ ! -e "$T/writes-reports" ] || echo $$ >timings.dat
case $seen in *broken*) status=1 ;; *) status=0 ;; esac
echo "$1" $status $seen >>"$T/checks.log"
exit $status
