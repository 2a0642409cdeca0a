package dev.tidemark.tests;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ArgumentsProvider;
import org.junit.jupiter.params.provider.ArgumentsSource;
import org.junit.jupiter.params.support.ParameterDeclarations;

/** Runs a slow test once for each version that {@link Tools#jdks} chooses. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "JDK {0}")
@ArgumentsSource(OnJdks.Versions.class)
@interface OnJdks {
    /** The versions of every run. */
    int[] value();

    /** The versions that {@code -Dmatrix=full} adds. */
    int[] full();

    final class Versions implements ArgumentsProvider {
        @Override
        public Stream<Arguments> provideArguments(ParameterDeclarations parameters, ExtensionContext context) {
            OnJdks on = context.getRequiredTestMethod().getAnnotation(OnJdks.class);
            return Tools.jdks(boxed(on.value()), boxed(on.full())).stream().map(Arguments::of);
        }

        private static List<Integer> boxed(int[] versions) {
            return IntStream.of(versions).boxed().toList();
        }
    }
}
