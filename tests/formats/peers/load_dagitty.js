// Loads each text of a JSON list with DAGitty's own parser, and prints the graphs as JSON.
const fs = require("fs");
const DAGitty = new Function(`${fs.readFileSync(process.argv[2], "utf8")}\nreturn DAGitty;`)();

const graphs = JSON.parse(fs.readFileSync(0, "utf8")).map((text) => {
  const graph = DAGitty.GraphParser.parseGuess(text);
  return {
    nodes: graph.getVertices().map((node) => node.id),
    latent: graph.getLatentNodes().map((node) => node.id),
    edges: graph.getEdges().map((edge) => [edge.v1.id, edge.v2.id]),
  };
});
console.log(JSON.stringify(graphs));
