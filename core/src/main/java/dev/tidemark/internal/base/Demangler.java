package dev.tidemark.internal.base;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Gives the qualified name of a C++ or Rust function from its Itanium symbol. Parameters are left out and template
 * arguments shortened to {@code <...>}, which is what a stack needs, and spares resolving back references.
 */
public final class Demangler {
    private static final int MAX_NESTING = 64;

    private static final Map<Character, String> STANDARD = Map.of(
            't',
            "std",
            'a',
            "std::allocator",
            'b',
            "std::basic_string",
            's',
            "std::string",
            'i',
            "std::istream",
            'o',
            "std::ostream",
            'd',
            "std::iostream");

    private static final String OPERATORS =
            " nw=new na=new[] dl=delete da=delete[] ps=+ ng=- ad=& de=* co=~ pl=+ mi=- ml=* dv=/ rm=% an=& or=| eo=^ aS== "
                    + "pL=+= mI=-= mL=*= dV=/= rM=%= aN=&= oR=|= eO=^= ls=<< rs=>> lS=<<= rS=>>= eq=== ne=!= lt=< gt=> le=<= ge=>= ss=<=> "
                    + "nt=! aa=&& oo=|| pp=++ mm=-- cm=, pm=->* pt=-> cl=() ix=[] ";

    private static final Pattern THUNK = Pattern.compile("T(?:hn?\\d+|vn?\\d+_n?\\d+)_");
    private static final Pattern RUST_HASH = Pattern.compile("::h[0-9a-f]{16}$");

    private final String text;
    private int at = 2;
    private int nesting;

    private Demangler(String text) {
        this.text = text;
    }

    /** Returns the symbol itself if it is not mangled, or not understood. */
    public static String name(String symbol) {
        if (!symbol.startsWith("_Z")) {
            return symbol;
        }
        try {
            Demangler demangler = new Demangler(symbol);
            Matcher thunk = THUNK.matcher(symbol).region(2, symbol.length());
            demangler.at = thunk.lookingAt() ? thunk.end() : 2;
            return RUST_HASH.matcher(demangler.qualified()).replaceFirst("");
        } catch (IllegalArgumentException | IndexOutOfBoundsException notUnderstood) {
            return symbol;
        }
    }

    private char next() {
        return text.charAt(at++);
    }

    private boolean take(String prefix) {
        boolean found = text.startsWith(prefix, at);
        at += found ? prefix.length() : 0;
        return found;
    }

    private boolean atDigit() {
        return at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= '9';
    }

    private void descend() {
        if (++nesting > MAX_NESTING) {
            throw new IllegalArgumentException();
        }
    }

    private String qualified() {
        descend();
        if (take("Z")) {
            String function = qualified();
            skipToEnd();
            return function + "::" + qualified();
        }
        List<String> parts = new ArrayList<>();
        if (!take("N")) {
            return (take("St") ? "std::" : "") + part(parts) + arguments();
        }
        while ("rVKRO".indexOf(text.charAt(at)) >= 0) {
            at++;
        }
        while (!take("E")) {
            parts.add(part(parts) + arguments());
        }
        return String.join("::", parts);
    }

    private String arguments() {
        while (take("B")) {
            identifier();
        }
        if (!take("I")) {
            return "";
        }
        skipToEnd();
        return "<...>";
    }

    private String part(List<String> before) {
        take("L");
        if (atDigit()) {
            String name = identifier();
            return name.startsWith("_GLOBAL__N") ? "(anonymous namespace)" : name;
        } else if (take("Ul")) {
            skipToEnd();
            skipPast('_');
            return "{lambda}";
        }
        String code = String.valueOf(next()) + next();
        if (code.charAt(0) == 'S' && STANDARD.containsKey(code.charAt(1))) {
            return STANDARD.getOrDefault(code.charAt(1), "");
        } else if (code.matches("[CD][0-5]")) {
            String type = before.get(before.size() - 1).replace("<...>", "");
            return (code.charAt(0) == 'D' ? "~" : "") + type.substring(type.lastIndexOf(':') + 1);
        }
        int found = OPERATORS.indexOf(" " + code + "=");
        if (found < 0) {
            throw new IllegalArgumentException();
        }
        String operator = OPERATORS.substring(found + 4, OPERATORS.indexOf(' ', found + 4));
        return "operator" + (Character.isLetter(operator.charAt(0)) ? " " : "") + operator;
    }

    private String identifier() {
        int from = at;
        while (atDigit()) {
            at++;
        }
        int length = Integer.parseInt(text.substring(from, at));
        String name = text.substring(at, at + length);
        at += length;
        return name;
    }

    private void skipPast(char last) {
        at = text.indexOf(last, at) + 1;
        if (at == 0) {
            throw new IllegalArgumentException();
        }
    }

    /** Skips types up to the {@code E} that closes the list. Only what opens a list or may hide an E needs care. */
    private void skipToEnd() {
        descend();
        while (!take("E")) {
            if (atDigit()) {
                identifier();
                continue;
            }
            switch (next()) {
                case 'N', 'I', 'J', 'F', 'X', 'Z' -> skipToEnd();
                case 'S' -> {
                    if (!STANDARD.containsKey(next())) {
                        at--;
                        skipPast('_');
                    }
                }
                case 'T', 'A' -> skipPast('_');
                case 'L' -> skipLiteral();
                case 'C' -> at += atDigit() ? 1 : 0;
                case 'D' -> {
                    if ("tT".indexOf(next()) >= 0) {
                        skipToEnd();
                    }
                }
                case 'U' -> {
                    if (take("l")) {
                        skipToEnd();
                    }
                    skipPast('_');
                }
                default -> {}
            }
        }
        nesting--;
    }

    private void skipLiteral() {
        if (take("_Z")) {
            skipToEnd();
            return;
        }
        if (take("N")) {
            skipToEnd();
        } else if (atDigit()) {
            identifier();
        } else if (take("St")) {
            identifier();
        } else if (take("S")) {
            skipPast('_');
        }
        skipPast('E');
    }
}
