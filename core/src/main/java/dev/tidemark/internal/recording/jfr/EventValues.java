package dev.tidemark.internal.recording.jfr;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.tracker.Frame;
import java.util.List;
import java.util.Objects;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedObject;
import jdk.jfr.consumer.RecordedStackTrace;
import org.jspecify.annotations.Nullable;

/** The fields of one event. Any may be missing, or of no use: a negative number is missing. */
record EventValues(RecordedObject event) {
    @Nullable
    Long known(String field) {
        return raw(field) instanceof Number number && number.longValue() >= 0 && number.longValue() < Sizes.IMPOSSIBLE
                ? number.longValue()
                : null;
    }

    long number(String field) {
        return Objects.requireNonNullElse(known(field), 0L);
    }

    @Nullable
    Double share(String field) {
        return raw(field) instanceof Float share && share >= 0 && Float.isFinite(share)
                ? Double.valueOf(share.doubleValue())
                : null;
    }

    String text(String field) {
        return raw(field) instanceof String text ? text : "";
    }

    boolean flag(String field) {
        return raw(field) instanceof Boolean flag && flag;
    }

    @Nullable
    Object raw(String field) {
        return event.hasField(field) ? event.getValue(field) : null;
    }

    /** The event's stack, leaf first. */
    List<Frame> frames() {
        try {
            return raw("stackTrace") instanceof RecordedStackTrace stack
                    ? stack.getFrames().stream().map(EventValues::frame).toList()
                    : List.of();
        } catch (RuntimeException damaged) {
            return List.of();
        }
    }

    private static Frame frame(RecordedFrame frame) {
        String type = frame.getMethod().getType().getName();
        String name = frame.getMethod().getName();
        // async-profiler gives C functions the type of Java's native methods, and a library or nothing for their class.
        boolean ofC =
                "Native".equals(frame.getType()) && (type.isEmpty() || type.contains(".so") || type.endsWith(".tmp"));
        if (!ConstantPools.NATIVE_FRAME.equals(frame.getType()) && !ofC) {
            return new Frame.Java(type.isEmpty() ? name : type + "." + name, frame.getLineNumber());
        }
        Frame.Module module = new Frame.Module(type, "");
        return name.matches("0x\\p{XDigit}{1,15}")
                ? new Frame.Native("", module, Long.decode(name))
                : new Frame.Native(name, module, 0);
    }
}
