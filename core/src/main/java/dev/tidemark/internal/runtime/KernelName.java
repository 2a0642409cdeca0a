package dev.tidemark.internal.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * What the 15 bytes that the kernel keeps of a thread's name say about the whole name. Up to JDK 25 they are its start.
 * From 26, HotSpot keeps the first 7 bytes and the last 6 of a longer name, as in {@code Signal ..atcher}.
 *
 * @param start how the name begins
 * @param end how it ends, if the middle is what was cut
 */
public record KernelName(String start, String end, Cut cut) {
    private static final int LENGTH = 15;
    private static final int START_BYTES = 7;
    private static final int END_BYTES = 6;

    /** What stands for the lost middle. */
    public static final String GAP = "..";

    /** The decoder's mark for the bytes of a character that the cut went through. */
    private static final String BROKEN = "\uFFFD";

    /** A name that fills all 15 bytes may also be whole. */
    public enum Cut {
        NONE,
        PERHAPS_END,
        MIDDLE
    }

    public static KernelName of(String text) {
        // A name that is longer still did not come from the kernel.
        if (bytes(text) < LENGTH || bytes(text.replace(BROKEN, "?")) > LENGTH) {
            return new KernelName(text, "", Cut.NONE);
        }
        for (int gap = text.indexOf(GAP); gap >= 0; gap = text.indexOf(GAP, gap + 1)) {
            String start = text.substring(0, gap);
            String end = text.substring(gap + GAP.length());
            if (fills(start, START_BYTES) && fills(end, END_BYTES)) {
                return new KernelName(start.replace(BROKEN, ""), end.replace(BROKEN, ""), Cut.MIDDLE);
            }
        }
        return new KernelName(text.replace(BROKEN, ""), "", Cut.PERHAPS_END);
    }

    /** Each mark of a broken character stands for one to three bytes. */
    private static boolean fills(String part, int size) {
        String whole = part.replace(BROKEN, "");
        return bytes(whole) + part.length() - whole.length() <= size && size <= bytes(part);
    }

    private static int bytes(String text) {
        return text.getBytes(UTF_8).length;
    }

    public boolean mayBeCut() {
        return cut != Cut.NONE;
    }

    /** Whether a thread that was given this name would have ours in the kernel. */
    public boolean fits(String name) {
        return switch (cut) {
            case NONE -> name.equals(start);
            case PERHAPS_END -> name.startsWith(start);
            case MIDDLE -> name.startsWith(start) && name.endsWith(end) && bytes(name) >= LENGTH;
        };
    }
}
