package dev.tidemark.internal.tracing.options;

import java.util.Locale;
import java.util.regex.Pattern;

/**
 * {@code java/lang/String.sub*()}. It is matched while classes load, so that uses nothing but {@link String}.
 *
 * @param arguments whether arguments and results are wanted
 */
public record MethodSpec(boolean negated, String type, String method, boolean arguments) {
    private static final Pattern PATTERN = Pattern.compile("\\*|\\*?[^*.!(){},;\\[\\s]+\\*?");

    static MethodSpec parse(Span spec) {
        boolean negated = spec.text().startsWith("!");
        boolean arguments = spec.text().endsWith("()");
        Span body = spec.part(negated ? 1 : 0, spec.text().length() - (arguments ? 2 : 0));
        int dot = body.text().lastIndexOf('.');
        String type = dot < 0 ? body.text() : body.text().substring(0, dot);
        String method = dot < 0 ? "*" : body.text().substring(dot + 1);
        if (type.contains(".") && PATTERN.matcher(type.replace('.', '/')).matches()) {
            boolean ofPackage = method.equals("*") && type.equals(type.toLowerCase(Locale.ROOT));
            boolean ofClass = !method.isEmpty() && Character.isUpperCase(method.charAt(0));
            throw spec.wrong(
                    "'" + body.text() + "' has dots in its package",
                    "write " + type.replace('.', '/') + (ofPackage || ofClass ? "/" : ".") + method);
        } else if (!PATTERN.matcher(type).matches() || !PATTERN.matcher(method).matches()) {
            throw spec.wrong(
                    "'" + spec.text() + "' names no methods",
                    "give one such as com/shop/Cart.add*(), with a * only at either end of the class or the method");
        }
        return new MethodSpec(negated, type, method, arguments);
    }

    public boolean matchesType(String name) {
        return fits(type, name);
    }

    public boolean matches(String typeName, String methodName) {
        return fits(type, typeName) && fits(method, methodName);
    }

    private static boolean fits(String pattern, String name) {
        boolean anyStart = pattern.startsWith("*");
        boolean anyEnd = pattern.length() > 1 && pattern.endsWith("*");
        String text = pattern.substring(anyStart ? 1 : 0, pattern.length() - (anyEnd ? 1 : 0));
        return anyStart
                ? (anyEnd ? name.contains(text) : name.endsWith(text))
                : anyEnd ? name.startsWith(text) : name.equals(text);
    }
}
