package dev.tidemark.internal.base;

/** A map for lookups that happen once for each of millions of objects, and so must not box. No key is 0, and no value negative. */
public final class LongIntMap {
    private long[] keys = new long[1024];
    private int[] values = new int[keys.length];
    private int size;

    /** Returns -1 if the key has no value. */
    public int get(long key) {
        int slot = slot(keys, key);
        return keys[slot] == 0 ? -1 : values[slot];
    }

    public void put(long key, int value) {
        int slot = slot(keys, key);
        size += keys[slot] == 0 ? 1 : 0;
        keys[slot] = key;
        values[slot] = value;
        if (size > keys.length / 3 * 2) {
            grow();
        }
    }

    public int size() {
        return size;
    }

    private static int slot(long[] keys, long key) {
        int slot = (int) ((key * 0x9E3779B97F4A7C15L) >>> 32) & (keys.length - 1);
        while (keys[slot] != key && keys[slot] != 0) {
            slot = (slot + 1) & (keys.length - 1);
        }
        return slot;
    }

    private void grow() {
        long[] oldKeys = keys;
        int[] oldValues = values;
        keys = new long[2 * oldKeys.length];
        values = new int[keys.length];
        for (int i = 0; i < oldKeys.length; i++) {
            if (oldKeys[i] != 0) {
                int slot = slot(keys, oldKeys[i]);
                keys[slot] = oldKeys[i];
                values[slot] = oldValues[i];
            }
        }
    }
}
