/** A healthy Spring WebFlux service. */
package dev.tidemark.subjects.webflux;
