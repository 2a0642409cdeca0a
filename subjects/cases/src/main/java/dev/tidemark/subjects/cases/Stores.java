package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.applies;
import static dev.tidemark.subjects.cases.Case.closeInTwin;
import static dev.tidemark.subjects.cases.Case.folder;

import dev.tidemark.subjects.cases.Case.Request;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;

/** Embedded databases that grow with their data, or with statements that are never closed. */
final class Stores {
    private Stores() {}

    static Request sqliteStatements() throws SQLException {
        Connection connection = DriverManager.getConnection("jdbc:sqlite::memory:");
        String query = "select 1 where 7 in (" + "?, ".repeat(200) + "?)";
        return number -> {
            PreparedStatement statement = connection.prepareStatement(query); // Planted
            statement.executeQuery().close();
            closeInTwin(statement);
        };
    }

    static Request sqliteConnections() {
        return number -> closeInTwin(DriverManager.getConnection("jdbc:sqlite::memory:")); // Planted
    }

    static Request sqliteSorts() throws IOException, SQLException {
        Connection connection = DriverManager.getConnection("jdbc:sqlite:" + folder().resolve("db"));
        try (Statement statement = connection.createStatement()) {
            statement.execute(
                    "create table events as select randomblob(100000) as body union select randomblob(100000)");
        }
        return number -> {
            PreparedStatement statement = connection.prepareStatement("select body from events order by body");
            statement.executeQuery().next(); // Planted
            closeInTwin(statement);
        };
    }

    static Request sqliteRows() throws IOException, SQLException {
        Connection connection = DriverManager.getConnection(
                "jdbc:sqlite:" + (applies("file") ? folder().resolve("db") + "?synchronous=off" : ":memory:"));
        try (Statement statement = connection.createStatement()) {
            statement.execute("create table events (body blob)");
        }
        PreparedStatement insert = connection.prepareStatement("insert into events values (randomblob(100000))");
        return number -> insert.executeUpdate(); // Planted
    }

    static Request duckdbResults() throws SQLException {
        Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        return number -> {
            Statement statement = connection.createStatement();
            statement.executeQuery("select * from range(30000)").next(); // Planted
            closeInTwin(statement);
        };
    }

    static Request duckdbRows() throws IOException, SQLException {
        Statement statement = DriverManager.getConnection("jdbc:duckdb:" + folder().resolve("db"))
                .createStatement();
        if (applies("limit")) {
            statement.execute("set memory_limit = '48MB'");
        }
        statement.execute("create temporary table events (value double)");
        return number -> statement.execute("insert into events select random() from range(30000)"); // Planted
    }

    /** This one is healthy: it sorts and groups a table that does not change. */
    static Request duckdbQueries() throws SQLException {
        Statement statement = DriverManager.getConnection("jdbc:duckdb:").createStatement();
        statement.execute(
                "create table events as select range % 200000 as customer, random() as amount from range(12000000)");
        return number -> statement
                .executeQuery("select customer, sum(amount) as total from events group by 1 order by total limit 10")
                .close();
    }
}
