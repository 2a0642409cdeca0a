# shellcheck shell=sh disable=SC2086,SC2154
# A program is sized for a limit, and then has to work within it, and to run out of heap before the kernel kills it.
# shellcheck source=bench/kernel/claims.sh
. /io/claims.sh
warm_caches
cat /opt/libraries/lib/* >/dev/null

case $program in
threads) limit=400 flags="-XX:+UseG1GC -Xms1g -Xmx1g" work="executors 2000 kept" ;;
direct) limit=400 flags="-XX:+UseParallelGC -XX:MaxRAMPercentage=75" work="direct 100 kept" ;;
rocksdb) limit=500 flags="-XX:+UseG1GC" work="rocksdb-fill /data/work/db 40000" ;;
classes) limit=400 flags="-XX:+UseSerialGC -Xmx1g" work="loaders 1500 kept" ;;
zgc) limit=400 flags="-XX:+UseZGC -Xmx1g" work="deflaters 200 kept" ;;
shenandoah) limit=300 flags="-XX:+UseShenandoahGC -Xms512m -Xmx1g" work="garbage 300" ;;
esac

# Usage: work_in CGROUP FLAG...
work_in() {
    cgroup=$1
    shift
    rm -rf /data/work /run/steps /run/answers
    mkdir -m 777 /data/work
    mkfifo /run/steps /run/answers
    enter "$cgroup" $as_user java "$@" -Djava.io.tmpdir=/data/work -cp '/opt/tidemark/lib/tidemark-subjects.jar:/opt/libraries/classes:/opt/libraries/lib/*' \
        dev.tidemark.subjects.libraries.LibrarySubject </run/steps >/run/answers 2>/run/errors &
    pid=$!
    exec 3>/run/steps 4</run/answers
    read -r _ <&4 && step $work && step visits window 40000
}

make_cgroup roomy 1800M
work_in roomy $flags
ask tidemark size $pid --limit ${limit}m --for 1s
cat /run/answer
advised=$(sed -n '/^For java/{n;p;}' /run/answer)
stop_subject
rm -rf /data/work

make_cgroup sized ${limit}M
kills=$(oom_kills)
claim "with$advised it starts, and its work passes" work_in sized $flags $advised
step exhaust
wait $pid
ask cat /run/errors
claim "filling the heap ends in an OutOfMemoryError" says OutOfMemoryError
claim "the kernel killed nothing" [ "$(oom_kills)" = "$kills" ]
peak=$(($(cat $cgroups/sized/memory.peak) >> 20))
claim "the peak of $peak MiB is at least 80% of the limit of $limit" between $((limit * 8 / 10)) $peak $limit
