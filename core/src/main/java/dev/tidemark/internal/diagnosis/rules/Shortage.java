package dev.tidemark.internal.diagnosis.rules;

import dev.tidemark.internal.evidence.Rule;

/**
 * A limit that does not hold what it has to. It is of the process as a whole, and not of one account.
 *
 * @param bytes what the cause holds, or by how much it does not fit
 */
public record Shortage(Cause cause, long bytes) {
    public enum Cause {
        TMPFS(Rule.LIMIT),
        OTHER_PROCESSES(Rule.LIMIT),
        KERNEL(Rule.LIMIT),
        /** A full heap and the rest would not fit. */
        HEAP_TOO_LARGE(Rule.LIMIT),
        THROTTLED(Rule.LIMIT),
        SWAPPING(Rule.LIMIT),
        FULL(Rule.LIMIT),
        /** The headroom is all cache, which the kernel keeps dropping and reading again. */
        RECLAIMING(Rule.LIMIT),
        MAPPINGS(Rule.EXHAUSTION),
        HEAP_FULL(Rule.EXHAUSTION),
        /** What is alive leaves the collector too little room. */
        HEAP_TOO_SMALL(Rule.LIMIT),
        ERROR_WITH_ROOM(Rule.EXHAUSTION),
        THREAD_REFUSED(Rule.EXHAUSTION),
        METASPACE_FULL(Rule.EXHAUSTION),
        MEMORY_REFUSED(Rule.EXHAUSTION),
        MACHINE_FULL(Rule.DEATH),
        /** The heap alone may grow to nearly the limit, and nothing else is known of the JVM. */
        HEAP_TAKES_THE_LIMIT(Rule.DEATH),
        DIED_AT_LIMIT(Rule.DEATH),
        /** The same, with much of the container in use by something else. */
        DIED_BESIDE_OTHERS(Rule.DEATH);

        private final Rule rule;

        Cause(Rule rule) {
            this.rule = rule;
        }

        public Rule rule() {
            return rule;
        }
    }

    /** Whether a leak in the heap would say all that this does. */
    public boolean isOfAFullHeap() {
        return cause == Cause.HEAP_FULL || cause == Cause.HEAP_TOO_SMALL;
    }
}
