// A picture of how positions moved: a band for each stance, a column for each cycle, and a line for each persona.
import { cycleName, initials, seatClass, STANCE_TONES } from "./council-debate.js";
import { h, svg } from "./ui.js";

const SILENT = "not heard";
const [LABELS, NARROWEST_COLUMN, HEADER, LANE, PADDING, RADIUS] = [84, 64, 24, 26, 5, 11];
const [WIDEST, MARGINS] = [646, 72];

const bandOf = (exchange) => exchange.stance ?? SILENT;

export function positionsFigure(session) {
  const exchanges = session.discussion?.exchanges ?? [];
  if (!exchanges.length) return null;
  const cycles = Array.from({ length: exchanges.at(-1).cycle }, (_, at) => at + 1);
  const column = Math.max(NARROWEST_COLUMN, (Math.min(WIDEST, innerWidth - MARGINS) - LABELS) / cycles.length);
  const width = LABELS + column * cycles.length;
  const x = (cycle) => LABELS + column * (cycle - 0.5);
  const together = (band, cycle) => exchanges.filter((each) => bandOf(each) === band && each.cycle === cycle);

  const tops = {};
  const shapes = cycles.map((cycle) => svg("text", { x: x(cycle), y: 13, class: "positions-cycle" }, cycleName(cycle)));
  let height = HEADER;
  for (const band of [...Object.keys(STANCE_TONES), ...(exchanges.some((each) => !each.stance) ? [SILENT] : [])]) {
    const tall = LANE * Math.max(1, ...cycles.map((cycle) => together(band, cycle).length)) + 2 * PADDING;
    tops[band] = height + PADDING;
    shapes.push(
      svg("rect", { y: height, width, height: tall - 2, rx: 6, class: `positions-band ${STANCE_TONES[band] ?? "plain"}` }),
      svg("text", { x: 10, y: height + tall / 2 + 3 }, band),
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
