package dev.tidemark.internal.sources.history;

import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.tracker.Owner;

/** What a {@link Timeline} is of. */
public enum Topic {
    RSS("rss"),
    /** The cgroup's usage, less the page cache that the kernel would drop. */
    CONTAINER("container"),
    /** Resident bytes by {@link Kind#id}. */
    LEDGER("ledger"),
    /** Committed bytes by category. */
    NMT("nmt"),
    /** Committed bytes by the categories that the program itself has named. */
    NAMED("categories"),
    /** {@link Owner#nativeBytes} by owner. */
    OWNERS("owners"),
    /** {@link #USED} and {@link #COMMITTED}. */
    HEAP("heap"),
    /** {@link #USER}, {@link #SYSTEM} and {@link #MACHINE}, in millionths of the unit of {@link CpuUse}. */
    CPU("cpu"),
    THREADS("threads");

    public static final String USED = "used";
    public static final String COMMITTED = "committed";
    public static final String USER = "user";
    public static final String SYSTEM = "system";
    public static final String MACHINE = "machine";
    public static final double MILLION = 1e6;

    private final String id;

    Topic(String id) {
        this.id = id;
    }

    /** The name in JSON, and that of the figure where there is only one. */
    public String id() {
        return id;
    }
}
