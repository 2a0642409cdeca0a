# shellcheck shell=sh disable=SC2086,SC2154
# A container that is full of the kernel's cache of file names. The kernel itself says whether the headroom is right.
# shellcheck source=bench/kernel/claims.sh
. /io/claims.sh
warm_caches
make_cgroup app 300M
start_subject app $as_user java -Xmx32m -XX:MaxDirectMemorySize=1g
# shellcheck disable=SC2016 # The inner shell expands these.
inside app sh -c 'long=$(printf %0240d 0) i=0; while [ $i -lt 330000 ]; do [ -e /data/$i$long ]; i=$((i + 1)); done'
usage=$(($(cat $cgroups/app/$usage_file) >> 20))
claim "the names bring the usage to $usage of 300 MiB" [ $usage -ge 220 ]

ask inside app tidemark memory $pid --json
claim "Tidemark starts in it, and finds nothing" answers_without '"verdict"'
ask tidemark memory $pid --json
headroom=$(mib headroom)
claim "the working set of $(mib workingSet) MiB counts the names" [ "$(mib workingSet)" -ge 200 ]
claim "the JVM can take its headroom of $headroom MiB, less 10" step direct $((headroom - 10)) kept
# Version 1 gives only a lower bound.
[ $limit_file = memory.max ] && more=25 || more=50
claim "$more MiB more get it killed" killed_by direct $more kept
