/** Follows a sample of Netty's pooled buffers from allocation to release, while {@code leaks} watches. It runs on Java 8. */
package dev.tidemark.agent.buffers;
