package dev.tidemark.agent.buffers;

/** The tracker's side, in {@code buffers.c}. Each call names the run of the tracker that it is meant for. */
final class Tracker {
    private Tracker() {}

    /** The present run, or 0 if nobody watches. */
    static native long epoch();

    /** Defines a class in the boot loader. */
    static native Class<?> define(byte[] bytes);

    /** Adds a sample to the calling stack's site, and returns that site, or -1. */
    static native int take(long epoch, long weight);

    /** Adds to a site's bytes and to its number of samples. */
    static native void change(long epoch, int site, long weight, int samples);
}
