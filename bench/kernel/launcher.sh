# shellcheck shell=sh disable=SC2086,SC2154
# Each command gets a container with just the room that the launcher asks for, and what needs no JVM gets next to none.
# shellcheck source=bench/kernel/claims.sh
. /io/claims.sh
echo always >/sys/kernel/mm/transparent_hugepage/enabled
warm_caches
make_cgroup app 900M
start_subject app java -Xmx128m -XX:NativeMemoryTracking=summary
step deflaters 300 kept
step executors 50 kept
make_cgroup tiny 4M

for line in --help --version "memory --help" "jvm-options --state /data/app.state"; do
    ask inside tiny tidemark $line
    claim "tidemark $line works in 4 MiB" answers .
done

count=0
# Usage: fits COMMAND...
fits() {
    ask inside tiny "$@"
    needed=$(sed -n 's/.* needs \([0-9]*\),.*/\1/p' /run/answer)
    count=$((count + 1))
    # The shell that asks holds a little itself.
    make_cgroup $count $((${needed:-0} + 2))M
    ask inside $count "$@"
    claim "$*: asks for $needed MiB, and its peak is $(($(cat $cgroups/$count/memory.peak) >> 20))" answers
}

fits tidemark ps
fits tidemark doctor $pid
fits tidemark memory $pid --html /data/memory.html
fits tidemark vm $pid threads
fits tidemark top $pid --once
fits tidemark trace $pid count=gc
fits tidemark leaks $pid --for 5s
fits tidemark record $pid --for 5s --track -o /data/app.jfr
fits tidemark report /data/app.jfr --html /data/app.html
fits tidemark demo retained
claim "nothing was killed" [ "$(oom_kills)" = 0 ]
