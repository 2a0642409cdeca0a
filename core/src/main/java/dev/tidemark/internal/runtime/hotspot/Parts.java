package dev.tidemark.internal.runtime.hotspot;

/** The names of the children of HotSpot's rows, so that every source calls a part the same. */
final class Parts {
    static final String HEAP = "heap";
    static final String METADATA = "metadata";
    static final String CLASS_SPACE = "class space";
    static final String CLASS_ARCHIVE = "class archive (CDS)";
    static final String CODE = "compiled code";
    static final String CODE_MAPS = "segment maps";
    static final String CARD_TABLES = "card and offset tables";
    static final String MARK_BITMAPS = "mark bitmaps";

    static final String MARK_STACKS = "mark stacks";

    private Parts() {}
}
