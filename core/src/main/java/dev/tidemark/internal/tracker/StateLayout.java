package dev.tidemark.internal.tracker;

/** Where things are in the state file, version 1. {@code native/src/main/c/state.h} defines it and says what they mean. */
final class StateLayout {
    static final String MAGIC = "TMKSTATE";
    static final int VERSION = 1;
    static final int SIZE = 6 << 20;

    static final int VERSION_AT = 8;
    static final int STATUS = 16;
    static final int PID = 24;
    static final int FROM_START = 32;
    static final int LEASED = 40;
    static final int STARTED = 48;
    static final int ELAPSED = 56;
    static final int RSS = 64;
    static final int PEAK_RSS = 72;
    static final int LIMIT = 80;
    static final int MAX_HEAP = 88;
    static final int COMMITTED_HEAP = 96;
    static final int DIRECT_USED = 104;
    static final int DIRECT_MAX = 112;
    static final int RANGE_COUNT = 144;
    static final int WHOLE_SMAPS = 152;
    static final int HEAP_SAMPLING = 160;
    static final int ENDING = 168;
    static final int LOST = 256;
    static final int ALLOCATOR = 384;
    static final int JAVA_VERSION = 448;
    static final int MAIN = 512;
    static final int TOOLS_BESIDE = 1024;
    static final int TOOLS_INSTEAD = 1152;
    static final int TOOLS_SIZE = 128;
    static final int FILE = 1280;
    static final int FILE_SIZE = 1024;
    static final int COLLECTORS = 2304;
    static final int COLLECTORS_SIZE = 128;

    static final StateTable HEADER = new StateTable(0, 1, 4096);
    static final StateTable CHILDREN = new StateTable(COLLECTORS + COLLECTORS_SIZE, 208, 8);
    static final StateTable OWN = HEADER.followedBy(1024, 16);
    static final StateTable OWNERS = OWN.followedBy(128, 256);
    static final StateTable MODULES = OWNERS.followedBy(512, 320);
    static final StateTable PENDING = MODULES.followedBy(512, 8 * OWNERS.rows());
    static final StateTable SITES = PENDING.followedBy(6144, 256);
    static final StateTable FRAMES = SITES.followedBy(32768, 16);
    static final StateTable RANGES = FRAMES.followedBy(16384, 24);
    static final StateTable SMAPS = RANGES.followedBy(2, 384 << 10);
    static final StateTable TICKS = SMAPS.followedBy(3768, 128);
    static final StateTable NAMES = TICKS.followedBy(1749 << 10, 1);
    /** These two have taken the end of the names, in a state whose header says so. */
    static final StateTable HEAP_TICKS = new StateTable(NAMES.at((1439 << 10) + 256), 3768, 32);

    static final StateTable HEAP_SAMPLES = HEAP_TICKS.followedBy(8192, 24);

    private StateLayout() {}

    /** A table whose rows are all of one size. */
    record StateTable(int start, int rows, int rowSize) {
        StateTable followedBy(int count, int size) {
            return new StateTable(end(), count, size);
        }

        int at(int row) {
            return start + row * rowSize;
        }

        int end() {
            return at(rows);
        }
    }
}
