package dev.tidemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Damages a sample as disks, copies and other versions do. */
final class Mutations {
    private static final List<String> WORDS = List.of(
            "",
            "-1",
            "0",
            "2147483648",
            "9223372036854775807",
            "99999999999999999999999",
            "ffffffffffffffff",
            "1e999",
            "NaN",
            "null",
            "\n",
            "\0",
            "\"",
            "{",
            "}",
            "[",
            "(",
            ",",
            "=",
            "%",
            "*",
            "\\",
            "\u001b[2J",
            "\u0663");
    private static final List<Long> NUMBERS = List.of(
            0L, -1L, 1L, 255L, 65_535L, (long) Integer.MAX_VALUE, 1L << 31, 1L << 47, Long.MAX_VALUE, Long.MIN_VALUE);

    private Mutations() {}

    static byte[] of(byte[] sample, boolean text, Random random) {
        byte[] bytes = sample.clone();
        for (int left = 1 + random.nextInt(1 + random.nextInt(12)); left > 0 && bytes.length > 8; left--) {
            bytes = text && random.nextInt(8) > 0
                    ? ofText(new String(bytes, UTF_8), random).getBytes(UTF_8)
                    : ofBytes(bytes, random);
        }
        return bytes;
    }

    private static String ofText(String text, Random random) {
        if (text.isEmpty()) {
            return text;
        }
        int start = random.nextInt(text.length());
        int choice = random.nextInt(10);
        Matcher piece = Pattern.compile(choice < 4 ? "\\d\\p{XDigit}*" : choice < 7 ? "\\w+|\\S" : "(?m)^.*\\n")
                .matcher(text);
        if (!piece.find(start)) {
            return text.substring(0, start);
        }
        String replacement = random.nextInt(4) > 0 && choice < 9
                ? WORDS.get(random.nextInt(WORDS.size()))
                : piece.group()
                        .repeat(1
                                + random.nextInt(1
                                        + Math.min(
                                                random.nextBoolean() ? 3 : 20_000,
                                                200_000 / piece.group().length())));
        return text.substring(0, piece.start()) + replacement + text.substring(piece.end());
    }

    private static byte[] ofBytes(byte[] bytes, Random random) {
        // Our files are mostly zeros, and their headers count most.
        int at = random.nextInt(random.nextInt(4) == 0 ? Math.min(256, bytes.length - 8) : bytes.length - 8);
        for (int tries = 0; bytes[at] == 0 && tries < 2000; tries++) {
            at = random.nextInt(bytes.length - 8);
        }
        ByteBuffer view = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        long number = NUMBERS.get(random.nextInt(NUMBERS.size()));
        switch (random.nextInt(20)) {
            case 0 -> {
                return Arrays.copyOf(bytes, at);
            }
            case 1, 2 ->
                System.arraycopy(
                        bytes, random.nextInt(at + 1), bytes, at, Math.min(random.nextInt(4096), bytes.length - at));
            case 3, 4, 5, 6 -> view.putLong(at & -8, number);
            case 7, 8, 9 -> view.putInt(at & -4, (int) number);
            default -> bytes[at] = (byte) random.nextInt();
        }
        return bytes;
    }
}
