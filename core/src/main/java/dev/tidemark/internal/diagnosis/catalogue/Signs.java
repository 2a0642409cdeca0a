package dev.tidemark.internal.diagnosis.catalogue;

import java.util.List;
import java.util.function.Predicate;

/**
 * How the memory of an entry is recognised. Each text is a part of a name, so that it fits a shaded copy too, and may have one
 * {@code *} for any run of characters.
 *
 * @param owner a part of the file name of the library that calls malloc in the stacks that have one of {@code frames}
 * @param frames one of these lies between malloc and the user's own frame
 * @param methods the native methods that allocate it, through whichever library
 * @param libraries the libraries of which it has all that no other entry has
 * @param packages its Java code, which is never the user's own
 * @param classes the classes of the Java objects that hold it
 * @param queues the classes on the path to its queue of a pool's buffers
 * @param loaders the classes of its class loaders
 * @param threads the starts of the patterns of its threads' names
 * @param descriptors what its file descriptors point to
 * @param files the names of the files that it maps, each with the slash before it
 * @param pastTheHooks whether it may call malloc where the tracker does not see it
 */
record Signs(
        String owner,
        List<String> frames,
        List<String> methods,
        List<String> libraries,
        List<String> packages,
        List<String> classes,
        List<String> queues,
        List<String> loaders,
        List<String> threads,
        List<String> descriptors,
        List<String> files,
        List<BlockSign> blocks,
        Predicate<Setting> pastTheHooks) {
    static boolean has(String name, List<String> parts) {
        for (String part : parts) {
            int star = part.indexOf('*');
            int start = name.indexOf(star < 0 ? part : part.substring(0, star));
            if (start >= 0 && (star < 0 || name.indexOf(part.substring(star + 1), start + star) >= 0)) {
                return true;
            }
        }
        return false;
    }
}
