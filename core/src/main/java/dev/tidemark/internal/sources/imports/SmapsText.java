package dev.tidemark.internal.sources.imports;

import static dev.tidemark.internal.base.Sizes.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.linux.ListedMappings;
import dev.tidemark.internal.linux.Smaps;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code smaps} or {@code maps}, among whatever else a text has. */
final class SmapsText {
    private static final Pattern HEADER =
            Pattern.compile("(\\p{XDigit}{1,16})-\\p{XDigit}{1,16} [r-][w-][x-][ps] \\p{XDigit}{1,16} \\w+:\\w+ \\d");
    private static final Pattern FIELD = Pattern.compile("(?:Rss|Pss|AnonHugePages): +\\d{1,12} kB|VmFlags:.*");
    private static final int MAX_LINE = 20_000;
    /** What is larger has merged with other memory. */
    private static final long LARGEST_STACK = 8 * MIB;

    static final int MAX_MAPS = 1_000;

    private final List<MemoryMap> maps = new ArrayList<>();
    private final ByteArrayOutputStream lines = new ByteArrayOutputStream();
    private long first;
    private boolean resident;
    private boolean flagged;

    private SmapsText() {}

    static List<MemoryMap> all(String text) {
        SmapsText reader = new SmapsText();
        text.lines().map(String::strip).filter(line -> line.length() < MAX_LINE).forEach(reader::line);
        reader.finish();
        return reader.maps;
    }

    static Problem tooMany() {
        return new Problem("a file has over " + Sizes.count(MAX_MAPS) + " memory maps", "give a part of it");
    }

    private void line(String line) {
        Matcher header = HEADER.matcher(line);
        if (header.lookingAt()) {
            long start = Long.parseUnsignedLong(header.group(1), 16);
            // A loop has appended the next one.
            if (start >= 0 && start <= first) {
                finish();
            }
            first = lines.size() == 0 ? start : first;
        } else if (lines.size() > 0 && FIELD.matcher(line).matches()) {
            resident |= line.startsWith("Rss");
            flagged |= line.startsWith("VmFlags");
        } else {
            return;
        }
        lines.writeBytes((line + "\n").getBytes(UTF_8));
    }

    private void finish() {
        try {
            AddressSpace listed =
                    Smaps.read(new ByteArrayInputStream(lines.toByteArray())).space();
            // Linux 3.4 to 4.4 mark the stack of each thread.
            Predicate<Mapping> isStack = mapping -> mapping.path().startsWith("[stack:");
            List<Region> stacks = listed.mappings().stream()
                    .filter(isStack)
                    .map(stack -> NmtDetail.region(
                            stack.start(), Math.min(stack.end(), stack.start() + LARGEST_STACK), "Thread Stack"))
                    .toList();
            AddressSpace space = new AddressSpace(listed.mappings().stream()
                    .map(each -> isStack.test(each)
                            ? Mapping.listed(
                                    each.start(), each.end(), each.flags(), 0, "", each.rss(), each.hugePages())
                            : each)
                    .toList());
            if (!space.mappings().isEmpty()) {
                maps.add(new MemoryMap(
                        resident ? "smaps" : "memory map",
                        null,
                        flagged ? space : ListedMappings.withoutFlags(space.mappings()),
                        resident,
                        stacks,
                        null,
                        null));
            }
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        if (maps.size() > MAX_MAPS) {
            throw tooMany();
        }
        lines.reset();
        resident = false;
        flagged = false;
    }
}
