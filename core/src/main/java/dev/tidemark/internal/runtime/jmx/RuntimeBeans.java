package dev.tidemark.internal.runtime.jmx;

import dev.tidemark.Counter;
import dev.tidemark.Support.Feature;
import dev.tidemark.Switch;
import dev.tidemark.VmFlag;
import java.lang.management.ManagementFactory;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import javax.management.openmbean.CompositeData;
import org.jspecify.annotations.Nullable;

/** Reads and sets single attributes of the platform's beans. */
public record RuntimeBeans(Beans beans) {
    private static final String CLASSES = ManagementFactory.CLASS_LOADING_MXBEAN_NAME;
    private static final String RUNTIME = ManagementFactory.RUNTIME_MXBEAN_NAME;
    private static final String COMPILATION = ManagementFactory.COMPILATION_MXBEAN_NAME;

    private record BeanAttribute(String bean, String attribute) {}

    private static final Map<Counter, BeanAttribute> COUNTERS = Map.of(
            Counter.CLASSES_LOADED, new BeanAttribute(CLASSES, "TotalLoadedClassCount"),
            Counter.CLASSES_UNLOADED, new BeanAttribute(CLASSES, "UnloadedClassCount"),
            Counter.THREADS_STARTED, new BeanAttribute(ThreadBeans.BEAN, "TotalStartedThreadCount"),
            Counter.THREADS_LIVE, new BeanAttribute(ThreadBeans.BEAN, "ThreadCount"),
            Counter.THREADS_PEAK, new BeanAttribute(ThreadBeans.BEAN, "PeakThreadCount"),
            Counter.THREADS_DAEMON, new BeanAttribute(ThreadBeans.BEAN, "DaemonThreadCount"),
            Counter.THREADS_ALLOCATED_BYTES, new BeanAttribute(ThreadBeans.BEAN, "TotalThreadAllocatedBytes"),
            Counter.COMPILE_TIME, new BeanAttribute(COMPILATION, "TotalCompilationTime"),
            Counter.START_TIME, new BeanAttribute(RUNTIME, "StartTime"),
            Counter.UPTIME, new BeanAttribute(RUNTIME, "Uptime"));

    private static final Map<Feature, BeanAttribute> FEATURES = Map.of(
            Feature.LOW_MEMORY_DETECTION, new BeanAttribute("java.lang:type=MemoryPool,*", "UsageThresholdSupported"),
            Feature.COMPILATION_TIME, new BeanAttribute(COMPILATION, "CompilationTimeMonitoringSupported"),
            Feature.THREAD_CONTENTION, new BeanAttribute(ThreadBeans.BEAN, "ThreadContentionMonitoringSupported"),
            Feature.CURRENT_THREAD_CPU_TIME, new BeanAttribute(ThreadBeans.BEAN, "CurrentThreadCpuTimeSupported"),
            Feature.OTHER_THREAD_CPU_TIME, new BeanAttribute(ThreadBeans.BEAN, "ThreadCpuTimeSupported"),
            Feature.THREAD_ALLOCATED_MEMORY, new BeanAttribute(ThreadBeans.BEAN, "ThreadAllocatedMemorySupported"),
            Feature.OBJECT_MONITOR_USAGE, new BeanAttribute(ThreadBeans.BEAN, "ObjectMonitorUsageSupported"),
            Feature.SYNCHRONIZER_USAGE, new BeanAttribute(ThreadBeans.BEAN, "SynchronizerUsageSupported"),
            Feature.DIAGNOSTIC_COMMANDS, new BeanAttribute("com.sun.management:type=DiagnosticCommand", ""),
            Feature.BOOT_CLASS_PATH, new BeanAttribute(RUNTIME, "BootClassPathSupported"));

    /** The JDK has beans for only some of the counters. */
    public static boolean has(Counter counter) {
        return COUNTERS.containsKey(counter) || counter == Counter.GC_COUNT || counter == Counter.GC_TIME;
    }

    /** Reads a counter through JMX, for a JVM that keeps no counters of its own. */
    public @Nullable Long counter(Counter counter) {
        if (counter == Counter.GC_COUNT || counter == Counter.GC_TIME) {
            return new MemoryBeans(beans).pauses(counter == Counter.GC_COUNT ? "CollectionCount" : "CollectionTime");
        }
        BeanAttribute place = COUNTERS.get(counter);
        return place == null || beans.names(place.bean()).isEmpty()
                ? null
                : beans.get(place.bean(), place.attribute()).known(place.attribute());
    }

    public Set<Feature> features() {
        Set<Feature> features = EnumSet.noneOf(Feature.class);
        FEATURES.forEach((feature, place) -> {
            for (String bean : beans.names(place.bean())) {
                if (place.attribute().isEmpty()
                        || beans.get(bean, place.attribute()).on(place.attribute())) {
                    features.add(feature);
                    break;
                }
            }
        });
        return features;
    }

    public boolean isOn(Switch which) {
        BeanAttribute place = place(which);
        return beans.get(place.bean(), place.attribute()).on(place.attribute());
    }

    public void set(Switch which, boolean on) {
        beans.set(place(which).bean(), place(which).attribute(), on);
    }

    private static BeanAttribute place(Switch which) {
        return switch (which) {
            case VERBOSE_GC -> new BeanAttribute(ManagementFactory.MEMORY_MXBEAN_NAME, "Verbose");
            case VERBOSE_CLASS -> new BeanAttribute(CLASSES, "Verbose");
            case THREAD_CONTENTION_MONITORING ->
                new BeanAttribute(ThreadBeans.BEAN, "ThreadContentionMonitoringEnabled");
            case THREAD_CPU_TIME -> new BeanAttribute(ThreadBeans.BEAN, "ThreadCpuTimeEnabled");
            case THREAD_ALLOCATED_MEMORY -> new BeanAttribute(ThreadBeans.BEAN, "ThreadAllocatedMemoryEnabled");
        };
    }

    public void resetPeakThreads() {
        beans.invoke(Beans.PATIENCE, ThreadBeans.BEAN, "resetPeakThreadCount");
    }

    public VmFlag.Origin origin(String flag) {
        Object option = beans.invoke(Beans.PATIENCE, "com.sun.management:type=HotSpotDiagnostic", "getVMOption", flag);
        return switch (option instanceof CompositeData data
                ? BeanValues.of(data).text("origin")
                : "") {
            case "DEFAULT" -> VmFlag.Origin.DEFAULT;
            case "VM_CREATION" -> VmFlag.Origin.COMMAND_LINE;
            case "ENVIRON_VAR" -> VmFlag.Origin.ENVIRONMENT;
            case "CONFIG_FILE" -> VmFlag.Origin.CONFIG_FILE;
            case "MANAGEMENT" -> VmFlag.Origin.MANAGEMENT;
            case "ERGONOMIC" -> VmFlag.Origin.ERGONOMIC;
            case "ATTACH_ON_DEMAND" -> VmFlag.Origin.ATTACH;
            default -> VmFlag.Origin.OTHER;
        };
    }
}
