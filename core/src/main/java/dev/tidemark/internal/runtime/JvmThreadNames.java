package dev.tidemark.internal.runtime;

import java.util.List;

/** The long names that HotSpot gives its own threads, most of which have no Java object to read the name from. */
public final class JvmThreadNames {
    private static final List<String> SINGLE = List.of(
            "AsyncLog Thread",
            "ArchiveWorkerThread",
            "G1 Refine Control",
            "G1 Young RemSet Sampling",
            "JFR CPU Sampler Thread",
            "JFR Sampler Thread",
            "Monitor Deflation Thread",
            "Native Heap Trimmer",
            "Notification Thread",
            "Reference Handler",
            "Signal Dispatcher",
            "StringDedupThread",
            "VM Periodic Task Thread");
    private static final List<String> NUMBERED = List.of(
            "C1 CompilerThread",
            "C2 CompilerThread",
            "G1 Refinement Workers#",
            "JVMCI CompilerThread",
            "JVMCI-native CompilerThread",
            "RuntimeWorker#",
            "Safepoint Cleanup Thread#",
            "Shenandoah GC Threads#",
            "ZWorkerYoung#");

    private JvmThreadNames() {}

    /** Completes the kernel's name if it is one of these names cut short, and otherwise returns it as it is. */
    public static String complete(String kernelName) {
        KernelName kept = KernelName.of(kernelName);
        if (!kept.mayBeCut()) {
            return kernelName;
        }
        String number = kept.end().replaceFirst(".*\\D", "");
        return (number.isEmpty() ? SINGLE.stream() : NUMBERED.stream().map(stem -> stem + number))
                .filter(kept::fits)
                .findFirst()
                .orElse(kernelName);
    }
}
