package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.applies;

import dev.tidemark.subjects.cases.Case.Request;
import java.lang.foreign.Arena;
import java.util.function.Supplier;

/** Each kind of FFM arena, used so that it never frees. */
final class Arenas {
    private Arenas() {}

    static Request automatic() {
        Arena scratch = Arena.ofAuto();
        return calls(() -> scratch);
    }

    static Request global() {
        return calls(Arena::global);
    }

    static Request confined() {
        return calls(Arena::ofConfined);
    }

    static Request shared() {
        Arena scratch = Arena.ofShared();
        return calls(() -> scratch);
    }

    private static Request calls(Supplier<Arena> arenas) {
        return number -> {
            if (applies("confine")) {
                try (Arena arena = Arena.ofConfined()) {
                    call(arena);
                }
            } else {
                call(arenas.get());
            }
        };
    }

    private static void call(Arena arena) {
        for (int i = 0; i < 100; i++) {
            arena.allocate(592).fill((byte) 1); // Planted
        }
    }
}
