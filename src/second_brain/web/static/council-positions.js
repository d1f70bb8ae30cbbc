// A picture of how positions moved: a band for each view, a column for each cycle, and a line for each persona.
import { cycleName, initials, seatClass, STANCE_TONES, viewOf } from "./council-debate.js";
import { h, svg } from "./ui.js";
import { shortened } from "./workbench.js";

const SILENT = "not heard";
const [LABELS, NARROWEST_COLUMN, HEADER, LANE, PADDING, RADIUS] = [84, 64, 24, 26, 5, 11];
const [WIDEST, MARGINS, CAPTION, LETTER] = [646, 72, 16, 6.5];

const bandOf = (exchange) => viewOf(exchange) || SILENT;

/** Every stance or, in a choice, only the views that somebody took, an option at a time. */
function bandsOf(exchanges, options) {
  const stances = Object.keys(STANCE_TONES);
  const taken = (view) => exchanges.some((each) => bandOf(each) === bandOf(view));
  const views = [...options, null].flatMap((option) => stances.map((stance) => ({ stance, option })));
  return [...views, {}].filter((view) => taken(view) || (view.stance && !options.length));
}

export function positionsFigure(session) {
  const exchanges = session.discussion?.exchanges ?? [];
  if (!exchanges.length) return null;
  const cycles = Array.from({ length: exchanges.at(-1).cycle }, (_, at) => at + 1);
  const options = [...new Set(exchanges.map((each) => each.option).filter(Boolean))];
  // An option's name is too long to stand beside its band, so it goes along the top.
  const [labels, caption] = options.length ? [0, CAPTION] : [LABELS, 0];
  const column = Math.max(NARROWEST_COLUMN, (Math.min(WIDEST, innerWidth - MARGINS) - labels) / cycles.length);
  const width = labels + column * cycles.length;
  const x = (cycle) => labels + column * (cycle - 0.5);
  const together = (band, cycle) => exchanges.filter((each) => bandOf(each) === band && each.cycle === cycle);

  const tops = {};
  const shapes = cycles.map((cycle) => svg("text", { x: x(cycle), y: 13, class: "positions-cycle" }, cycleName(cycle)));
  let height = HEADER;
  for (const view of bandsOf(exchanges, options)) {
    const band = bandOf(view);
    const tall = LANE * Math.max(1, ...cycles.map((cycle) => together(band, cycle).length)) + 2 * PADDING + caption;
    tops[band] = height + PADDING + caption;
    shapes.push(
      svg("rect", { y: height, width, height: tall - 2, rx: 6, class: `positions-band ${STANCE_TONES[view.stance] ?? "plain"}` }),
      svg("text", { x: 10, y: height + (caption || tall / 2 + 3) }, shortened(band, width / LETTER)),
    );
    height += tall;
  }

  const y = (exchange) => tops[bandOf(exchange)] + LANE * (together(bandOf(exchange), exchange.cycle).indexOf(exchange) + 0.5) - 1;
  const stories = [];
  for (const { name } of session.selection.participants) {
    const own = exchanges.filter((each) => each.persona === name);
    if (!own.length) continue;
    stories.push(`${name}: ${own.map(bandOf).join(", then ")}.`);
    const curves = own.map((each, at) => {
      const [end, middle] = [`${x(each.cycle)} ${y(each)}`, x(each.cycle - 0.5)];
      return at ? `C ${middle} ${y(own[at - 1])} ${middle} ${y(each)} ${end}` : `M ${end}`;
    });
    shapes.push(svg("path", { d: curves.join(" "), class: `positions-line ${seatClass(session, name)}` }));
  }
  const dots = exchanges.map((each) =>
    svg(
      "g",
      { class: `positions-dot ${seatClass(session, each.persona)}`, transform: `translate(${x(each.cycle)} ${y(each)})` },
      svg("title", {}, `${each.persona}: ${each.position || SILENT}`),
      svg("circle", { r: RADIUS }),
      svg("text", { y: 3.5 }, initials(each.persona)),
    ),
  );
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}`, width, height, role: "img", "aria-label": stories.join(" ") }, ...shapes, ...dots);
  const fits = column > NARROWEST_COLUMN ? "positions-fits" : "";
  return h("figure", { class: "card bench-column positions" }, h("figcaption", {}, h("h2", {}, "How positions moved")), h("div", { class: `positions-scroll ${fits}` }, picture));
}
