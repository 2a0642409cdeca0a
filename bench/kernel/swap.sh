# shellcheck shell=sh disable=SC2086,SC2154
# A container at its limit of 200 MiB, with 400 of swap. The kernel itself says whether what is left is right.
# shellcheck source=bench/kernel/claims.sh
. /io/claims.sh
warm_caches
mkswap /dev/vdb >/dev/null && swapon /dev/vdb
make_cgroup app 200M
if [ $limit_file = memory.max ]; then echo 400M >$cgroups/app/memory.swap.max; else echo 600M >$cgroups/app/memory.memsw.limit_in_bytes; fi
start_subject app $as_user java -Xmx32m -XX:MaxDirectMemorySize=1g
step direct 230 kept

ask inside app tidemark memory $pid
claim "Tidemark starts in it, and gives the swap that is left" answers 'left and then [0-9]+ of swap' '^SIZING.*in memory and swap together'

step times 100 300 deflaters 1 kept
ask tidemark leaks $pid --for 10s --json
claim "leaks counts the swap: $(field secondsToLimit) s until the kill, at 1 to 3 MiB/s" between 60 "$(field secondsToLimit)" 400
sleep 20

ask tidemark memory $pid --json --no-attach --no-read-memory
left=$(($(mib headroom) + $(mib swapLeft)))
claim "the JVM can take the $left MiB that are left, less 25" step direct $((left - 25)) kept
claim "75 MiB more get it killed" killed_by direct 75 kept
