# shellcheck shell=sh disable=SC2086,SC2154
# A leak under a parent's memory.high, far below its own limit.
# shellcheck source=bench/kernel/claims.sh
. /io/claims.sh
warm_caches
make_cgroup pod
make_cgroup pod/app 600M
echo 250M >$cgroups/pod/memory.high
start_subject pod/app $as_user java -Xmx64m
tidemark vm $pid watch --container 90% --json >/run/crossings 2>&1 &
watch=$!

step every 80 deflaters 1 kept
ask tidemark leaks $pid --for 8s
claim "leaks says when it will be throttled" answers 'memory.high of 250 MiB in .*throttled' 'will be throttled in about'
step every 1 deflaters 1 kept
until [ "$(awk '$1 == "high" { print $2 }' $cgroups/pod/memory.events)" -ge 200 ] || [ ! -d /proc/$pid ]; do sleep 1; done
sleep 5

ask tidemark memory $pid --no-attach
claim "memory says that it is throttled, and for how much of the time" \
    answers 'limit 600, throttled from 250 with 0.0 left' '^SIZING.*memory.high of 250' 'waited for memory for [0-9]+%'
ask inside pod/app tidemark memory $pid
claim "the launcher does not start in it" refuses 'has 0 MiB left'
kill $watch
ask cat /run/crossings
claim "vm watch saw 90% of memory.high" answers '"event":"high".*"mark":235929600'
