/** What every form of output shares: the answers as plain records, styles, tables and saved files. */
@NullMarked
package dev.tidemark.cli.common;

import org.jspecify.annotations.NullMarked;
