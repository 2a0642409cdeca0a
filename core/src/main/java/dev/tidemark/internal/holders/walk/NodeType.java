package dev.tidemark.internal.holders.walk;

import dev.tidemark.internal.holders.Holders;
import org.jspecify.annotations.Nullable;

/**
 * What the things at one node of the tree are. Classes of the same name in different loaders have one type.
 *
 * @param collection whether its own nodes and arrays count as part of it
 * @param kept whether its instances are class loaders or threads
 * @param evicts whether it is a map that removes its eldest entry
 */
record NodeType(int id, String name, Origin origin, boolean collection, Holders.@Nullable Kept kept, boolean evicts) {}
