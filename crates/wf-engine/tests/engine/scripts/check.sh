# The project's tests. They record every token that they can see, and fail on a broken one.
pause before-reading
seen=$(grep -roE --exclude-dir=.git 'tok[0-9]+[a-z]*' .)
pause after-reading
[ ! -e "$T/writes-reports" ] || echo $$ >timings.dat
case $seen in *broken*) status=1 ;; *) status=0 ;; esac
printf '%s %s\n%s\nend\n' "$1" $status "$seen" >>"$T/checks.log"
exit $status
