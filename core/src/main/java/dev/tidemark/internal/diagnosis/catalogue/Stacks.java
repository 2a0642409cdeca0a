package dev.tidemark.internal.diagnosis.catalogue;

import dev.tidemark.internal.tracker.Frame;
import dev.tidemark.internal.tracker.Owner;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Recognises memory by the stack that allocated it. */
final class Stacks {
    /** These only pass a call on. */
    private static final List<String> FORWARDING =
            List.of("java.lang.reflect.", "java.lang.invoke.", "jdk.internal.reflect.", "sun.reflect.");

    private Stacks() {}

    static Optional<Entry> entry(String owner, List<Frame> frames, Frame.@Nullable Java user) {
        String method = frames.stream()
                .filter(Frame.Java.class::isInstance)
                .map(Frame::name)
                .findFirst()
                .orElse("");
        if (frames.stream().anyMatch(Frame::isCompiled)) {
            return Optional.of(RuntimeEntries.COMPILER);
        } else if (owner.equals(Owner.BY_NAME)) {
            // A library calls malloc by name in place of Unsafe. FFM's own frames only pass the call on.
            return nearestToTheUser(Owner.JVM, frames, user)
                    .filter(entry -> entry.nature() == Nature.POOL || entry.id().startsWith("netty"));
        } else if (owner.equals(Owner.JVM) && !method.contains(".Unsafe.")) {
            // Java frames only show on whose behalf the JVM did its own work.
            List<Frame> own =
                    frames.stream().takeWhile(Frame.Native.class::isInstance).toList();
            return nearestToTheUser(owner, own, null).or(() -> Optional.of(RuntimeEntries.JVM));
        }
        return nearestToTheUser(owner, frames, user)
                .or(() -> Entries.first(signs -> Signs.has(method, signs.methods())))
                .or(() -> Entries.first(signs -> Signs.has(owner, signs.libraries())));
    }

    /**
     * Goes from malloc toward the user's frame, and each entry on the way takes over from the one that it called. An entry only
     * counts for the library that allocates its memory, so an inflater stays an inflater whoever is above it.
     */
    static Optional<Entry> nearestToTheUser(String owner, List<Frame> frames, Frame.@Nullable Java user) {
        List<Entry> candidates = Entries.ALL.stream()
                .filter(entry -> !entry.signs().frames().isEmpty()
                        && owner.contains(entry.signs().owner()))
                .toList();
        Entry nearest = null;
        boolean calledByOthers = false;
        for (Frame frame : candidates.isEmpty() ? List.<Frame>of() : frames) {
            String name = frame.name();
            Entry own = candidates.stream()
                    .filter(entry -> Signs.has(name, entry.signs().frames()))
                    .findFirst()
                    .orElse(null);
            if (own != null) {
                nearest = own;
                calledByOthers = false;
            } else if (user != null && name.equals(user.name()) && !UserCode.isLibrary(user)) {
                break;
            } else if (!Signs.has(name, FORWARDING)) {
                calledByOthers = true;
            }
            // What it takes to load a class is not held by the code that needed the class.
            if (name.startsWith("java.lang.ClassLoader.")) {
                break;
            }
        }
        return Optional.ofNullable(nearest != null && calledByOthers ? nearest.inLibrary() : nearest);
    }
}
