# shellcheck shell=sh disable=SC2086,SC2154
# The main job, as the JVM's own user inside its container, under Yama 1 and a limit.
# shellcheck source=bench/kernel/claims.sh
. /io/claims.sh
warm_caches
make_cgroup app 600M
start_subject app $as_user java -Xmx64m
step deflaters 400 kept

ask inside app $as_user tidemark memory $pid
claim "memory gives the limit and no all-clear, and names --open" answers 'limit 600 with' '^No verdict' '--open'
ask inside app $as_user tidemark memory $pid --open
claim "memory --open names the 400 streams" answers 'SUSPECT.* 400 zlib deflate streams'
ask inside app $as_user tidemark holders $pid --open --pause --budget 300s
claim "holders --open --pause pauses the JVM, and names the list of the streams" answers 'pause' 'Subject.KEPT'
ask inside app $as_user tidemark doctor $pid
claim "the memory is closed again, and doctor names --open" answers '^no +memory' 'Fix:.*--open'

echo 2 >/proc/sys/kernel/yama/ptrace_scope
ask inside app $as_user tidemark memory $pid --open
claim "under Yama 2, --open says that it cannot" says 'cannot.*ptrace_scope is 2'
echo 1 >/proc/sys/kernel/yama/ptrace_scope

step every 60 deflaters 1 kept
ask inside app $as_user tidemark leaks $pid --for 10s
claim "leaks names $leak, and when the limit is reached" answers "^LEAK.*zlib deflate streams from .*$leak" 'limit of 600 MiB in'
claim "the JVM still answers" step ping
