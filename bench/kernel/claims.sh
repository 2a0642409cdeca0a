# shellcheck shell=sh
# What the scenarios share. A scenario goes on after a claim has failed, and fails at its end.
# shellcheck source=bench/guest/lib.sh
. /opt/lib.sh
failures=0
# A step for a JVM that has died must fail its claim, and not end the scenario.
trap : PIPE
trap 'exit $((failures > 0 || $? > 0))' EXIT

# Huge pages would add to an idle JVM, and move the figures that are checked.
echo never >/sys/kernel/mm/transparent_hugepage/enabled

# Usage: claim SENTENCE COMMAND...
claim() {
    sentence=$1
    shift
    if "$@"; then
        say "ok      $sentence"
    else
        say "FAILED  $sentence"
        [ ! -f /run/answer ] || sed 's/^/    | /' /run/answer
        failures=$((failures + 1))
    fi
}

# Usage: ask COMMAND... Keeps its output and its status for the claims that follow.
ask() {
    "$@" >/run/answer 2>&1
    status=$?
}

# Usage: says PATTERN... Each is an extended regular expression.
says() {
    for pattern; do grep -qE -- "$pattern" /run/answer || return 1; done
}

answers() {
    [ "$status" = 0 ] && says "$@"
}

answers_without() {
    [ "$status" = 0 ] && ! says "$1"
}

refuses() {
    [ "$status" = 1 ] && says "$@"
}

# Usage: field NAME. The first whole number of that name in an answer in JSON, or -1.
field() {
    awk -v name="\"$1\"" '$1 == name && !found { found = 1; sub(/[.,].*/, "", $3); print $3 } END { if (!found) print -1 }' /run/answer
}

mib() {
    echo $(($(field "$1") >> 20))
}

# Usage: between LEAST VALUE MOST
between() {
    [ "$1" -le "$2" ] && [ "$2" -le "$3" ]
}

# Sets $now to the time since the boot, in hundredths of a second.
clock() {
    read -r now _ </proc/uptime
    now=${now%.*}${now#*.}
}

oom_kills() {
    awk '$1 == "oom_kill" { print $2 }' /proc/vmstat
}

# Usage: killed_by STEP...
killed_by() {
    before=$(oom_kills)
    ! step "$@" && [ "$(oom_kills)" -gt "$before" ]
}
