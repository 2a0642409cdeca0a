package dev.tidemark.agent;

import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Experimental;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Period;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/**
 * The agent's JFR events. Those that {@code tidemark record} writes too have the same names and fields there. An absent
 * number is {@link Long#MIN_VALUE}.
 */
final class AgentEvents {
    private static final String OURS = "Tidemark's own event: ";

    private AgentEvents() {}

    static long orAbsent(@Nullable Long number) {
        return number == null ? Long.MIN_VALUE : number;
    }

    @Category("Tidemark")
    @StackTrace(false)
    @Period("1 s")
    abstract static class Ours extends Event {}

    @Name("tidemark.NativeMemoryUsage")
    @Label("Native Memory Usage")
    @Description(OURS + "a category that the program has named, or one of NMT's where the JDK has no event for it")
    @Experimental
    static final class UsageEvent extends Ours {
        @Label("Memory Type")
        String type = "";

        @Label("Reserved Memory")
        @DataAmount
        long reserved;

        @Label("Committed Memory")
        @DataAmount
        long committed;

        @Label("Count")
        long count;

        @Label("Named")
        boolean named;
    }

    @Name("tidemark.NativeMemoryUsageTotal")
    @Label("Native Memory Usage Total")
    @Description(OURS + "all named categories, or all of NMT's where the JDK has no event for it")
    @Experimental
    static final class Total extends Ours {
        @Label("Reserved Memory")
        @DataAmount
        long reserved;

        @Label("Committed Memory")
        @DataAmount
        long committed;

        @Label("Count")
        long count;

        @Label("Named")
        boolean named;
    }

    @Name("tidemark.NativeMemoryUsagePeak")
    @Label("Native Memory Usage Peak")
    @Description(OURS + "the peak of a category")
    @Experimental
    static final class PeakEvent extends Ours {
        @Label("Memory Type")
        String type = "";

        @Label("Peak Reserved")
        @DataAmount
        long peakReserved;

        @Label("Peak Committed")
        @DataAmount
        long peakCommitted;

        @Label("Count At Peak")
        long countAtPeak;

        @Label("Estimated")
        boolean estimated;

        @Label("Named")
        boolean named;
    }

    @Name("tidemark.NativeMemoryUsageTotalPeak")
    @Label("Native Memory Usage Total Peak")
    @Description(OURS + "the peak of all categories")
    @Experimental
    static final class TotalPeak extends Ours {
        @Label("Peak Reserved")
        @DataAmount
        long peakReserved;

        @Label("Peak Committed")
        @DataAmount
        long peakCommitted;

        @Label("Count At Peak")
        long countAtPeak;

        @Label("Estimated")
        boolean estimated;

        @Label("Named")
        boolean named;
    }

    @Name("tidemark.LedgerRow")
    @Label("Ledger Row")
    @Description(OURS + "resident memory of one kind")
    @Experimental
    @Period("5 s")
    static final class LedgerRow extends Ours {
        @Label("Kind")
        String kind = "";

        @Label("Resident")
        @DataAmount
        long resident;

        @Label("Committed")
        @DataAmount
        long committed;

        @Label("Reserved")
        @DataAmount
        long reserved;

        @Label("Estimated")
        boolean estimated;
    }

    @Name("tidemark.Owner")
    @Label("Owner")
    @Description(OURS + "what one library holds")
    @Experimental
    @Period("5 s")
    static final class OwnerEvent extends Ours {
        @Label("Name")
        String name = "";

        @Label("Live")
        @DataAmount
        long live;

        @Label("Live Blocks")
        long liveBlocks;

        @Label("Mapped")
        @DataAmount
        long mapped;

        @Label("Peak")
        @DataAmount
        long peak;

        @Label("Blocks At Peak")
        long blocksAtPeak;

        @Label("Peak Time")
        @Timespan(Timespan.MILLISECONDS)
        long peakTime;

        @Label("At Total Peak")
        @DataAmount
        long atTotalPeak;
    }
}
