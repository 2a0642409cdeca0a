package dev.tidemark.internal.recording.jfr;

/** The types that events are made of, under the JDK's names. A field reads {@code name:TYPE}, or with {@code *} for a key into that type's pool. */
enum Struct {
    BOOLEAN("boolean", ""),
    INT("int", ""),
    LONG("long", ""),
    FLOAT("float", ""),
    STRING("java.lang.String", ""),
    THREAD("java.lang.Thread", "osName:STRING osThreadId:LONG javaName:STRING javaThreadId:LONG"),
    SYMBOL("jdk.types.Symbol", "string:STRING"),
    CLASS("java.lang.Class", "name:*SYMBOL modifiers:INT"),
    METHOD("jdk.types.Method", "type:*CLASS name:*SYMBOL descriptor:*SYMBOL modifiers:INT hidden:BOOLEAN"),
    FRAME_TYPE("jdk.types.FrameType", "description:STRING"),
    FRAME("jdk.types.StackFrame", "method:*METHOD lineNumber:INT bytecodeIndex:INT type:*FRAME_TYPE"),
    STACK("jdk.types.StackTrace", "truncated:BOOLEAN frames:[FRAME"),
    LABEL("jdk.jfr.Label", "value:STRING"),
    DESCRIPTION("jdk.jfr.Description", "value:STRING"),
    CATEGORY("jdk.jfr.Category", "value:[STRING"),
    EXPERIMENTAL("jdk.jfr.Experimental", ""),
    CONTENT_TYPE("jdk.jfr.ContentType", ""),
    TIMESTAMP("jdk.jfr.Timestamp", "value:STRING"),
    TIMESPAN("jdk.jfr.Timespan", "value:STRING"),
    DATA_AMOUNT("jdk.jfr.DataAmount", "value:STRING"),
    UNSIGNED("jdk.jfr.Unsigned", ""),
    PERCENTAGE("jdk.jfr.Percentage", "");

    final String typeName;
    final String fields;

    Struct(String typeName, String fields) {
        this.typeName = typeName;
        this.fields = fields;
    }

    /** 0 and 1 are the metadata and the pools. A reader goes by the names, so the ids need not last. */
    @SuppressWarnings("EnumOrdinal")
    int id() {
        return 2 + ordinal();
    }

    boolean annotation() {
        return compareTo(LABEL) >= 0;
    }

    boolean contentType() {
        return compareTo(CONTENT_TYPE) > 0;
    }

    /** A reader shows it as its only field. */
    boolean simple() {
        return this == SYMBOL || this == FRAME_TYPE;
    }
}
