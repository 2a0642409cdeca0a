package dev.tidemark.internal.diagnosis;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.diagnosis.catalogue.Entry;
import dev.tidemark.internal.diagnosis.catalogue.Nature;
import dev.tidemark.internal.diagnosis.rules.Identified;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.AccountPeak;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the stacks of one line hold together, or those of a pool or of the JVM itself.
 *
 * @param ofJvm whether it is the JVM's own working memory
 * @param frames those of the largest stack, leaf first; empty for what the library holds beyond its samples
 * @param line the user's own frame among them
 * @param api what the memory is, or else its library
 * @param course what they held over time, as far as that was read
 */
public record StackTotal(
        String library,
        boolean ofJvm,
        long live,
        long atPeak,
        List<Frame> frames,
        @Nullable Frame line,
        String api,
        Series course,
        @Nullable AccountPeak peak) {
    public StackTotal {
        frames = List.copyOf(frames);
    }

    /** The largest first. */
    static List<StackTotal> of(Identified root) {
        List<StackTotal> totals = new ArrayList<>();
        for (Identified library :
                root.all().filter(part -> part.type() == Account.Type.LIBRARY).toList()) {
            long unsampled = library.account().bytes().last();
            for (Identified stacks :
                    library.all().filter(StackTotal::isSmallestGroup).toList()) {
                Account account = stacks.account();
                long live = account.bytes().last();
                totals.add(new StackTotal(
                        library.name(),
                        stacks.nature() == Nature.JVM,
                        live,
                        account.peak() == null ? live : account.peak().bytes(),
                        account.marks().frames(),
                        stacks.line(),
                        Optional.ofNullable(stacks.entry())
                                .flatMap(Entry::subject)
                                .orElse(library.name()),
                        account.bytes(),
                        account.peak()));
                unsampled -= live;
            }
            if (unsampled >= MIB && !library.children().isEmpty()) {
                totals.add(new StackTotal(
                        library.name(),
                        library.name().equals(Owner.JVM),
                        unsampled,
                        0,
                        List.of(),
                        null,
                        library.name(),
                        Series.UNKNOWN,
                        null));
            }
        }
        totals.sort(Comparator.comparingLong(total -> -Math.max(total.live(), total.atPeak())));
        return totals;
    }

    private static boolean isSmallestGroup(Identified part) {
        return part.type() == Account.Type.STACK
                && part.children().stream().noneMatch(child -> child.type() == Account.Type.STACK);
    }
}
