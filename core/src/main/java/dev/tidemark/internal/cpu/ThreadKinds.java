package dev.tidemark.internal.cpu;

import dev.tidemark.ThreadKind;
import dev.tidemark.internal.runtime.JvmThreadNames;
import java.util.regex.Pattern;

/** Tells the JVM's own threads by their names, of which the kernel may have kept only 15 bytes. */
public final class ThreadKinds {
    private static final Pattern COMPILER =
            Pattern.compile("(?:C[12]|JVMCI\\S*) Compiler|JVMCI-native Co|Sweeper thread$");
    private static final Pattern GC = Pattern.compile("(?:ParGC|GC) Thread#|GC task thread#|Gang worker#|G1 [A-Z]"
            + "|[XZ](?:Worker|Driver|Director|Stat$|Uncommitter|Unmapper)|RuntimeWorker#|Shenand(?:oah |\\.\\.Thread$)"
            + "|Shen(?:Control|Regulator|Uncommit|Worker#)"
            + "|CMS (?:Main|Thread)|Safepoint Clean|Concurrent Mark|StrDedup$|StringDedup|String Dedup");
    private static final Pattern VM = Pattern.compile(
            "(?:VM Thread|AsyncLog Thread|Service Thread)$"
                    + "|VM Periodic Tas|Monitor Deflati|JFR Thread Samp|JFR Sampler Thr|JFR CPU Sampler|ArchiveWorkerTh|Native Heap Tri");

    private ThreadKinds() {}

    /** A name that is none of the JVM's gives {@code otherwise}. */
    public static ThreadKind of(String given, ThreadKind otherwise) {
        String name = JvmThreadNames.complete(given);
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
}
