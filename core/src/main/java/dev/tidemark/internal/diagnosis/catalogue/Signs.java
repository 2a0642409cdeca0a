package dev.tidemark.internal.diagnosis.catalogue;

import java.util.List;

/**
 * How the memory of an entry is recognised.
 *
 * @param owners parts of the file names of the libraries that allocate it; {@code libjvm.so} stands for {@code Unsafe}
 * @param frames parts of the names of frames, of which a stack must have one. If there are none, the owner is enough
 * @param threads parts of the patterns of its threads' names
 * @param classes the starts of the names of the Java classes that hold it
 * @param descriptors parts of what its file descriptors point to
 */
record Signs(
        List<String> owners,
        List<String> frames,
        List<String> threads,
        List<String> classes,
        List<String> descriptors) {
    static final Signs NONE = of(List.of());

    static Signs of(List<String> owners, String... frames) {
        return new Signs(owners, List.of(frames), List.of(), List.of(), List.of());
    }
}
