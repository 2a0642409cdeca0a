package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.applies;
import static dev.tidemark.subjects.cases.Case.folder;
import static dev.tidemark.subjects.cases.Case.noise;

import dev.tidemark.subjects.cases.Case.Request;
import java.io.IOException;
import java.util.List;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StoredField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.StoredFields;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.SearcherManager;
import org.apache.lucene.store.MMapDirectory;

/** A searcher that is never released keeps the files of its segments mapped. */
final class Lucene {
    private Lucene() {}

    static Request searchers() throws IOException {
        IndexWriter writer = new IndexWriter(new MMapDirectory(folder()), new IndexWriterConfig());
        SearcherManager searchers = new SearcherManager(writer, null);
        return number -> {
            for (int i = 0; i < 50; i++) {
                Term id = new Term("id", String.valueOf(i));
                writer.updateDocument(
                        id,
                        List.of(
                                new StringField("id", id.text(), Field.Store.NO),
                                new StoredField("body", noise(6000))));
            }
            searchers.maybeRefreshBlocking(); // Planted
            IndexSearcher searcher = searchers.acquire();
            StoredFields stored = searcher.storedFields();
            for (int document = 0; document < searcher.getIndexReader().maxDoc(); document += 4) {
                stored.document(document);
            }
            if (applies("release")) {
                searchers.release(searcher);
            }
        };
    }
}
