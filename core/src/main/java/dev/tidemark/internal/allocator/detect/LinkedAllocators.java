package dev.tidemark.internal.allocator.detect;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.allocator.AllocatorWalk;
import dev.tidemark.internal.allocator.BlockListener;
import dev.tidemark.internal.allocator.WalkRequest;
import dev.tidemark.internal.allocator.glibc.Glibc;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.image.MemoryReader;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.ledger.Row;
import dev.tidemark.internal.linux.Library;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Finds the allocators that serve a part of a process: one that is linked into a library, or glibc's beside a replacement. */
public final class LinkedAllocators {
    /** Less memory than this without an owner is not worth a search. */
    private static final long WORTH_A_SEARCH = 4 * MIB;

    /** The libraries of the JDK and of the system. None has an allocator, and the JVM has very many variables. */
    private static final Pattern WITHOUT = Pattern.compile(
            "ld-.*|lib(?:jvm|java|jli|jimage|nio|net|zip|c|m|z|dl|rt|pthread|gcc_s|stdc\\+\\+|tidemark)[-.].*");

    /** What one of them has. Its ranges are claimed under {@link #name}. */
    public record Linked(String library, AllocatorWalk walk) {
        public String name() {
            return library + Row.Child.OWN_ALLOCATOR + walk.malloc().allocator();
        }
    }

    private LinkedAllocators() {}

    /** Claims their memory as their libraries' mappings. {@code main} names the allocator of the process, which has had its turn. */
    public static List<Linked> claim(MemoryReader reader, Claims claims, Deadline deadline, String main) {
        List<Linked> found = new ArrayList<>();
        if (unclaimed(reader, claims) < WORTH_A_SEARCH) {
            return found;
        }
        if (Allocators.REPLACEMENTS.contains(main) && Glibc.hasArenas(reader.space())) {
            // FFM's default lookup finds the C library's own malloc, whatever is preloaded.
            attempt("libc.so.6", new Glibc()::walk, reader, claims, deadline).ifPresent(found::add);
        }
        for (Mapping code : reader.space().mappings()) {
            String file = code.fileName();
            Library library = code.file()
                            && code.has(Mapping.EXECUTE)
                            && !WITHOUT.matcher(file).matches()
                            && !file.startsWith("lib" + main)
                    ? Library.at(reader, code).orElse(null)
                    : null;
            for (String name : library == null || deadline.passed() ? List.<String>of() : Allocators.REPLACEMENTS) {
                attempt(
                                Names.library(file),
                                request -> Allocators.walk(name, request, Objects.requireNonNull(library)),
                                reader,
                                claims,
                                deadline)
                        .ifPresent(found::add);
            }
        }
        return found;
    }

    private static long unclaimed(MemoryReader reader, Claims claims) {
        return reader.space().mappings().stream()
                .filter(Mapping::holdsBlocks)
                .mapToLong(mapping -> claims.gaps(mapping.start(), mapping.end()).stream()
                        .mapToLong(gap -> reader.pages().resident(mapping, gap.start(), gap.end()))
                        .sum())
                .sum();
    }

    private static Optional<Linked> attempt(
            String library,
            Function<WalkRequest, Optional<AllocatorWalk>> walker,
            MemoryReader reader,
            Claims claims,
            Deadline deadline) {
        Claims own = claims.copy();
        Optional<Linked> linked = walker.apply(new WalkRequest(reader, own, deadline, null, BlockListener.NONE))
                .map(walk -> new Linked(library, walk));
        linked.ifPresent(each -> own.all()
                .forEach(region -> claims.add(
                        new Region(region.start(), region.end(), Kind.NATIVE_MAPPINGS, each.name(), region.basis()))));
        return linked;
    }
}
