package dev.tidemark.cli.common;

import dev.tidemark.internal.diagnosis.SizeAdvice;

/** All that {@code size} has to say. {@code about} is its pid and its JVM, as far as they are known. */
public record SizeAnswer(String name, String about, SizeAdvice advice) {}
