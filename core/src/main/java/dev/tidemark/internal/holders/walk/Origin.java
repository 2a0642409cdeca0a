package dev.tidemark.internal.holders.walk;

/** Whose code a class is. A path through the user's own classes tells them most. */
public enum Origin {
    USER,
    LIBRARY,
    JDK
}
