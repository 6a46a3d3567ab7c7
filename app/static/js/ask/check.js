// The Check tab: edit this graph or bring another, and see where the data disagrees with it.

import { Draft } from "../draft.js";
import { Graph } from "../graph/graph.js";
import { endsOf } from "../result/selection.js";
import { busyButton, button, notice, showInSteps, variable } from "../ui/controls.js";
import { fill, html } from "../ui/dom.js";
import { acceptDrops, fileChooser } from "../ui/files.js";
import { refuseUnfinished } from "../ui/picker.js";
import { plainly } from "../wording.js";
import { besideGraph } from "./frame.js";
import { graphEditor, hasPair, samePair, withoutPair, withPair } from "./graph-editor.js";

const STEP = 6;
const FINDINGS = [
  ["Missing", "missing"],
  ["No sign of it", "unsupported"],
];
// The service takes parameters of up to 4 MiB.
const MOST_FILE_BYTES = 4 * 2 ** 20;

export function checkPage(context) {
  const { job, result, signal } = context;
  const start = startingParams(context);
  const draft = new Draft(`${job.id}.check`, job.dataset_id, start, signal);
  const problem = html("div.problem");
  const showProblem = (message) => fill(problem, message && notice("error", message));
  const chooser = fileChooser(checkFile);
  const editor = graphEditor(draft, result.nodes);

  async function run(settings) {
    showProblem(null);
    try {
      refuseUnfinished(editor.element);
      if (!(await settings.run())) showProblem(plainly(settings.problem ?? ""));
    } catch (error) {
      showProblem(error.message);
    }
  }

  async function checkFile(file) {
    if (file.size > MOST_FILE_BYTES)
      return showProblem(`${file.name} is too large for a graph file.`);
    const graph = `${await file.text()}\n`;
    await run(new Draft(`${job.id}.file`, job.dataset_id, { ...start, graph }, signal));
  }

  const content = [
    html(
      "header",
      html(
        "h2",
        result.check ? "What the data says of your graph" : "Does the data agree with you?",
      ),
      html(
        "p.hint",
        "Change the arrows to what you believe, or bring a graph file: any of the downloads but SVG.",
      ),
    ),
    result.check && verdict(result.check, draft),
    html(
      "div.stack",
      html(
        "div.actions",
        busyButton("Check this graph", () => run(draft), { kind: "primary" }),
        button("Bring a file", () => chooser.click()),
        chooser,
      ),
      problem,
    ),
    editor.element,
  ];
  const { element, stage } = besideGraph(context, "Check", content, {
    onselect: editor.point,
    findings: result.check && FINDINGS,
  });
  draft.watch(
    () => draft.params.graph,
    () => draw(context, stage, draft.params.graph),
  );
  draft.watch(
    () => !draft.isStale && draft.problem,
    () => showProblem(!draft.isStale && draft.problem && plainly(draft.problem)),
  );
  acceptDrops(element, checkFile);
  return element;
}

/** The job's own parameters, with its edges in place of a search and of what steered that. */
function startingParams({ job, result }) {
  const { lambdas, threshold, ...params } = job.params;
  const graph = result.edges.map(({ source, target }) => [source, target]);
  return {
    ...params,
    method: "refined",
    knowledge: null,
    lags: result.context?.lags ?? params.lags,
    graph,
  };
}

function verdict({ consistent, missing, unsupported, statement }, draft) {
  const findings = (title, pairs, verb, isWanted) => {
    const list = html("ul.rows");
    const row = (pair) => {
      const isDone = () => hasPair(draft.params.graph, pair) === isWanted;
      const toggle = () =>
        draft.set({
          graph: (isDone() === isWanted ? withoutPair : withPair)(draft.params.graph, pair),
        });
      const fix = button(verb, toggle, {
        kind: "small",
        "aria-label": `${verb} it: ${pair.join(" → ")}`,
      });
      draft.watch(isDone, () => (fix.ariaPressed = isDone()));
      return html("li.row", html("span.name", variable(pair[0]), " → ", variable(pair[1])), fix);
    };
    return (
      pairs.length > 0 &&
      html("section", html("h3", title), list, showInSteps(list, pairs, row, STEP))
    );
  };
  return [
    notice(consistent ? "info" : "warning", plainly(statement)),
    findings("The data calls for", missing, "Add", true),
    findings("The data shows no sign of", unsupported, "Remove", false),
  ];
}

/** The graph as edited, with what the check found. */
function draw({ result, graph: fitted }, stage, pairs) {
  const { missing = [], unsupported = [] } = result.check ?? {};
  const absent = missing.filter((pair) => !hasPair(pairs, pair));
  const tags = new Map();
  const edgeOf = (pair) => {
    const [source, target] = pair;
    const known = fitted.between(source, target);
    const edge = { source, target, isUnfitted: !known, strength: 0.5, ...known, oriented: true };
    if (hasPair(absent, pair)) tags.set(edge, { kind: "missing" });
    else if (unsupported.some((other) => samePair(pair, other)))
      tags.set(edge, { kind: "unsupported" });
    return edge;
  };
  const graph = Graph.sorted(result.order, [...pairs, ...absent].map(edgeOf), fitted);
  const notable = graph.edges.filter((edge) => tags.has(edge) || edge.isUnfitted);
  const isCropped = graph.isLarge && notable.length > 0;
  stage.show(isCropped ? graph.around(notable.flatMap(endsOf), 1) : graph, { tags, afresh: true });
}
