/** What any JVM can load. Java 8's compiler does not understand {@code NullMarked}; NullAway checks this all the same. */
package dev.tidemark.agent.start;
