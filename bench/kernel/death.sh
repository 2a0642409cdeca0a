# shellcheck shell=sh disable=SC2016,SC2086,SC2154
# Real OOM kills with different things in the container, and a kill -9 that looks like one.
# shellcheck source=bench/kernel/claims.sh
. /io/claims.sh
warm_caches

# Usage: start NAME JAVA_OPTION... The JVM is the kernel's first choice, whoever fills the container.
start() {
    name=$1
    shift
    make_cgroup $name 200M
    dmesg -c >/dev/null
    start_subject $name $as_user java -XX:+UseG1GC -Xmx64m "$@"
    echo 1000 >/proc/$pid/oom_score_adj
}

start_tracked() {
    start $1 -agentpath:$tracker=state=/data/$1.state
}

# The files are kept, for a run that has IO set.
await_death() {
    wait $pid 2>/dev/null
    dmesg >/data/$name.log
    cp /data/$name.* /io
}

# Usage: died CAUSE FILLER FILE...
died() {
    cause=$1 filler=$2
    shift 2
    ask $as_user tidemark report "$@" --json
    answers "\"cause\" : \"$cause\"" && { [ $filler = none ] || says "\"filledBy\" : \"$filler\""; }
}

start_tracked own
step every 20 deflaters 1 kept
await_death
claim "a state says that the JVM itself filled the container" died oom-kill process /data/own.state
claim "and its ledger is from near the end" answers_without '"ledgerStale" : true'
claim "so does the kernel's log" died oom-kill process /data/own.log
ask $as_user tidemark report /data/own.state /data/own.log
claim "together they are sure, and name $leak" answers '^DIED +It was OOM-killed' "^LEAK.*$leak"

start_tracked tmpfs
while [ -e /proc/$pid/fd/0 ]; do
    inside tmpfs sh -c 'head -c 4000000 /dev/zero >>/dev/shm/filler' || break
done
await_death
rm /dev/shm/filler
claim "a state says that tmpfs filled it" died oom-kill tmpfs /data/tmpfs.state
claim "so does the kernel's log" died oom-kill tmpfs /data/tmpfs.log

start_tracked other
inside other sh -c 'for _ in $(seq 48); do head -c 4000000 /dev/zero; sleep 0.2; done | tail -n 1 >/dev/null'
await_death
claim "a state says that another process filled it" died oom-kill other-processes /data/other.state
claim "and names it" says 'other processes \(tail\)'
claim "so does the kernel's log" died oom-kill other-processes /data/other.log

echo 0 >/proc/sys/fs/pipe-user-pages-soft
start_tracked pipes
step every 100 pipes 20
await_death
claim "a state says that the kernel filled it" died oom-kill kernel /data/pipes.state
claim "so does the kernel's log" died oom-kill kernel /data/pipes.log

start_tracked cache
# A device's cache goes when it is closed.
exec 5</dev/vdb
inside cache dd if=/dev/vdb of=/dev/null bs=1M count=300 2>/dev/null
sleep 3
kill -9 $pid
await_death
exec 5<&-
claim "a kill -9 in a container that is full of page cache is no OOM kill" died killed none /data/cache.state

# Usage: watch_until COMMAND... The command runs once the watch has begun.
watch_until() {
    $as_user tidemark leaks $pid --for 5m --json >/run/answer 2>/run/progress &
    watcher=$!
    until grep -q Watching /run/progress || [ ! -d /proc/$watcher ]; do sleep 0.5; done
    "$@"
    wait $watcher
    wait $pid 2>/dev/null
}

start watched
watch_until step every 20 deflaters 1 kept
claim "leaks knows an OOM kill by the kernel's count" says '"cause" : "oom-kill"' "count of OOM kills in its cgroup rose"
start stopped
watch_until kill -9 $pid
claim "and a kill -9 too" says '"cause" : "killed"' "did not rise"

make_cgroup run 300M
mkfifo /run/input
ask inside run $as_user tidemark run -o /data/run.jfr -- java -XX:+UseG1GC -Xmx64m \
    -cp /opt/tidemark/lib/tidemark-subjects.jar dev.tidemark.subjects.Subject "every 20 deflaters 1 kept" <>/run/input
cp /data/run.jfr /io
claim "run says so at the end" says '^DIED +It was OOM-killed'
claim "and so does its recording" died oom-kill process /data/run.jfr
