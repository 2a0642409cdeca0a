package dev.tidemark.internal.replay.plan;

/** The slot of each live block, by its address. Boxing would take five times the memory and the time. */
final class Addresses {
    static final int NONE = -1;

    private long[] keys = new long[1 << 12];
    private int[] slots = new int[keys.length];
    private int count;

    private int home(long address) {
        return (int) ((address * 0x9e3779b97f4a7c15L) >>> (64 - Integer.numberOfTrailingZeros(keys.length)));
    }

    private int find(long address) {
        int at = home(address);
        while (keys[at] != 0 && keys[at] != address) {
            at = (at + 1) & (keys.length - 1);
        }
        return at;
    }

    /** Sets the slot of an address, and returns the slot that it had, or {@link #NONE}. The address must not be 0. */
    int put(long address, int slot) {
        int at = find(address);
        int before = keys[at] == 0 ? NONE : slots[at];
        keys[at] = address;
        slots[at] = slot;
        // A small table is kept sparse for speed, and a large one fuller to save memory.
        if (before == NONE && ++count > keys.length / 8 * (keys.length < 1 << 20 ? 1 : 5)) {
            grow();
        }
        return before;
    }

    int remove(long address) {
        int gap = find(address);
        if (keys[gap] == 0) {
            return NONE;
        }
        int slot = slots[gap];
        int mask = keys.length - 1;
        // Whatever was pushed past the gap moves back into it.
        for (int at = (gap + 1) & mask; keys[at] != 0; at = (at + 1) & mask) {
            if (((at - home(keys[at])) & mask) >= ((at - gap) & mask)) {
                keys[gap] = keys[at];
                slots[gap] = slots[at];
                gap = at;
            }
        }
        keys[gap] = 0;
        count--;
        return slot;
    }

    private void grow() {
        long[] oldKeys = keys;
        int[] oldSlots = slots;
        keys = new long[2 * oldKeys.length];
        slots = new int[keys.length];
        for (int i = 0; i < oldKeys.length; i++) {
            if (oldKeys[i] != 0) {
                int at = find(oldKeys[i]);
                keys[at] = oldKeys[i];
                slots[at] = oldSlots[i];
            }
        }
    }
}
