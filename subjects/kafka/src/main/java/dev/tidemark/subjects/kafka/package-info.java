/** A real server that has no fault, to see that none is found. */
package dev.tidemark.subjects.kafka;
