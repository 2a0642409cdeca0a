package dev.tidemark.internal.evidence;

import dev.tidemark.internal.runtime.JvmPart;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A part of a process's memory, over time. Its children are parts of it, though they need not add up to it.
 *
 * @param name a row's id, a library's file name, the pattern of some threads' names, and so on
 * @param count of its threads, classes, mappings, descriptors or blocks
 * @param peak a high mark that may lie between the readings
 */
public record Account(
        Type type,
        String name,
        Resolution resolution,
        Series bytes,
        Series count,
        @Nullable AccountPeak peak,
        Marks marks,
        List<Account> children) {
    /** The name of the account that has all of malloc, the libraries and what is unattributed. */
    public static final String NATIVE = "native";

    /** The name of the account that has all child processes. */
    public static final String CHILDREN = "child-processes";

    public Account {
        children = List.copyOf(children);
    }

    public enum Type {
        RSS,
        HEAP,
        /** A row that grows only up to a size that is set, such as the code cache. */
        BOUNDED,
        METASPACE,
        THREADS,
        MAPPED_FILES,
        /** A library that is loaded from several files. */
        LIBRARY_COPIES,
        DESCRIPTORS,
        /** Child processes, whose memory is no part of RSS. */
        PROCESSES,
        /** Files on a file system in memory, which are no part of RSS either. */
        FILES_IN_MEMORY,
        /** Freed memory that malloc keeps. */
        RETAINED,
        /** The sum of malloc, libraries' mappings and what is unattributed. */
        NATIVE,
        /** RSS beyond what the JVM has committed, where there is no ledger. */
        BEYOND_JVM,
        /** The part of malloc that the tracker did not see being allocated, which without the tracker is all of it. */
        MALLOC,
        UNATTRIBUTED,
        LIBRARY,
        STACK,
        /** Malloc's blocks of one size. */
        BLOCKS,
        /** What the allocator that is linked into a library has in use. */
        LINKED_ALLOCATOR,
        /** A {@link JvmPart}, by its label. */
        JVM_PART,
        /** A category of NMT, or of what stands for it in another JVM. */
        JVM_CATEGORY,
        /** A category that the program itself has named. */
        NAMED_CATEGORY;

        /** Whether its memory counts against the container's limit, but is no part of RSS. */
        public boolean isBesideRss() {
            return this == PROCESSES || this == FILES_IN_MEMORY;
        }
    }

    public enum Resolution {
        /** Counted as it was allocated. */
        EXACT,
        /** Estimated from sampled allocations. */
        SAMPLED,
        /** Sampled at the end only, and before that taken from the course of its library. */
        INFERRED,
        /** Resident pages, which also grow when old memory is first written to. */
        LEDGER,
        /** So rounded or incomplete that a change means nothing. */
        ROUNDED
    }

    static Account of(Type type, String name, Series bytes, Series count, List<Account> children) {
        return new Account(type, name, Resolution.LEDGER, bytes, count, null, Marks.NONE, children);
    }

    /** This account and all below it, parents first. */
    public Stream<Account> all() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(Account::all));
    }

    /** The most that it is known to have held. */
    public long highest() {
        long highest = peak == null ? 0 : peak.bytes();
        for (Series.Reading reading : bytes.points()) {
            highest = Math.max(highest, reading.value());
        }
        return highest;
    }
}
