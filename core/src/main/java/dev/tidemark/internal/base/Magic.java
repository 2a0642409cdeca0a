package dev.tidemark.internal.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** The word that each of our binary files starts with. */
public final class Magic {
    private Magic() {}

    public static boolean starts(ByteBuffer file, String word) {
        return file.capacity() >= word.length()
                && file.duplicate().clear().limit(word.length()).equals(UTF_8.encode(word));
    }
}
