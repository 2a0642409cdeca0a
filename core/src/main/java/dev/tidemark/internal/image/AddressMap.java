package dev.tidemark.internal.image;

import org.jspecify.annotations.Nullable;

/** One value for each MiB of an address space that has any, found in two steps with no hashing. */
public final class AddressMap<T> {
    public static final int SEGMENT_BITS = 20;
    public static final long SEGMENT = 1L << SEGMENT_BITS;

    private static final int LEVEL_BITS = 14;
    private static final int LEVEL = 1 << LEVEL_BITS;

    /** No process has an address from here on, unless it asks the kernel for one. */
    public static final long END = 1L << (SEGMENT_BITS + 2 * LEVEL_BITS);

    private final @Nullable Object[][] levels = new Object[LEVEL][];

    @SuppressWarnings("unchecked")
    public @Nullable T get(long address) {
        if (address < 0 || address >= END) {
            return null;
        }
        @Nullable Object[] level = levels[(int) (address >>> (SEGMENT_BITS + LEVEL_BITS))];
        return level == null ? null : (T) level[(int) (address >>> SEGMENT_BITS) & (LEVEL - 1)];
    }

    /** The address must be below {@link #END}. */
    public T put(long address, T value) {
        int top = (int) (address >>> (SEGMENT_BITS + LEVEL_BITS));
        if (levels[top] == null) {
            levels[top] = new Object[LEVEL];
        }
        levels[top][(int) (address >>> SEGMENT_BITS) & (LEVEL - 1)] = value;
        return value;
    }

    public void remove(long address) {
        if (get(address) != null) {
            levels[(int) (address >>> (SEGMENT_BITS + LEVEL_BITS))][(int) (address >>> SEGMENT_BITS) & (LEVEL - 1)] =
                    null;
        }
    }
}
