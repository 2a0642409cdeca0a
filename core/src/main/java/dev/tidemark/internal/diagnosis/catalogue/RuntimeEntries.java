package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.runtime.Vm;
import java.util.List;
import java.util.stream.Stream;

/** The parts of the runtime, which stand in where no library or API is recognised. */
public final class RuntimeEntries {
    public static final Entry LIBRARY = entry(
            "library",
            Nature.UNKNOWN,
            "Check: whether this library has a call that frees or closes what it returns, and whether it keeps a cache.");
    public static final Entry LIBRARY_MAPPINGS = entry(
            "library-mappings",
            Nature.UNKNOWN,
            "Check: whether what this library maps is unmapped again, and whether it keeps a cache or a pool.");
    public static final Entry JVM = new Entry(
            "jvm",
            "the JVM's own malloc",
            Nature.JVM,
            Signs.NONE,
            List.of(),
            new Remedy(
                    "Who: -XX:NativeMemoryTracking=summary divides it by the parts of the JVM. Compilers, symbols, interned strings and JNI global references all count here.",
                    (verdict, setting) -> !setting.traits().contains(Vm.Trait.NMT)));
    public static final Entry THREADS = entry(
            "threads",
            Nature.FREED_BY_CALLER,
            "Fix: start these threads once and share them, or end each one; jcmd {pid} Thread.print shows what they run.");
    public static final Entry DEEP_STACKS = entry(
            "deep-stacks",
            Nature.FREED_BY_CALLER,
            "Fix: a stack stays as large as its deepest call. Use fewer of these threads, lower -Xss, or let idle ones end.");
    public static final Entry CLASSES = entry(
            "classes",
            Nature.UNKNOWN,
            "Fix: generate each class once and reuse it, or let go of its loader; a heap dump shows what keeps the loaders.",
            "Guard: -XX:MaxMetaspaceSize turns the kill into a collection, and then an OutOfMemoryError.");
    public static final Entry MAPPINGS = entry(
            "mappings",
            Nature.UNKNOWN,
            "Fix: unmap what is mapped when done with it. A MappedByteBuffer is unmapped only when it is collected; an Arena can be closed.");
    public static final Entry DELETED_FILES = new Entry(
            "deleted-files",
            null,
            Nature.UNKNOWN,
            Signs.NONE,
            List.of("A deleted file keeps its space for as long as it is mapped."),
            Remedy.always(
                    "Fix: unmap a file before deleting it. A MappedByteBuffer is unmapped only when it is collected, so drop it, or map through an Arena and close that."));
    public static final Entry SHARED_MEMORY = new Entry(
            "shared-memory",
            null,
            Nature.UNKNOWN,
            Signs.NONE,
            List.of(
                    "It counts against a container's limit, and the kernel cannot drop it as it drops a mapped file's pages."),
            Remedy.always("Fix: unmap it when done with it, or keep it in a file on a disk."));
    public static final Entry DESCRIPTORS = entry(
            "descriptors", Nature.UNKNOWN, "Fix: close every stream, channel and socket, with try-with-resources.");

    static final Entry DIRECT_CATEGORY = entry(
            "direct-category",
            Nature.FREED_BY_CLEANER,
            "Fix: these are direct buffers and Unsafe. Free or reuse them, and cap the buffers with -XX:MaxDirectMemorySize.");
    static final Entry INTERNAL_CATEGORY = new Entry(
            "internal-category",
            null,
            Nature.UNKNOWN,
            Signs.NONE,
            List.of("On JDK 8 these are direct buffers and Unsafe; later, mostly JNI references and JVMTI agents."));
    static final Entry SYMBOLS =
            entry("symbols", Nature.JVM, "Check: look for String.intern on varied text, and for generated classes.");
    static final Entry COMPILER = new Entry(
            "compiler",
            null,
            Nature.JVM,
            Signs.NONE,
            List.of("This is the working memory of the JIT compilers. One large method can take all of it."));
    static final Entry MONITORS =
            entry("monitors", Nature.JVM, "Check: look for very many objects that are waited on or contended.");

    private RuntimeEntries() {}

    /** Whether an entry only stands in for what was not recognised. */
    public static boolean has(Entry entry) {
        return !Entries.ALL.contains(entry);
    }

    private static Entry entry(String id, Nature nature, String... advice) {
        return new Entry(
                id,
                null,
                nature,
                Signs.NONE,
                List.of(),
                Stream.of(advice).map(Remedy::always).toArray(Remedy[]::new));
    }
}
