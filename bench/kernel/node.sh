# shellcheck shell=sh
# Makes the guest a cluster of one node: containerd, etcd, an API server and a kubelet. Their logs go to /io.
PATH=$PATH:/opt/kubernetes/bin
export KUBECONFIG=/etc/kubernetes/config
mkdir -p /etc/kubernetes /etc/containerd /etc/cni/net.d /var/lib
ln -s /run /var/run
: >/etc/resolv.conf
mount --make-rshared /
# The kubelet takes no loopback address as the node's own.
node=192.0.2.1
ip address add $node/32 dev lo

cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "pause:test"
cni.bin_dir = "/usr/lib/cni"
END
cat >/etc/cni/net.d/pods.conf <<END
{"cniVersion": "0.4.0", "name": "pods", "type": "ptp", "ipam": {"type": "host-local", "subnet": "198.51.100.0/24"}}
END
token=$(od -An -N16 -tx8 /dev/urandom | tr -d ' ')
echo "$token,admin,admin,system:masters" >/etc/kubernetes/tokens
cat >$KUBECONFIG <<END
apiVersion: v1
kind: Config
current-context: guest
contexts: [{name: guest, context: {cluster: guest, user: admin}}]
clusters: [{name: guest, cluster: {server: "https://127.0.0.1:6443", insecure-skip-tls-verify: true}}]
users: [{name: admin, user: {token: "$token"}}]
END
cat >/etc/kubernetes/kubelet.yml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 127.0.0.1
cgroupDriver: cgroupfs
makeIPTablesUtilChains: false
evictionHard: {}
END

# Usage: await SECONDS COMMAND...
await() {
    deadline=$(($(date +%s) + $1))
    shift
    until "$@" >/run/answer 2>&1; do
        [ "$(date +%s)" -lt $deadline ] || return 1
        sleep 2
    done
}

# Outside a cgroup each of their threads would weigh more than all pods together, on the guest's one processor.
mkdir /sys/fs/cgroup/system
echo 20 >/sys/fs/cgroup/system/cpu.weight
echo 0 >/sys/fs/cgroup/system/cgroup.procs

containerd >/io/containerd.log 2>&1 &
etcd --data-dir /run/etcd >/io/etcd.log 2>&1 &
await 60 ctr version && ctr -n k8s.io images import /opt/kubernetes/images.tar >/dev/null
kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --advertise-address=$node --cert-dir=/run/certificates \
    --token-auth-file=/etc/kubernetes/tokens --service-cluster-ip-range=203.0.113.0/24 --disable-admission-plugins=ServiceAccount \
    --service-account-issuer=guest --service-account-key-file=/opt/kubernetes/accounts.key \
    --service-account-signing-key-file=/opt/kubernetes/accounts.key \
    --enable-priority-and-fairness=false --watch-cache=false >/io/apiserver.log 2>&1 &
await 240 kubectl get namespace default
kubelet --config=/etc/kubernetes/kubelet.yml --kubeconfig=$KUBECONFIG --node-ip=$node >/io/kubelet.log 2>&1 &
await 120 kubectl wait --for=condition=Ready node/guest --timeout=60s
