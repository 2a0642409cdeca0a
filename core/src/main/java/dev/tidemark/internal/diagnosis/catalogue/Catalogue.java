package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.allocator.Malloc;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the entry for what the evidence shows. */
public final class Catalogue {
    private static final Pattern STANDARD_LIBRARY = Pattern.compile(
            "java|ld-.*|lib(jvm|java|jli|jimage|nio|net|extnet|zip|verify|management\\w*|instrument|jsvml|simdsort|sunec|prefs|rmi|jaas|attach|syslookup"
                    + "|c|m|z|dl|rt|pthread|resolv|nss_\\w+|gcc_s|stdc\\+\\+|unwind|lzma|jemalloc|tcmalloc\\w*|mimalloc)[-.].*|.*tidemark.*");

    private Catalogue() {}

    /** The user's own frame in a stack, if it has one. */
    public static Optional<Frame.Java> userFrame(List<Frame> frames, String main) {
        return UserCode.firstFrame(frames, main);
    }

    /**
     * The entry nearest to the user's own frame, else that of the library as a whole, else one of {@link RuntimeEntries}.
     *
     * @param owner the library that called malloc or mmap
     * @param frames leaf first; empty for memory that was not sampled
     * @param user the user's frame among them
     */
    public static Entry ofStack(String owner, boolean mapped, List<Frame> frames, Frame.@Nullable Java user) {
        return Stacks.entry(owner, frames, user)
                .orElse(
                        owner.equals(Owner.BY_NAME) && !mapped
                                ? RuntimeEntries.BY_NAME
                                : mapped ? RuntimeEntries.LIBRARY_MAPPINGS : RuntimeEntries.LIBRARY);
    }

    /** The entry of the library whose method is the innermost of this stack. */
    public static Optional<Entry> ofMethod(List<Frame> frames) {
        return frames.stream()
                .limit(1)
                .flatMap(frame -> Entries.first(signs -> Signs.has(frame.name(), signs.methods())).stream())
                .findFirst();
    }

    /** The entry of the library that took a pooled buffer with this stack. */
    public static Entry ofBuffers(List<Frame> frames, Frame.@Nullable Java user) {
        return Stacks.nearestToTheUser(Owner.JVM, frames, user).orElse(ofNettysPool());
    }

    public static Entry ofNettysPool() {
        return ofClass("io.netty.buffer.PoolChunk").orElseThrow();
    }

    public static boolean queuesBuffers(Entry entry) {
        return !entry.signs().queues().isEmpty();
    }

    public static Entry ofChildren() {
        return ofThreads("process reaper").orElseThrow();
    }

    /** Whether a stack only made Netty's pool take a new chunk, and so says nothing of who has the buffers. */
    public static boolean growsNettysPool(List<Frame> frames) {
        return frames.stream()
                .anyMatch(
                        frame -> Signs.has(frame.name(), ofNettysPool().signs().frames()));
    }

    /** Divides block sizes into groups that each belong to one kind of object. Every size is in one group. */
    public static List<BlockGroup> ofBlocks(List<Malloc.Blocks> sizes, Setting setting) {
        return BlockGroups.of(sizes, setting);
    }

    /** The entry whose threads have names of this pattern. */
    public static Optional<Entry> ofThreads(String pattern) {
        return Entries.first(signs -> signs.threads().stream().anyMatch(pattern::startsWith));
    }

    /** The entry whose memory instances of this class hold. */
    public static Optional<Entry> ofClass(String name) {
        return Entries.first(signs -> Signs.has(name, signs.classes()));
    }

    /** How the name of the library starts that has the native methods of this class. */
    public static Optional<String> libraryOfClass(String name) {
        return ofClass(name)
                .flatMap(entry -> Stream.concat(
                                entry.signs().libraries().stream(),
                                Stream.of(entry.signs().owner()))
                        .filter(library -> library.startsWith("lib") && !library.equals(Owner.JVM))
                        .findFirst());
    }

    /** The entry for all of the library that this one is a part of, as a cache is of a database, or else the same entry. */
    public static Entry whole(Entry part) {
        return Entries.first(signs -> Signs.has(part.signs().owner(), signs.libraries()))
                .orElse(part);
    }

    /** The entry of a library on this path that queues the buffers of another's pool, and so has a remedy of its own. */
    public static Optional<Entry> ofQueue(List<String> path) {
        return Entries.first(signs -> path.stream().anyMatch(step -> Signs.has(step, signs.queues())));
    }

    /** The entry for mapped files whose paths have this pattern. */
    public static Entry ofFiles(String pattern, boolean deleted) {
        if (pattern.equals(Row.Child.SHARED_ANONYMOUS)
                || Stream.of("/memfd:", "/SYSV", "/dev/shm/").anyMatch(pattern::startsWith)) {
            return RuntimeEntries.SHARED_MEMORY;
        }
        String name = pattern.substring(Math.max(0, pattern.lastIndexOf('/')));
        return Entries.first(signs -> Signs.has(name, signs.files()))
                .orElse(deleted ? RuntimeEntries.DELETED_FILES : RuntimeEntries.MAPPINGS);
    }

    /** The entry for class loaders of this type. */
    public static Entry ofLoaders(String type) {
        return Entries.first(signs -> Signs.has(type, signs.loaders())).orElse(RuntimeEntries.CLASSES);
    }

    /** The entry of a library that is there and may call malloc unseen. That does not prove that it holds anything. */
    public static Optional<Entry> pastTheHooks(Setting setting) {
        return Entries.first(signs -> signs.pastTheHooks().test(setting));
    }

    /** The entry for a category of HotSpot's NMT, of Native Image or of OpenJ9. */
    public static Optional<Entry> ofCategory(String name) {
        String leaf = name.substring(name.lastIndexOf('/') + 1).strip();
        if (name.contains("Unsafe") || name.equals("Other") || leaf.equals("Direct Byte Buffers")) {
            return Optional.of(RuntimeEntries.DIRECT_CATEGORY);
        }
        return Optional.ofNullable(
                switch (name.contains("Classes") ? "Classes" : name.contains("Threads") ? "Thread" : leaf) {
                    case "Internal" -> RuntimeEntries.INTERNAL_CATEGORY;
                    case "Thread", "Threading" -> RuntimeEntries.THREADS;
                    case "Class", "Metaspace" -> RuntimeEntries.CLASSES;
                    case "Classes" -> RuntimeEntries.CLASSES_OF_OPENJ9;
                    case "Symbol" -> RuntimeEntries.SYMBOLS;
                    case "Compiler", "Arena Chunk" -> RuntimeEntries.COMPILER;
                    case "Object Monitors" -> RuntimeEntries.MONITORS;
                    default -> null;
                });
    }

    /** Whether a known library brought this class. It is false for the JDK's classes and for the user's own. */
    public static boolean isLibraryClass(String className) {
        return !UserCode.isJdk(className) && UserCode.isLibrary(className);
    }

    /** Whether the JDK, the system or Tidemark brought this library, rather than the application. */
    public static boolean isStandard(String library) {
        return STANDARD_LIBRARY.matcher(library).matches();
    }
}
