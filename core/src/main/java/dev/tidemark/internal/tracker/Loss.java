package dev.tidemark.internal.tracker;

import dev.tidemark.internal.base.Sizes;
import java.util.Locale;

/** What the tracker could not record. The order is that of the state file. */
public enum Loss {
    BLOCKS("%s went uncounted, for lack of address space.", "block"),
    FREES("%s had been freed past the hooks; each was counted as live until its address came back.", "block"),
    STACKS("%s found no room in the tracker's tables. The owners' figures are still exact.", "sampled stack"),
    NAMES("%s found no room in the tracker's tables, and stayed unnamed.", "frame"),
    CLASSES("An older tracker made this, and left the frames of %s unnamed.", "loaded type"),
    RANGES("%s found no room in the tracker's tables, so 'mapped' is too low.", "mapping"),
    OWNERS("Too many libraries allocate to tell them all apart; the last share the owner 'other libraries'.", ""),
    LIBRARIES("Some libraries are not hooked: they are bound to another allocator, or to another tool's hooks.", ""),
    SAMPLES("No stack was taken of %s, since the thread had too little stack left.", "allocation"),
    CALLERS("Stacks have no Java frames, since this JVM's structures are not the ones that Tidemark knows.", ""),
    HEAP_SAMPLES(
            "%s of the Java heap found no room in the tracker's tables, so a line's share may be too low.", "sample");

    private final String sentence;
    private final String noun;

    Loss(String sentence, String noun) {
        this.sentence = sentence;
        this.noun = noun;
    }

    public String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    public String describe(long count) {
        return sentence.replace("%s", Sizes.count(count, noun));
    }
}
