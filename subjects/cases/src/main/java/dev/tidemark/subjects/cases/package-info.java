/** A fault for each entry of the catalogue, and a twin for each remedy. {@code cases.txt} lists them. */
package dev.tidemark.subjects.cases;
