package dev.tidemark.internal.runtime.hotspot;

import dev.tidemark.Counter;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The management interface's attributes, as sums of the JVM's counters. */
public record CounterValues(PerfData data, int major) {
    /** The result is null if the JVM keeps no such counter. */
    public @Nullable Long of(Counter counter) {
        return switch (counter) {
            case CLASSES_LOADED -> data.classes("Loaded");
            case CLASSES_UNLOADED -> data.classes("Unloaded");
            case CLASSES_LOADED_BYTES -> data.sum("sun.cls.loadedBytes", "sun.cls.sharedLoadedBytes");
            case CLASSES_UNLOADED_BYTES -> data.sum("sun.cls.unloadedBytes", "sun.cls.sharedUnloadedBytes");
            case SHARED_CLASSES_LOADED -> data.sum("java.cls.sharedLoadedClasses");
            case SHARED_CLASSES_LOADED_BYTES -> data.sum("sun.cls.sharedLoadedBytes");
            case SHARED_CLASSES_UNLOADED -> data.sum("java.cls.sharedUnloadedClasses");
            case SHARED_CLASSES_UNLOADED_BYTES -> data.sum("sun.cls.sharedUnloadedBytes");
            case CLASSES_INITIALIZED -> data.sum("sun.cls.initializedClasses");
            case CLASS_LOAD_TIME -> millis(data.sum("sun.cls.time"));
            case CLASS_VERIFY_TIME -> millis(data.sum("sun.cls.classVerifyTime"));
            case CLASS_INIT_TIME -> millis(data.sum("sun.cls.classInitTime"));
            case METHOD_DATA_BYTES -> data.sum("sun.cls.methodBytes");
            case THREADS_STARTED -> data.sum("java.threads.started");
            case THREADS_LIVE -> data.sum("java.threads.live");
            case THREADS_PEAK -> data.sum("java.threads.livePeak");
            case THREADS_DAEMON -> data.sum("java.threads.daemon");
            case COMPILE_TIME -> millis(data.sum("java.ci.totalTime"));
            case GC_COUNT -> collectors("invocations");
            case GC_TIME -> millis(collectors("time"));
            case SAFEPOINTS -> data.sum("sun.rt.safepoints");
            case SAFEPOINT_SYNC_TIME -> millis(data.sum("sun.rt.safepointSyncTime"));
            case SAFEPOINT_TIME -> millis(data.sum("sun.rt.safepointTime"));
            case APPLICATION_TIME -> millis(data.sum("sun.rt.applicationTime"));
            case START_TIME -> data.sum("sun.rt.vmInitDoneTime");
            case UPTIME -> since(data.sum("sun.rt.createVmBeginTime"));
            case THREADS_ALLOCATED_BYTES, THREADS_INTERNAL, FLAGS, PROCESS_ID, PHYSICAL_MEMORY -> null;
        };
    }

    /** Whether this collector's counters count the phases of a collection, and not the collections. */
    public static boolean countPhases(@Nullable String collector) {
        return "Shenandoah".equals(collector) || "CMS".equals(collector);
    }

    /** Before JDK 20 no bean counts the pauses of G1's concurrent cycle, which have the third set of counters. */
    private @Nullable Long collectors(String item) {
        int sets = major < 20 && "G1".equals(data.collector()) ? 2 : 3;
        return data.sum(IntStream.range(0, sets)
                .mapToObj(set -> "sun.gc.collector." + set + "." + item)
                .toArray(String[]::new));
    }

    private @Nullable Long millis(@Nullable Long ticks) {
        long perSecond = data.numbers().getOrDefault("sun.os.hrt.frequency", 0L);
        return ticks == null || perSecond < 1000 ? null : ticks / (perSecond / 1000);
    }

    private static @Nullable Long since(@Nullable Long epochMillis) {
        return epochMillis == null ? null : Math.max(0, System.currentTimeMillis() - epochMillis);
    }
}
