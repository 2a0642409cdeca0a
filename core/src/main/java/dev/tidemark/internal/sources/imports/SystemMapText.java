package dev.tidemark.internal.sources.imports;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.linux.ListedMappings;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code jcmd System.map}. It has resident sizes from JDK 24. */
final class SystemMapText {
    static final Pattern START = Pattern.compile("Memory mappings:");
    private static final Pattern ROW =
            Pattern.compile("(?m)^ *+0x([0-7]\\p{XDigit}{15}) ?- ?0x([0-7]\\p{XDigit}{15}) +\\d+ +([r-][w-][x-][ps]) +"
                    + "(?:(\\d{1,16}) +\\d+ +\\d+[KMG] +(\\S+)|\\p{XDigit}+)(.*)");
    private static final Pattern STACK = Pattern.compile("STACK(?:-\\d+-(\\S+)|\\(\\d+ \"(.*)\"\\))");
    private static final Pattern TAG = Pattern.compile("[A-Z]{2,}");
    private static final Pattern FILE = Pattern.compile("(?:^| )([/\\[].*)");
    private static final Pattern PID = Pattern.compile("(?m)^ *+(\\d{1,7}): *\\R *Memory mappings");
    private static final Pattern SIZE = Pattern.compile("(?:total vsize of|vsize:) (\\d{1,16})");
    private static final Pattern RSS = Pattern.compile(" rss: (\\d{1,16})");
    private static final Pattern COMMITTED = Pattern.compile(" committed: (\\d{1,16})");

    private SystemMapText() {}

    static Optional<MemoryMap> parse(String text) {
        List<Mapping> mappings = new ArrayList<>();
        List<Region> known = new ArrayList<>();
        boolean resident = false;
        for (Matcher row = ROW.matcher(text); row.find(); ) {
            long start = Long.parseLong(row.group(1), 16);
            long end = Long.parseLong(row.group(2), 16);
            String rest = row.group(6).strip();
            Matcher stack = STACK.matcher(rest);
            Matcher tag = TAG.matcher(rest);
            Matcher file = FILE.matcher(rest);
            boolean named = stack.lookingAt();
            if (named) {
                known.add(new Region(
                        start,
                        end,
                        Kind.THREAD_STACKS,
                        Names.pattern(Objects.requireNonNullElse(stack.group(1), stack.group(2))),
                        Basis.MEASURED));
            } else if (tag.lookingAt()) {
                known.add(NmtDetail.region(start, end, tag.group()));
            }
            resident |= row.group(4) != null;
            boolean noHuge = row.group(5) != null && row.group(5).contains("nothp");
            mappings.add(Mapping.listed(
                    start,
                    end,
                    Mapping.flags(row.group(3)) | (noHuge ? Mapping.NO_HUGE : 0),
                    0,
                    !named && file.find() ? file.group(1) : "",
                    row.group(4) == null ? 0 : Long.parseLong(row.group(4)),
                    0));
        }
        AddressSpace space = ListedMappings.withoutFlags(mappings);
        if (space.mappings().isEmpty()) {
            return Optional.empty();
        }
        Long size = Texts.number(SIZE, text);
        Category total = size == null
                ? null
                : new Category(
                        Breakdown.TOTAL,
                        size,
                        Objects.requireNonNullElse(Texts.number(COMMITTED, text), space.committed(0, Long.MAX_VALUE)),
                        null,
                        null);
        return Optional.of(new MemoryMap(
                "System.map", Texts.number(PID, text), space, resident, known, total, Texts.number(RSS, text)));
    }
}
