package dev.tidemark.tests;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ArgumentsProvider;
import org.junit.jupiter.params.provider.ArgumentsSource;
import org.junit.jupiter.params.support.ParameterDeclarations;

/** Runs a slow test once for each row. The cells of a row are separated by commas, and an empty one is null. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@ArgumentsSource(Rows.Chosen.class)
@interface Rows {
    /** The rows of every run. */
    String[] value();

    /** The rows that {@code -Dmatrix=full} adds. */
    String[] full();

    final class Chosen implements ArgumentsProvider {
        @Override
        public Stream<Arguments> provideArguments(ParameterDeclarations parameters, ExtensionContext context) {
            Rows rows = context.getRequiredTestMethod().getAnnotation(Rows.class);
            return Stream.concat(Stream.of(rows.value()), Stream.of(rows.full()).filter(row -> Tools.fullMatrix()))
                    .map(row -> Stream.of(row.split(", *", -1))
                            .map(cell -> cell.isEmpty() ? null : cell)
                            .toArray())
                    .map(Arguments::of);
        }
    }
}
