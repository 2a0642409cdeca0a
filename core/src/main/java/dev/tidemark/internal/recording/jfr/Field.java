package dev.tidemark.internal.recording.jfr;

/** A field of an event. */
record Field(String name, Form form, String label) {
    /** An absent number is {@link Long#MIN_VALUE}, which the JDK's tools show as N/A. */
    enum Form {
        TEXT(Struct.STRING),
        FLAG(Struct.BOOLEAN),
        COUNT(Struct.LONG),
        BYTES(Struct.LONG),
        UNSIGNED_BYTES(Struct.LONG),
        MILLIS(Struct.LONG),
        SHARE(Struct.FLOAT),
        THREAD(Struct.THREAD),
        STACK(Struct.STACK);

        final Struct struct;

        Form(Struct struct) {
            this.struct = struct;
        }
    }

    /** Parses {@code name FORM}, which is followed by a label if that is not the name in words. */
    static Field parse(String text) {
        String[] words = text.strip().split(" ", 3);
        String spaced = words[0].replaceAll("(?=[A-Z])", " ");
        return new Field(
                words[0],
                Form.valueOf(words[1]),
                words.length > 2 ? words[2] : Character.toUpperCase(spaced.charAt(0)) + spaced.substring(1));
    }
}
