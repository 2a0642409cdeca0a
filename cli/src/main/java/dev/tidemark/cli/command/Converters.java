package dev.tidemark.cli.command;

import dev.tidemark.Threshold.Mark;
import dev.tidemark.cli.common.Ids;
import dev.tidemark.cli.common.ThreadTable;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.evidence.Verdict;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;

/** Parses option values as people type them. */
final class Converters {
    private Converters() {}

    /** Parses a time such as {@code 500ms}, {@code 30s}, {@code 1.5m} or {@code 2h}. A bare number is seconds. */
    static final class TimeSpan implements CommandLine.ITypeConverter<Duration> {
        private static final Pattern SPAN = Pattern.compile("(\\d{1,6}(?:\\.\\d{1,6})?) ?(ms|s|m|min|h|d|)");

        @Override
        public Duration convert(String text) {
            Matcher span = SPAN.matcher(text.toLowerCase(Locale.ROOT));
            if (!span.matches()) {
                throw new CommandLine.TypeConversionException(
                        "'" + text + "' is not a duration such as 500ms, 30s or 2m");
            }
            long unit =
                    switch (span.group(2)) {
                        case "ms" -> 1;
                        case "m", "min" -> 60_000;
                        case "h" -> 3_600_000;
                        case "d" -> 86_400_000;
                        default -> 1_000;
                    };
            return Duration.ofMillis(Math.round(Double.parseDouble(span.group(1)) * unit));
        }
    }

    /** The constant that a word names, whatever its case, dashes and underscores. */
    static <E extends Enum<E>> Optional<E> constant(E[] constants, String word) {
        String bare = word.replaceAll("[-_]", "");
        return Stream.of(constants)
                .filter(each -> each.name().replace("_", "").equalsIgnoreCase(bare))
                .findFirst();
    }

    static <E extends Enum<E>> E oneOf(E[] constants, String word) {
        return constant(constants, word)
                .orElseThrow(() -> new CommandLine.TypeConversionException("'" + word + "' is not one of "
                        + Stream.of(constants).map(Ids::of).collect(Collectors.joining(", "))));
    }

    static final class OrderName implements CommandLine.ITypeConverter<ThreadTable.Order> {
        @Override
        public ThreadTable.Order convert(String text) {
            return oneOf(ThreadTable.Order.values(), text);
        }
    }

    static final class VerdictName implements CommandLine.ITypeConverter<Verdict> {
        @Override
        public Verdict convert(String text) {
            return oneOf(Verdict.values(), text);
        }
    }

    /** A size with its unit, as people and Kubernetes write it. */
    static long size(String text, long least) {
        try {
            Mark size = ThresholdArgument.mark(text);
            if (!size.share() && size.value() >= least) {
                return (long) size.value();
            }
        } catch (IllegalArgumentException noSize) {
            throw new CommandLine.TypeConversionException("'" + text + "' is not a size such as 100m or 1g");
        }
        throw new CommandLine.TypeConversionException("'" + text + "' is not a size of at least " + Sizes.of(least));
    }
}
