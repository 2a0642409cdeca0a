package dev.tidemark.internal.recording;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Target;
import dev.tidemark.internal.process.TrackerLoader;
import dev.tidemark.internal.tracker.StateFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/** The ways in which a recording comes by the tracker's state. */
public final class StateSources {

    private StateSources() {}

    /** Loads the tracker now, unless it is in already. */
    public static Supplier<Optional<StateFile>> leased(Proc process, TrackerLoader.Request request) {
        Optional<StateFile> state = Optional.of(TrackerLoader.lease(process, request));
        return () -> state;
    }

    /** That of a tracker which was there from the start. One that {@code leaks} has loaded is that command's. */
    public static Supplier<Optional<StateFile>> ifThere(Proc process) {
        try (Target target = Target.withoutSizes(process, false)) {
            Optional<StateFile> state = StateFile.of(process, target.space());
            if (state.isPresent() && state.get().read().run().leased()) {
                state.get().close();
                return Optional::empty;
            }
            return () -> state;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** A file that a starting JVM is about to make. */
    public static Supplier<Optional<StateFile>> at(Path file, long pid) {
        return () -> {
            try {
                StateFile state = StateFile.open(file);
                if (isOf(state, pid)) {
                    return Optional.of(state);
                }
                state.close();
                return Optional.empty();
            } catch (IOException notYet) {
                return Optional.empty();
            }
        };
    }

    private static boolean isOf(StateFile state, long pid) {
        try {
            return state.read().run().pid() == pid;
        } catch (Problem notYet) {
            return false;
        }
    }
}
