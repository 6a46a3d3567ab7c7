import com.google.gson.Gson;
import edu.cmu.tetrad.graph.*;
import java.io.File;
import java.util.*;

/** Loads a text graph with Tetrad's own parser, and prints it as JSON. */
class LoadTetrad {
    public static void main(String[] arguments) {
        Graph graph = GraphSaveLoadUtils.loadGraphTxt(new File(arguments[0]));
        var latent = graph.getNodes().stream().filter(n -> n.getNodeType() == NodeType.LATENT);
        var edges = graph.getEdges().stream()
            .map(e -> List.of(e.getNode1().getName(), e.getNode2().getName(), e.isDirected()));
        System.out.println(new Gson().toJson(Map.of(
            "nodes", graph.getNodeNames(),
            "latent", latent.map(Node::getName).toList(),
            "edges", edges.toList())));
    }
}
