package dev.tidemark.internal.holders;

import dev.tidemark.internal.allocator.Malloc;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A place where memory piles up. Each byte is in one holder only.
 *
 * @param path from the root to the pile. A field reads {@code pkg.Class.field}, a collection is its class, and any other step
 *     is a phrase with a space in it, such as {@code thread "main"}
 * @param type what the pile is full of: a Java class, a C++ type, or a phrase such as {@code blocks of 4,096 bytes}
 * @param count how many of those there are
 * @param malloc the usable bytes of its blocks, whether they are resident or not
 * @param mapped the resident bytes of its mappings
 * @param through the classes or C++ types from the pile's members down to where most of its bytes are
 * @param sizes the block sizes that have most of {@code malloc}, largest total first. Their resident bytes are not known
 * @param alsoHeldBy another field or root that reaches the pile, or a member of it, by a path of its own
 * @param task for a pile of threads, the class of what one of them runs
 */
public record Holder(
        State state,
        List<String> path,
        String type,
        long count,
        long heap,
        long malloc,
        long mapped,
        List<String> through,
        List<Malloc.Blocks> sizes,
        Set<Trait> traits,
        @Nullable String alsoHeldBy,
        @Nullable String task) {
    public static final String FINALIZER_QUEUE = "the Finalizer thread's queue";
    public static final String CLEANERS = "cleaners and finalizers";
    public static final String CLEANING_ACTIONS = "cleaning actions that refer to their own objects";
    public static final String JNI_REFERENCES = "JNI global references";

    public static final String JNI_LOCALS = "JNI local references";

    /** The root of dead objects that no cleaner and no finalizer watches. */
    public static final String WEAKLY = "only weak references reach it";

    /** These roots say nothing of whose the memory is. */
    public static final String STACKS = "threads' stacks and thread-local variables";

    public static final String NOT_FOUND = "no holder was found";

    public static final String NUMBERS = "numbers in the heap that may be addresses";
    public static final String UNKNOWN_MAPPINGS = "mappings with no known holder";

    public Holder {
        path = List.copyOf(path);
        through = List.copyOf(through);
        sizes = List.copyOf(sizes);
        traits = Set.copyOf(traits);
    }

    /** The ids are a contract. */
    public enum State {
        REACHABLE,
        /** Only a cleaner, a finalizer or a weak reference reaches it. */
        AWAITING_GC,
        /** A library's or the JVM's own variables hold it. */
        NATIVE,
        /** Nothing points to it. */
        ORPHANED;

        public String id() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    public enum Trait {
        /** Only soft references reach it, so the JVM drops it before its heap is full. */
        SOFT,
        /** Most of its native bytes are parts of larger blocks, as the buffers that a pool has lent are. */
        SLICES,
        /** It is the sum of what is too small for a row of its own, and no one place. */
        REST,
        /** Its root is the JVM's own variables. */
        JVM,
        /** The last field on its path is a {@code ThreadLocal}, of which each thread has a value. */
        THREAD_LOCAL,
        /** It is in a map that removes its eldest entry. */
        EVICTS
    }

    public long bytes() {
        return heap + malloc + mapped;
    }

    /** Whether it names somebody: a Java object, a library or the JVM. */
    public boolean isOwner() {
        return state == State.REACHABLE
                || state == State.AWAITING_GC
                || (state == State.NATIVE
                        && !traits.contains(Trait.REST)
                        && Collections.disjoint(path, List.of(STACKS, NUMBERS, UNKNOWN_MAPPINGS)));
    }

    /** What tells it from the others, and stays the same from one walk to the next. */
    public String key() {
        return state.id() + " " + String.join(" > ", path) + (state == State.REACHABLE ? "" : ": " + type);
    }
}
