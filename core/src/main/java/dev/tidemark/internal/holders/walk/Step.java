package dev.tidemark.internal.holders.walk;

/**
 * How one thing leads to the next: a field, a root, or the slot of an array.
 *
 * @param name as a path shows it; empty for a step that is not shown
 * @param untyped whether it can hold any object, which in a collection means that it holds an element
 */
record Step(int id, String name, boolean untyped) {}
