package dev.tidemark.internal.diagnosis.catalogue;

import static dev.tidemark.internal.diagnosis.catalogue.EntryBuilder.entry;

import dev.tidemark.internal.evidence.Verdict;
import dev.tidemark.internal.runtime.Vm;

/** The parts of the runtime, which stand in where no library or API is recognised. */
public final class RuntimeEntries {
    private static final String DEFINE_ONCE = "Fix: define each class once and reuse it, or let go of its loader.";

    public static final Entry LIBRARY = entry("library", Nature.UNKNOWN)
            .advice(EntryBuilder.CHECK_THE_LIBRARY)
            .build();
    public static final Entry LIBRARY_MAPPINGS = entry("library-mappings", Nature.UNKNOWN)
            .advice("Check: whether what this library maps is unmapped again, and whether it keeps a cache or a pool.")
            .build();
    public static final Entry JVM = entry("jvm", Nature.JVM)
            .subject("the JVM's own malloc")
            .advice(
                    "Who: -XX:NativeMemoryTracking=summary divides all of it by the parts of the JVM.",
                    (verdict, setting) -> !setting.traits().contains(Vm.Trait.NMT))
            .build();
    public static final Entry THREADS = entry("threads", Nature.FREED_BY_CALLER)
            .advice(
                    "Fix: start these threads once and share them, or end each one; jcmd {pid} Thread.print shows what they run.")
            .build();
    public static final Entry DEEP_STACKS = entry("deep-stacks", Nature.FREED_BY_CALLER)
            .advice(
                    "Fix: a stack stays as large as its deepest call. Use fewer of these threads, or let idle ones end.")
            .build();
    public static final Entry CLASSES = entry("classes", Nature.UNKNOWN)
            .advice(DEFINE_ONCE)
            .advice("Who: tidemark holders {pid} shows what keeps the loaders.")
            .advice("Guard: -XX:MaxMetaspaceSize turns the kill into a collection, and then an OutOfMemoryError.")
            .build();
    public static final Entry MAPPINGS = mapped(entry("mappings", Nature.UNKNOWN));
    public static final Entry DELETED_FILES = mapped(
            entry("deleted-files", Nature.UNKNOWN).fact("A deleted file keeps its space for as long as it is mapped."));
    public static final Entry SHARED_MEMORY = entry("shared-memory", Nature.UNKNOWN)
            .fact(
                    "It counts against a container's limit, and the kernel cannot drop it as it drops a mapped file's pages.")
            .advice(
                    "Fix: if your Java code maps it, map through an Arena, close that when done, and delete the file.",
                    (verdict, setting) -> !setting.jdkBefore(22))
            .build();
    public static final Entry DESCRIPTORS = entry("descriptors", Nature.UNKNOWN)
            .advice("Fix: close every stream, channel and socket, with try-with-resources.")
            .build();

    static final Entry DIRECT_CATEGORY = entry("direct-category", Nature.FREED_BY_CLEANER)
            .fact(
                    "These are direct buffers, FFM arenas and Unsafe, of the program or of any library. Each has a remedy of its own.")
            .build();
    static final Entry INTERNAL_CATEGORY = entry("internal-category", Nature.UNKNOWN)
            .fact("On JDK 8 these are direct buffers and Unsafe; later, mostly JNI references and JVMTI agents.")
            .build();
    static final Entry CLASSES_OF_OPENJ9 =
            entry("classes-of-openj9", Nature.UNKNOWN).advice(DEFINE_ONCE).build();
    public static final Entry SYMBOLS = entry("symbols", Nature.JVM)
            .subject("the JVM's symbols and interned strings")
            .advice(
                    "Fix: do not call String.intern on text that varies, such as keys that never repeat.",
                    (verdict, setting) -> verdict == Verdict.AWAITING_GC)
            .advice(
                    "Check: look for String.intern on varied text, and for generated classes.",
                    (verdict, setting) -> verdict != Verdict.AWAITING_GC)
            .build();

    public static final Entry COMPILER = entry("compiler", Nature.JVM)
            .subject("the JIT compiler's arenas")
            .fact(
                    "This is the working memory of the JIT compilers. One large method can take all of it, and it is freed when that compilation ends.")
            .build();

    public static final Entry MONITORS = entry("monitors", Nature.JVM)
            .subject("the JVM's monitors")
            .fact(
                    "An object gets a monitor when a thread waits on it, contends for it, or hashes it while locked. The JVM frees idle ones only when they are many for its number of threads.")
            .advice(
                    "Flag: -XX:+UnlockDiagnosticVMOptions -XX:GuaranteedAsyncDeflationInterval=1000 frees idle monitors every second (JDK 17.0.8 and later).",
                    (verdict, setting) -> !setting.jdkBefore(17))
            .advice("Check: look for very many objects that are waited on or contended.")
            .build();

    public static final Entry JNI_REFERENCES = entry("jni-references", Nature.JVM)
            .subject("JNI references")
            .advice(
                    "Fix: in the native code, match each NewGlobalRef with DeleteGlobalRef. On a thread that never returns to Java, call DeleteLocalRef too.")
            .build();

    public static final Entry ENDED_THREADS = entry("ended-threads", Nature.JVM)
            .subject("attached threads that have ended")
            .fact(
                    "Native code attached these threads to the JVM, and let them end without telling it. The JVM keeps its record of each, and every pause takes longer for them.")
            .fact("The threads are counted, but their size is an estimate of 5 to 7 KiB each.")
            .advice(
                    "Fix: in the native code, call DetachCurrentThread before a thread ends that called AttachCurrentThread.")
            .build();
    public static final Entry LIBRARY_COPIES = entry("library-copies", Nature.UNKNOWN)
            .fact(
                    "A library that is unpacked under a new name is loaded anew, with all its variables. It stays for as long as the class loader that loaded it.")
            .advice("Fix: load the library once, and share the object that unpacks it.")
            .build();
    public static final Entry FILES_IN_MEMORY = entry("files-in-memory", Nature.FREED_BY_CALLER)
            .fact(
                    "That folder is on a tmpfs. Its files are no part of RSS, but they count against a container's limit, and they stay after the JVM has ended.")
            .fact(
                    "The JVM's user owns the files, and the JVM made enough writes to have filled them. Another process of that user could have too.")
            .advice(
                    "Fix: close and delete each file when done with it. A deleted file keeps its memory for as long as it is open.")
            .build();
    public static final Entry BY_NAME = entry("by-name", Nature.UNKNOWN)
            .subject("C's malloc, called through FFM or JNA")
            .advice("Fix: call C's free for each block. No arena and no collection frees it.")
            .build();

    public static final Entry GROWING_CHILD = entry("growing-child", Nature.UNKNOWN)
            .advice(
                    "Check: whether that program is meant to take so much. A container's limit counts it together with the JVM.")
            .build();

    private RuntimeEntries() {}

    /** Whether an entry only stands in for what was not recognised. */
    public static boolean has(Entry entry) {
        return !Entries.ALL.contains(entry);
    }

    private static Entry mapped(EntryBuilder files) {
        return files.fact("A MappedByteBuffer is unmapped only when it is collected.")
                .advice(
                        "Fix: if your own code maps them, map through an Arena, and close that when done.",
                        (verdict, setting) -> !setting.jdkBefore(22))
                .advice(
                        "Fix: if your own code maps them, you can read them with FileChannel.read instead of mapping them.")
                .build();
    }
}
