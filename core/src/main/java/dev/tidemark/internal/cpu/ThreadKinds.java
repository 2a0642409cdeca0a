package dev.tidemark.internal.cpu;

import dev.tidemark.ThreadKind;
import java.util.Map;
import java.util.regex.Pattern;

/** Tells the JVM's own threads by their names, of which the kernel may have kept only 15 bytes. */
public final class ThreadKinds {
    private static final Pattern COMPILER =
            Pattern.compile("(?:C[12]|JVMCI\\S*) Compiler|JVMCI-native Co|Sweeper thread$");
    private static final Pattern GC = Pattern.compile("(?:ParGC|GC) Thread#|GC task thread#|Gang worker#|G1 [A-Z]"
            + "|[XZ](?:Worker|Driver|Director|Stat$|Uncommitter|Unmapper)|RuntimeWorker#|Shenandoah |CMS (?:Main|Thread)"
            + "|Concurrent Mark|StrDedup$|StringDedup|String Dedup");
    private static final Pattern VM = Pattern.compile("(?:VM Thread|AsyncLog Thread|Service Thread)$"
            + "|VM Periodic Tas|Monitor Deflati|JFR Thread Samp|JFR Sampler Thr|ArchiveWorkerTh|Native Heap Tri");
    private static final Map<String, String> CUT = Map.of(
            "VM Periodic Tas", "VM Periodic Task Thread",
            "G1 Young RemSet", "G1 Young RemSet Sampling",
            "Monitor Deflati", "Monitor Deflation Thread");

    private ThreadKinds() {}

    /** A name that is none of the JVM's gives {@code otherwise}. */
    public static ThreadKind of(String name, ThreadKind otherwise) {
        if (COMPILER.matcher(name).lookingAt()) {
            return ThreadKind.COMPILER;
        } else if (GC.matcher(name).lookingAt()) {
            return ThreadKind.GC;
        }
        return VM.matcher(name).lookingAt() ? ThreadKind.VM : otherwise;
    }

    public static boolean internal(ThreadKind kind) {
        return kind == ThreadKind.COMPILER || kind == ThreadKind.GC || kind == ThreadKind.VM;
    }

    /** The full name of one of the JVM's threads that has no Java object to read it from. */
    public static String complete(String kernelName) {
        return CUT.getOrDefault(kernelName, kernelName);
    }
}
