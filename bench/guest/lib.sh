# shellcheck shell=sh disable=SC2034
# Functions for a script in the guest, which has this file as /opt/lib.sh.
if [ -d /sys/fs/cgroup/memory ]; then
    cgroups=/sys/fs/cgroup/memory limit_file=memory.limit_in_bytes usage_file=memory.usage_in_bytes
else
    cgroups=/sys/fs/cgroup limit_file=memory.max usage_file=memory.current
fi
tracker=/opt/tidemark/native/libtidemark.so
[ "$(uname -m)" != aarch64 ] || [ ! -f "${tracker%.so}-arm64.so" ] || tracker=${tracker%.so}-arm64.so

# A command that follows this runs as the usual user, who has no capability.
as_user="setpriv --reuid 1000 --regid 1000 --clear-groups --inh-caps=-all"

say() {
    echo "[$(cut -d' ' -f1 /proc/uptime)] $*"
}

# Usage: make_cgroup NAME [LIMIT]. The name may be PARENT/CHILD, once the parent is made.
make_cgroup() {
    mkdir "$cgroups/$1"
    [ "$limit_file" != memory.max ] || echo +memory >"$cgroups/$1/../cgroup.subtree_control"
    [ -z "${2:-}" ] || echo "$2" >"$cgroups/$1/$limit_file"
}

# Usage: inside CGROUP COMMAND...
inside() {
    (enter "$@")
}

enter() {
    echo 0 >"$cgroups/$1/cgroup.procs"
    shift
    exec "$@"
}

# Usage: start_subject CGROUP JAVA_COMMAND... Starts the program of the demo, and sets $pid. It has no step yet.
start_subject() {
    rm -f /run/steps /run/answers
    mkfifo /run/steps /run/answers
    enter "$@" -cp /opt/tidemark/lib/tidemark-subjects.jar dev.tidemark.subjects.Subject </run/steps >/run/answers &
    pid=$!
    exec 3>/run/steps 4</run/answers
    read -r _ <&4
}

# Usage: step WORDS... Has the subject run a step, such as "deflaters 500 kept", and waits for it.
step() {
    echo "$*" >&3
    read -r _ <&4
}

stop_subject() {
    kill -9 "$pid"
    wait "$pid" 2>/dev/null
}

# The next to read a file is charged for its pages: after this, the container that starts the JVM.
cold_caches() {
    sync
    echo 3 >/proc/sys/vm/drop_caches
}

# After this the JDK's pages are charged to no container, as where another has used the same image.
warm_caches() {
    cat /usr/lib/jvm/java-17-openjdk-*/lib/modules /usr/lib/jvm/java-17-openjdk-*/lib/server/libjvm.so \
        /usr/lib/jvm/java-17-openjdk-*/lib/server/classes.jsa /opt/tidemark/native/* >/dev/null
}
