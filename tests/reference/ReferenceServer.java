import java.nio.file.Path;
import org.neo4j.dbms.api.DatabaseManagementServiceBuilder;

/** Runs Neo4j from the folder that it is given, until its standard input is closed. */
public class ReferenceServer {
    public static void main(String[] arguments) throws Exception {
        Path home = Path.of(arguments[0]);
        var service = new DatabaseManagementServiceBuilder(home)
                .loadPropertiesFromFile(home.resolve("neo4j.conf"))
                .build();
        service.database("neo4j").executeTransactionally("RETURN gds.version(), apoc.version()");
        System.out.println("ready");
        System.in.read();
        service.shutdown();
        System.exit(0);
    }
}
