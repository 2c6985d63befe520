# Pauses every process that the solution left, and lists them for goldgate's guard, which lets them go on.
# It spares this shell and its parents, and the session of process 1, on which the container's life depends.
fields_of() { read -r stat 2>/dev/null < "/proc/$1/stat" && read -r state parent _ session _ <<< "${stat##*) }"; }
spared=" " pid=$$
while [ "$pid" != 0 ] && fields_of "$pid"; do spared+="$pid " pid=$parent; done
fields_of 1 && first_session=$session
paused="" found=yes
while [ "$found" ]; do
    found=""
    for pid in /proc/[0-9]*; do
        pid=${pid#/proc/}
        [[ $spared != *" $pid "* ]] && fields_of "$pid" || continue
        [[ $session != "$first_session" && $state != [TZ] ]] && kill -STOP "$pid" 2>/dev/null || continue
        spared+="$pid " paused+="$pid " found=yes
    done
done
echo "$paused" > /tmp/goldgate-paused
