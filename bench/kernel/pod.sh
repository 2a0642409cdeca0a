# shellcheck shell=sh disable=SC2086,SC2154
# The recipes of docs/containers.md under a real kubelet. Only the images' tags, the node and the size of the limit differ.
# shellcheck source=bench/kernel/claims.sh
. /io/claims.sh
# shellcheck source=bench/kernel/node.sh
. /io/node.sh
claim "the node is ready" says 'condition met'
[ $failures = 0 ] || exit

# There is no scheduler, so a pod names its node.
sed 's/image: .*/&:test/; s/2Gi/400Mi/; s/^spec:/&\n  nodeName: guest/' /opt/kubernetes/pod.yml | kubectl create -f - >/dev/null

# Usage: log CONTAINER [RESTARTS]
log() {
    cut -d' ' -f4- /var/log/pods/*/"$1/${2:-0}.log"
}

app_says() {
    log app $restarts | grep -q "$1"
}

find_jvm() {
    pid=$(grep -ls 'subjects.Subject.$' /proc/[0-9]*/cmdline | cut -d/ -f3 | while read -r each; do
        ! grep -qx java /proc/$each/comm || echo $each
    done)
    inner=$(awk '$1 == "NSpid:" { print $NF }' /proc/$pid/status)
    container=$cgroups$(cut -d: -f3 /proc/$pid/cgroup)
}

# Usage: app_step WORDS...
app_step() {
    steps=$((steps + 1))
    echo "$*" >>/proc/$pid/root/tmp/steps
    await 120 app_answered
}

app_answered() {
    [ "$(log app $restarts | grep -c ^ok)" -ge $steps ]
}

debug_ended() {
    kubectl get pod app -o jsonpath="{.status.ephemeralContainerStatuses[?(@.name==\"debug$debugs\")].state.terminated.exitCode}" | grep .
}

# Usage: debug OPTIONS ARGUMENT... As ask does, for Tidemark under kubectl debug.
debug() {
    debugs=$((debugs + 1)) options=$1
    shift
    kubectl debug app --quiet --container=debug$debugs --target=app $options --image=tidemark:test -- /opt/tidemark/bin/tidemark "$@"
    await 180 debug_ended
    status=$(cat /run/answer)
    log debug$debugs >/run/answer
}

restarts=0 steps=0 debugs=0
claim "pod.yml starts" await 180 app_says ^ready
[ $failures = 0 ] || exit
find_jvm
app_step deflaters 400 kept
claim "its containers are killed as a whole, and its oom_score_adj is $(cat /proc/$pid/oom_score_adj)" grep -qx 1 $container/memory.oom.group

debug --profile=restricted memory 1
claim "memory 1 points from the shell to pid $inner" refuses "give pid $inner\$"
debug --profile=restricted memory $inner --open
claim "with --profile=restricted, memory --open counts the blocks of the 400 streams" answers 'limit 400 with' '^ *1,600 +65,552 .*zlib deflate streams'
debug --profile=general doctor $inner
claim "with --profile=general, a user other than root does not get SYS_PTRACE" answers '^no +memory'
echo '{"securityContext": {"runAsNonRoot": false, "runAsUser": 0}}' >/run/root.json
debug "--profile=general --custom=/run/root.json" doctor $inner
claim "as root it does" answers '^yes +memory'

kubectl create --dry-run=client -f /opt/kubernetes/daemonset.yml -o jsonpath='{.spec.template.spec}' |
    sed 's/"image":"tidemark/&:test/; s/^{\(.*\)/{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "daemon"}, "spec": {"nodeName": "guest", \1}/' |
    kubectl create -f - >/dev/null
scraped() {
    address=$(kubectl get pod daemon -o jsonpath='{.status.podIP}') && [ -n "$address" ] &&
        wget -q -O /run/metrics "http://$address:9731/metrics" && grep "limit_bytes.* 4.194304E8" /run/metrics &&
        grep 'ledger_resident_bytes.*malloc-in-use' /run/metrics
}
claim "the pod of daemonset.yml exports the JVM's limit and ledger" await 180 scraped
kubectl delete pod daemon --now --wait=false >/dev/null

app_step times 60 300 deflaters 1 kept
debug --profile=restricted leaks $inner --for 20s
claim "leaks names $leak" answers "^(LEAK|SUSPECT).*zlib deflate streams from .*$leak"

# This leaves about 30 MiB.
ask tidemark memory $pid --json
app_step deflaters $((($(mib headroom) - 30) * 4)) kept
debug --profile=restricted memory $inner
claim "a debug container does not start a JVM in a pod that is nearly full" refuses "the container of pid 1, .* has [0-9]+ MiB left"

echo every 6 deflaters 1 kept >>/proc/$pid/root/tmp/steps
restarts=1
claim "the container comes back after the kill" await 240 app_says ^ready
ask kubectl get pod app -o jsonpath='{.status.containerStatuses[0].lastState.terminated.reason}'
claim "Kubernetes says OOMKilled" answers OOMKilled
kubectl describe pod app >/io/pod.txt
kubectl get pod app -o json >/io/pod.json
kubectl get pod app -o yaml >/io/pod.yml
dmesg >/io/pod.log
for left in pod.txt pod.json pod.yml pod.log; do
    ask tidemark report /io/$left
    claim "so does report of $left" answers "^DIED +It was OOM-killed at .* limit of 400 MiB"
done
debug --profile=restricted report /proc/1/root/tidemark/app.state.1
claim "report names $leak, and the limit" answers "zlib deflate streams from .*$leak" 'limit (of )?400'

charged() {
    cat "${container%/*}/memory.max"
    for each in /proc/[0-9]*; do
        ! grep -qx 'sleep.777.' "$each/cmdline" || debug_group=$cgroups$(cut -d: -f3 "$each/cgroup")
    done
    [ "${debug_group%/*}" = "${container%/*}" ] && grep -qx max "$debug_group/memory.max" && grep -qx $((400 << 20)) "${container%/*}/memory.max"
}
kubectl debug app --quiet --target=app --profile=restricted --image=tidemark:test -- sleep 777
claim "a debug container has no limit of its own, and is charged to the pod's" await 60 charged
