# shellcheck shell=sh disable=SC2086,SC2154
# A steady leak until the kernel kills: bare, and with the tracker from the start.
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

median() { printf '%s\n' "$@" | sort -n | sed -n 2p; }

# The hang varies tenfold from run to run, so the two take turns and their medians are compared. A bare JVM can hang for
# a minute, and twice that would let any tracker pass, so it is stopped after 10 s.
bare_hangs='' tracked_hangs=''
for round in 1 2 3; do
    leak_until_killed bare$round 1000
    bare_hangs="$bare_hangs $hang"
    leak_until_killed tracked$round 6000 -agentpath:$tracker=state=/data/app.state
    tracked_hangs="$tracked_hangs $hang"
done
claim "the bare JVM reached the limit, and hung for this many hundredths of a second:$bare_hangs" at_limit bare3
claim "with the tracker, the median is within twice that and 3 s:$tracked_hangs" \
    [ "$(median $tracked_hangs)" -le $((2 * $(median $bare_hangs) + 300)) ]
claim "the kernel killed it" [ $killed = yes ]

ask $as_user tidemark report /data/app.state
claim "report names $leak, and the limit" answers "^LEAK.*zlib deflate streams from .*$leak" 'limit (of )?200'
