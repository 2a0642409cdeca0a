package dev.tidemark.agent.trace.hit;

import org.jspecify.annotations.Nullable;

/** Turns objects into text. It runs none of the program's code, and so calls no {@code toString} of the program's. */
public final class ValueText {
    private ValueText() {}

    /** Formats an argument of a template. */
    public static String plain(@Nullable Object value) {
        if (value == null || value instanceof String || isBox(value)) {
            return String.valueOf(value);
        }
        return value instanceof Enum<?> constant
                ? constant.name()
                : value instanceof Class<?> type
                        ? type.getName()
                        : identity(value.getClass().getTypeName(), value);
    }

    private static boolean isBox(Object value) {
        return value instanceof Integer
                || value instanceof Long
                || value instanceof Boolean
                || value instanceof Double
                || value instanceof Float
                || value instanceof Short
                || value instanceof Byte
                || value instanceof Character;
    }

    private static String identity(String type, Object value) {
        return type + "@" + Integer.toHexString(System.identityHashCode(value));
    }

    /** Formats an argument or a result of a traced method. */
    public static String reference(@Nullable Object value, int maxString) {
        if (value == null) {
            return "null";
        } else if (value instanceof String text && maxString > 0) {
            return "(String)\"" + (text.length() > maxString ? text.substring(0, maxString) + "\"..." : text + "\"");
        }
        String type = value.getClass().getTypeName().replace('.', '/');
        if (isBox(value) || value instanceof Enum<?>) {
            return "(" + type.substring(type.lastIndexOf('/') + 1) + ")" + plain(value);
        }

        return identity(type, value);
    }

    /** Formats a primitive by the letter of its descriptor. A float comes as the bits of a double. */
    public static String primitive(char type, long bits) {
        return switch (type) {
            case 'Z' -> bits != 0 ? "(boolean)true" : "(boolean)false";
            case 'B' -> "(byte)" + bits;
            case 'C' -> "(char)'" + (char) bits + "'";
            case 'S' -> "(short)" + bits;
            case 'I' -> "(int)" + bits;
            case 'F' -> "(float)" + (float) Double.longBitsToDouble(bits);
            case 'D' -> "(double)" + Double.longBitsToDouble(bits);
            default -> "(long)" + bits;
        };
    }
}
