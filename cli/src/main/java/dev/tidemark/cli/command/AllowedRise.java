package dev.tidemark.cli.command;

import dev.tidemark.Threshold.Mark;
import dev.tidemark.internal.replay.Replay;
import picocli.CommandLine;

/** How far a figure of a replay may rise above its baseline: {@code peak}, {@code final=20m} or {@code time=50%}. */
record AllowedRise(Replay.Measure measure, double value, boolean share) {
    long allowed(long before) {
        return (long) (share ? before * value : value);
    }

    static final class Converter implements CommandLine.ITypeConverter<AllowedRise> {
        @Override
        public AllowedRise convert(String text) {
            String[] parts = text.split("=", 2);
            Replay.Measure measure = Converters.oneOf(Replay.Measure.values(), parts[0]);
            boolean time = measure == Replay.Measure.TIME;
            if (parts.length == 1) {
                return new AllowedRise(measure, time ? 0.25 : 0.1, true);
            } else if (parts[1].matches("\\d{1,6}(\\.\\d{1,6})?%")) {
                return new AllowedRise(measure, Double.parseDouble(parts[1].replace("%", "")) / 100, true);
            } else if (time) {
                throw new CommandLine.TypeConversionException("time takes a share, such as time=25%");
            }
            try {
                Mark mark = ThresholdArgument.mark(parts[1]);
                return new AllowedRise(measure, mark.value(), mark.share());
            } catch (IllegalArgumentException wrong) {
                throw new CommandLine.TypeConversionException(wrong.getMessage());
            }
        }
    }
}
