package dev.tidemark.internal.tracker;

import static dev.tidemark.internal.base.Sizes.KIB;

import dev.tidemark.internal.image.AddressSpace;
import dev.tidemark.internal.image.Mapping;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The short form of {@code smaps} that the tracker kept from near the highest RSS.
 *
 * @param omitted resident bytes of the mappings that found no room
 * @param tracked live malloc bytes at that time
 */
public record SavedMappings(long millis, AddressSpace space, long omitted, long tracked) {
    private static final int TEXT = 32;

    private static final Pattern LINE = Pattern.compile(
            "([0-9a-f]{1,15})-([0-9a-f]{1,15}) ([-rwxps]{4}) ([0-9a-f]{1,15}) (\\d{1,11}) (r?h?)\\. (.*)");

    static Optional<SavedMappings> of(StateBytes bytes) {
        long copy = bytes.word(StateLayout.WHOLE_SMAPS);
        if (copy != 1 && copy != 2) {
            return Optional.empty();
        }
        int at = StateLayout.SMAPS.at((int) copy - 1);
        List<Mapping> mappings = new ArrayList<>();
        long next = 0;
        for (String text : bytes.text(
                        at + TEXT, (int) Math.min(bytes.figure(at + 8), StateLayout.SMAPS.rowSize() - TEXT))
                .split("\n")) {
            Matcher line = LINE.matcher(text);
            Mapping mapping = line.matches() ? mapping(line) : null;
            // The kernel repeats a mapping that changes while it is being read.
            if (mapping != null && mapping.start() >= next && mapping.size() > 0) {
                mappings.add(mapping);
                next = mapping.end();
            }
        }
        return mappings.isEmpty()
                ? Optional.empty()
                : Optional.of(new SavedMappings(
                        bytes.figure(at), new AddressSpace(mappings), bytes.figure(at + 16), bytes.figure(at + 24)));
    }

    private static Mapping mapping(Matcher line) {
        int flags = Mapping.flags(line.group(3))
                | (line.group(6).contains("r") ? Mapping.NO_RESERVE : 0)
                | (line.group(6).contains("h") ? Mapping.NO_HUGE : 0);
        return Mapping.listed(
                Long.parseLong(line.group(1), 16),
                Long.parseLong(line.group(2), 16),
                flags,
                Long.parseLong(line.group(4), 16),
                line.group(7),
                KIB * Long.parseLong(line.group(5)),
                0);
    }
}
