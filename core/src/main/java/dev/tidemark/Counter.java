package dev.tidemark;

/** The JVM's numeric attributes. */
public enum Counter {
    CLASSES_LOADED(Unit.COUNT),
    CLASSES_LOADED_BYTES(Unit.BYTES),
    CLASSES_UNLOADED(Unit.COUNT),
    CLASSES_UNLOADED_BYTES(Unit.BYTES),
    /** Those among the loaded classes that came from a class archive. */
    SHARED_CLASSES_LOADED(Unit.COUNT),
    SHARED_CLASSES_LOADED_BYTES(Unit.BYTES),
    SHARED_CLASSES_UNLOADED(Unit.COUNT),
    SHARED_CLASSES_UNLOADED_BYTES(Unit.BYTES),
    CLASSES_INITIALIZED(Unit.COUNT),
    CLASS_LOAD_TIME(Unit.MILLISECONDS),
    CLASS_VERIFY_TIME(Unit.MILLISECONDS),
    CLASS_INIT_TIME(Unit.MILLISECONDS),
    METHOD_DATA_BYTES(Unit.BYTES),
    THREADS_STARTED(Unit.COUNT),
    THREADS_LIVE(Unit.COUNT),
    THREADS_PEAK(Unit.COUNT),
    THREADS_DAEMON(Unit.COUNT),
    /** The collector's, the compilers' and the VM's own threads, told by their names. */
    THREADS_INTERNAL(Unit.COUNT),
    /**
     * The bytes allocated by all threads, those that have ended included. Only JMX has it, so {@link Jvm#info} gives it
     * only once that runs.
     */
    THREADS_ALLOCATED_BYTES(Unit.BYTES),
    COMPILE_TIME(Unit.MILLISECONDS),
    /** Under ZGC and Shenandoah this counts pauses; {@link Jvm#collectors} has their cycles too. Under Shenandoah and CMS only JMX has it. */
    GC_COUNT(Unit.COUNT),
    GC_TIME(Unit.MILLISECONDS),
    SAFEPOINTS(Unit.COUNT),
    SAFEPOINT_SYNC_TIME(Unit.MILLISECONDS),
    SAFEPOINT_TIME(Unit.MILLISECONDS),
    /** The time between safepoints, up to the last one. */
    APPLICATION_TIME(Unit.MILLISECONDS),
    START_TIME(Unit.EPOCH_MILLISECONDS),
    UPTIME(Unit.MILLISECONDS),
    FLAGS(Unit.COUNT),
    /** The pid as the JVM itself sees it. */
    PROCESS_ID(Unit.ID),
    /** The machine's memory, or the container's limit if that is less. */
    PHYSICAL_MEMORY(Unit.BYTES);

    /** What a counter's number means. */
    public enum Unit {
        COUNT,
        BYTES,
        MILLISECONDS,
        EPOCH_MILLISECONDS,
        ID
    }

    private final Unit unit;

    Counter(Unit unit) {
        this.unit = unit;
    }

    public Unit unit() {
        return unit;
    }
}
