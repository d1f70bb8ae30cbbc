// A plan's graph: steps in layers, each after all that it depends on.
import { progressOf, stateOf, STEP_STATES } from "./plans-steps.js";
import { svg } from "./ui.js";

const [WIDTH, HEIGHT, LANE, GAP, STRIDE_GAP, MARGIN, CARD_PADDING] = [156, 48, 8, 18, 36, 9, 42];
const LONGEST_NAME = 16;
const SMALLEST_SCALE = 0.75;

/** Layers of nodes. An edge that passes over a layer gets a waypoint in it, so that it runs behind no step. */
function layered(steps) {
  const byId = new Map(steps.map((step) => [step.step_id, step]));
  const layers = [];
  const tracks = new Map();
  const place = (node) => {
    (layers[node.depth] ??= []).push(node);
    return node;
  };
  function trackOf(id) {
    if (!tracks.has(id)) {
      const before = byId.get(id).dependencies.filter((each) => byId.has(each)).map(trackOf);
      const depth = Math.max(0, ...before.map(([start]) => start.depth + 1));
      for (const track of before) {
        while (track.at(-1).depth < depth - 1) track.push(place({ depth: track.at(-1).depth + 1, from: [track.at(-1)] }));
      }
      tracks.set(id, [place({ step: byId.get(id), depth, from: before.map((track) => track[depth - 1 - track[0].depth]) })]);
    }
    return tracks.get(id);
  }
  for (const id of byId.keys()) trackOf(id);
  return layers;
}

/** Sets each node's offset across its layer, near those that lead to it. Gives the widest layer's extent. */
function spread(layers, thickness) {
  const size = (node) => (node.step ? thickness : LANE) + GAP;
  const extent = (layer) => layer.reduce((sum, node) => sum + size(node), 0);
  const pull = (node) => node.from.reduce((sum, each) => sum + each.across, 0) / (node.from.length || 1);
  const widest = Math.max(...layers.map(extent));
  for (const layer of layers) {
    let edge = (widest - extent(layer)) / 2;
    for (const node of layer.sort((one, other) => pull(one) - pull(other))) {
      node.across = edge + size(node) / 2;
      edge += size(node);
    }
  }
  return widest;
}

/** Whether a step is repeated, conditional or skipped: in a word for its box, and in full for a screen reader. */
function mannerOf({ for_each: repeated, when }, state) {
  const progress = progressOf(state);
  const spoken = [repeated && "repeated", progress && `${progress.join(" of ")} items done`, when && "conditional"].filter(Boolean);
  if (state.status === "skipped") return ["skipped", spoken];
  return [progress?.join("/") ?? (repeated ? "for each" : when && state.status === "pending" ? "only if" : ""), spoken];
}

/** Runs left to right if that fits `room`, and otherwise downwards. */
export function planGraph(report, room, reveal) {
  const layers = layered(report.plan.steps);
  if (!layers.length) return null;
  const sideways = layers.length * (WIDTH + STRIDE_GAP) - STRIDE_GAP <= room - CARD_PADDING;
  const [length, thickness] = sideways ? [WIDTH, HEIGHT] : [HEIGHT, WIDTH];
  const point = (along, across) => (sideways ? [along, across] : [across, along]);
  const start = (node) => MARGIN + node.depth * (length + STRIDE_GAP);
  const [width, height] = point(layers.length * (length + STRIDE_GAP) - STRIDE_GAP + 2 * MARGIN, spread(layers, thickness));

  function edge(from, to) {
    const middle = start(to) - STRIDE_GAP / 2;
    const curve = `M ${point(start(from) + length, from.across)} C ${point(middle, from.across)} ${point(middle, to.across)} ${point(start(to) - 6, to.across)}`;
    const head = `M ${point(start(to) - 6, to.across - 4)} L ${point(start(to) - 1, to.across)} L ${point(start(to) - 6, to.across + 4)}`;
    const isUnused = [from, to].some(({ step }) => step && stateOf(report, step) === "skipped");
    return svg("path", { class: `plan-edge ${isUnused ? "is-skipped" : ""}`, d: `${curve} L ${point(start(to) + (to.step ? -1 : length), to.across)} ${to.step ? head : ""}` });
  }

  function box(node) {
    const { step_id: id, tool } = node.step;
    const status = stateOf(report, node.step);
    const { tone, mark } = STEP_STATES[status];
    const [brief, spoken] = mannerOf(node.step, report.steps[id]);
    const sheet = (offset) => svg("rect", { x: offset, y: -offset, width: WIDTH, height: HEIGHT, rx: 8 });
    const onkeydown = (event) => {
      if (!["Enter", " "].includes(event.key)) return;
      event.preventDefault();
      reveal(id);
    };
    const transform = `translate(${point(start(node), node.across - thickness / 2)})`;
    return svg(
      "g",
      { class: `plan-node ${tone} is-${status}`, transform, role: "button", tabindex: "0", "aria-label": [`${id}: ${status}`, ...spoken].join(", "), "data-focus": id, onclick: () => reveal(id), onkeydown },
      svg("title", {}, id),
      (node.step.for_each ? [7, 3.5, 0] : [0]).map(sheet),
      svg("text", { x: 16, y: 29, class: "plan-node-mark" }, mark),
      svg("text", { x: 30, y: 21, class: "plan-node-name" }, id.length > LONGEST_NAME ? `…${id.slice(1 - LONGEST_NAME)}` : id),
      svg("text", { x: 30, y: 37, class: "plan-node-tool" }, tool),
      svg("text", { x: WIDTH - 9, y: 37, class: "plan-node-manner" }, brief),
    );
  }

  const nodes = layers.flat();
  const edges = nodes.flatMap((node) => node.from.map((from) => edge(from, node)));
  const scale = Math.max(SMALLEST_SCALE, Math.min(1, (room - CARD_PADDING) / width));
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, width: width * scale, height: height * scale, role: "group", "aria-label": "The plan's graph" }, ...edges, ...nodes.filter((node) => node.step).map(box));
}
