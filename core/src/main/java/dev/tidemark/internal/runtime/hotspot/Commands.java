package dev.tidemark.internal.runtime.hotspot;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Diagnostic commands for one look. After the first failure it asks no more, so that a hung JVM costs one wait. */
final class Commands {
    private final @Nullable Attach attach;
    private @Nullable String closed;

    /** {@code closed} says why attaching is ruled out already, and is null if it is not. */
    Commands(@Nullable Attach attach, @Nullable String closed) {
        this.attach = attach;
        this.closed =
                closed != null || attach == null ? closed : attach.obstacle().orElse(null);
    }

    /** Why commands cannot be run, if they cannot. */
    Optional<String> closed() {
        return Optional.ofNullable(closed);
    }

    /** Returns the lines of the answer, or none if there is no answer. */
    List<String> run(String command, Predicate<String> keep) {
        return run(command, Attach.PATIENCE, keep);
    }

    List<String> run(String command, Duration patience, Predicate<String> keep) {
        return ask(() ->
                Objects.requireNonNull(attach).jcmd(command, patience, keep).linesIfOk());
    }

    List<String> load(String library, String options, Duration patience) {
        return ask(() -> Objects.requireNonNull(attach).load(library, options, patience));
    }

    private List<String> ask(Attach.Exchange<List<String>> request) {
        if (closed == null) {
            try {
                return request.send();
            } catch (IOException failure) {
                closed = String.valueOf(failure.getMessage());
            }
        }
        return List.of();
    }
}
