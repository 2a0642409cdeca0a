# shellcheck shell=sh disable=SC2086,SC2154
# A steady leak until the kernel kills: bare, and then with the tracker from the start.
# shellcheck source=bench/kernel/claims.sh
. /io/claims.sh
echo always >/sys/kernel/mm/transparent_hugepage/enabled
[ "$user" != root ] || as_user=

at_limit() {
    if [ -f "$cgroups/$1/memory.failcnt" ]; then
        read -r count <"$cgroups/$1/memory.failcnt"
    else
        while read -r event count && [ "$event" != max ]; do :; done <"$cgroups/$1/memory.events"
    fi
    [ "$count" != 0 ]
}

ended() {
    state=Z
    [ ! -d /proc/$pid ] || read -r _ _ state _ </proc/$pid/stat
    [ "$state" = Z ]
} 2>/dev/null

# Usage: leak_until_killed NAME PATIENCE JAVA_OPTION... Sets $hang to the time from reaching the limit until the kill, or
# to the patience if that ends first. Both are in hundredths of a second.
leak_until_killed() {
    name=$1 group=$1 patience=$2
    shift 2
    make_cgroup $name 200M
    if [ "$limited" = parent ]; then
        group=$name/app
        make_cgroup $group
    fi
    cold_caches
    [ "$caches" = cold ] || warm_caches
    kills=$(oom_kills)
    start_subject $group $as_user java -XX:+UseG1GC -Xmx64m "$@"
    step every 6 deflaters 1 kept
    until at_limit $name || ended; do sleep 0.1; done
    clock
    reached=$now hang=0
    until ended || [ $hang -ge $patience ]; do
        sleep 0.1
        clock
        hang=$((now - reached))
    done
    [ "$(oom_kills)" -gt "$kills" ] && killed=yes || killed=no
    stop_subject 2>/dev/null
}

# A bare JVM can hang for a minute, and twice that would let any tracker pass.
leak_until_killed bare 1000
bare=$hang
claim "the bare JVM reached the limit; killed after ${bare}0 ms: $killed" at_limit bare
leak_until_killed tracked $((2 * bare + 300)) -agentpath:$tracker=state=/data/app.state
claim "with the tracker it is killed within twice that and 3 s: ${hang}0 ms" [ $killed = yes ]

ask $as_user tidemark report /data/app.state
claim "report names $leak, and the limit" answers "^(LEAK|SUSPECT).*zlib deflate streams from .*$leak" 'limit (of )?200'
