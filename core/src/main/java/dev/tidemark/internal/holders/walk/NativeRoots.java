package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.ledger.Claims;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.ledger.Region;
import dev.tidemark.internal.runtime.hotspot.structs.JavaThreads;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Takes the roots of native memory in the order of their certainty. A block often has stale addresses from its last use, and one of
 * those can lead into a large structure that is somebody else's, or lost. So an address at or near a block's start is taken to be
 * real and is followed at once, while one from deep within a block, or from a stack, gets only what is left.
 */
record NativeRoots(NativeMarker marker, NativeMemory memory, PathTree tree) {

    /** Follows the certain addresses, and notes the doubtful ones. In the {@code unused} parts of Java threads' stacks, no library's code is running. */
    void followCertain(List<Claims.Range> unused, List<Long> registers, JavaThreads threads) {
        EntryQueue ofLibraries = new EntryQueue();
        EntryQueue ofJvm = new EntryQueue();
        // What a variable itself points at is reserved now, so that no longer path gets it.
        memory.variables().forEach((name, variables) -> {
            Node root = root(name);
            boolean isJvm = name.equals(NativeMemory.JVM);
            variables.forEach(range -> marker.reserveFrom(range, root, isJvm ? ofJvm : ofLibraries));
            // These two have very many addresses of freed blocks.
            if (!isJvm && !name.matches("lib(c|jemalloc)[.-].*")) {
                variables.forEach(range -> marker.reserveGrowingLists(range, root, ofLibraries));
            }
        });
        marker.followClaimed();
        marker.followCertain(ofLibraries);
        // The JVM lists its threads by addresses deep within their blocks, and these have no stack that would lead to
        // them.
        Node jvm = root(NativeMemory.JVM);
        threads.ended().forEach(thread -> marker.claim(thread, jvm));
        marker.followCertain(ofJvm);
        // Any block that keeps a JNIEnv would otherwise get all the live threads, by the links between them.
        threads.addresses().forEach(thread -> marker.takeThread(thread, jvm));
        marker.followGarbage();

        Node stacks = root(Holder.STACKS);
        Claims dead = new Claims();
        unused.forEach(
                range -> dead.add(new Region(range.start(), range.end(), Kind.THREAD_STACKS, "", Basis.MEASURED)));
        memory.stacks().stream()
                .flatMap(stack -> dead.gaps(stack.start(), stack.end()).stream())
                .forEach(range -> marker.scanner()
                        .scan(range.start(), range.end(), (start, near) -> marker.noteFromStack(start, stacks, jvm)));
        registers.forEach(word -> marker.noteWord(word, stacks));
        // The JDK's own native code may have a buffer there, but the rest is what libraries left behind long ago.
        unused.forEach(range -> marker.scanner().scan(range.start(), range.end(), (start, near) -> {
            if (near) {
                marker.noteAlone(start, stacks);
            }
        }));
        Node unknown = root(Holder.UNKNOWN_MAPPINGS);
        memory.large().stream()
                .filter(range -> range.kind != LargeRange.Kind.BLOCK)
                .forEach(range -> marker.note(range.start, unknown));
    }

    /** Gives the variables of each library but the JVM, with that library's node. */
    void forEachLibraryRange(BiConsumer<Claims.Range, Node> action) {
        memory.variables().forEach((name, variables) -> {
            if (!name.equals(NativeMemory.JVM)) {
                variables.forEach(range -> action.accept(range, root(name)));
            }
        });
    }

    private Node root(String name) {
        Node root = tree.child(tree.top(Holder.State.NATIVE), tree.step(name, false), tree.type(Rows.BLOCKS));
        root.count = 1;
        return root;
    }
}
