# shellcheck shell=sh disable=SC2086,SC2154
# Transparent huge pages are named, are no leak, and go with each remedy that is given for them.
# shellcheck source=bench/kernel/claims.sh
. /io/claims.sh
warm_caches
make_cgroup app 1500M

# An older JDK does nothing against it.
older="-XX:+UnlockDiagnosticVMOptions -XX:-THPStackMitigation"

# Usage: idle_threads SETTING STACK [OPTIONS]. Leaves the JVM's resident MiB in $rss.
idle_threads() {
    echo $1 >/sys/kernel/mm/transparent_hugepage/enabled
    start_subject app java -Xmx64m -Xint $2 $3
    step executors 200 kept
    rss=$(($(awk '$1 == "VmRSS:" { print $2 }' /proc/$pid/status) / 1024))
    ask tidemark memory $pid
    stop_subject
    say "$1, $2: RSS $rss MiB"
}

idle_threads always -Xss2m "$older"
claim "whole stacks are resident" between 400 $rss 600
claim "memory names huge pages, and not deep calls" answers '^RETAINED.*thread stacks' 'huge pages' '-Xss1m'
idle_threads always -Xss1m "$older"
claim "-Xss1m ends that" between 0 $rss 200
idle_threads madvise -Xss2m "$older"
claim "so does madvise" between 0 $rss 200
idle_threads always -Xss2m
claim "and so does a current JDK" between 0 $rss 200

# A trim leaves holes between the blocks that are kept, which gives the kernel much to fill in.
start_subject app java -Xmx64m -XX:MaxDirectMemorySize=1g -Xint
step retained-buffers 300
ask tidemark memory $pid --trim
ask tidemark memory $pid --save /run/before.json
sleep 60
ask tidemark memory $pid --since /run/before.json --fail-on leak
claim "an idle JVM grows by huge pages, and has no leak" answers '^RSS +[+][0-9]{2,}' 'in huge pages [0-9]{2,}'
