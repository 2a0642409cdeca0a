package dev.tidemark.tests;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Leaves a slow test to {@code -Dmatrix=full}, so that the usual run stays short. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@EnabledIfSystemProperty(named = "matrix", matches = "full", disabledReason = "needs -Dmatrix=full")
@interface OnlyInFullMatrix {}
