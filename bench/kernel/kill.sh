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

# Usage: leak_until_killed NAME JAVA_OPTION... Sets $hang to the hundredths of a second from reaching the limit until the kill.
leak_until_killed() {
    name=$1 group=$1
    shift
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
    until at_limit $name || [ ! -d /proc/$pid ]; do sleep 0.1; done
    clock
    reached=$now
    wait $pid 2>/dev/null
    clock
    hang=$((now - reached))
    claim "the kernel killed the $name JVM" [ "$(oom_kills)" -gt "$kills" ]
}

leak_until_killed bare
bare=$hang
leak_until_killed tracked -agentpath:$tracker=state=/data/app.state
claim "from the limit to the kill: ${hang}0 ms, within twice the bare JVM's ${bare}0 ms and 3 s" [ $hang -le $((2 * bare + 300)) ]

ask $as_user tidemark report /data/app.state
claim "report names $leak, and the limit" answers "^(LEAK|SUSPECT).*zlib deflate streams from .*$leak" 'limit (of )?200'
