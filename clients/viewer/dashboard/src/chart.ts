import { el } from "../../src/dom";
import { setText } from "./widgets";

/** One value for each second, oldest first. */
export type Series = [name: string, values: number[]];

export interface ChartOptions {
  format(value: number): string;
  /** The series lie on top of each other, and are not lines. */
  isStacked?: boolean;
}

export const CHART_SECONDS = 120;

/** The legend has the mean of this many seconds, or the values under the pointer. */
const LEGEND_SECONDS = 10;

/** The last two minutes of some figures. */
export class Chart {
  readonly element: HTMLElement;
  private readonly plot = svg("svg", {
    viewBox: `0 0 ${CHART_SECONDS - 1} 1`,
    preserveAspectRatio: "none",
    "aria-hidden": "true",
  });
  private readonly marks = [1, 0.5].map(() => el("span", { className: "mark" }));
  private readonly cursor = el("div", { className: "cursor", hidden: true });
  private readonly when = el("span");
  private readonly legend = el("dl", { className: "legend" });
  private series: Series[] = [];
  private secondsAgo: number | undefined;

  constructor(private readonly options: ChartOptions) {
    const area = el("div", { className: "plot" }, this.plot, ...this.marks, this.cursor);
    area.onpointermove = ({ clientX }) => {
      const { right, width } = area.getBoundingClientRect();
      this.point(Math.round(((right - clientX) / width) * (CHART_SECONDS - 1)));
    };
    area.onpointerleave = () => this.point(undefined);
    const axis = el(
      "div",
      { className: "axis" },
      el("span", {}, "2 minutes ago"),
      this.when,
      el("span", {}, "now"),
    );
    this.element = el("div", { className: "chart" }, area, axis, this.legend);
  }

  show(series: Series[]): void {
    const { isStacked, format } = this.options;
    let below: number[] = [];
    const heights = series.map(
      ([, values]) => (below = values.map((value, at) => value + (isStacked ? (below[at] ?? 0) : 0))),
    );
    const top = roundUp(Math.max(0, ...heights.flat()));
    const shapes = heights.map((values, place) => {
      const first = CHART_SECONDS - values.length;
      const points = values.map((value, at) => `${first + at},${(1 - value / top).toFixed(4)}`).join(" ");
      return isStacked
        ? svg("polygon", { class: `color${place}`, points: `${first},1 ${points} ${CHART_SECONDS - 1},1` })
        : svg("polyline", { class: `color${place}`, points });
    });
    this.plot.replaceChildren(...shapes.reverse());
    this.marks.forEach((mark, place) => setText(mark, format(top / (place + 1))));
    if (series.length !== this.series.length) {
      const entries = series.map(([name], place) =>
        el("div", {}, el("dt", {}, el("i", { className: `color${place}` }), name), el("dd")),
      );
      this.legend.replaceChildren(...entries);
    }
    this.series = series;
    this.point(this.secondsAgo);
  }

  private point(secondsAgo: number | undefined): void {
    this.secondsAgo = secondsAgo;
    this.cursor.hidden = secondsAgo === undefined;
    this.cursor.style.right = `${(100 * (secondsAgo ?? 0)) / (CHART_SECONDS - 1)}%`;
    setText(this.when, secondsAgo === undefined ? "" : `${secondsAgo} s ago`);
    this.legend.querySelectorAll("dd").forEach((figure, place) => {
      const values = this.series[place]![1];
      // On a line, 0 is a second in which there was nothing to measure.
      const recent = values.slice(-LEGEND_SECONDS).filter((value) => value || this.options.isStacked);
      const mean = recent.reduce((sum, value) => sum + value / recent.length, 0);
      setText(
        figure,
        this.options.format(secondsAgo === undefined ? mean : (values.at(-1 - secondsAgo) ?? 0)),
      );
    });
  }
}

/** The next round number, whose half is round too. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value * 0.9999)!;
}

function svg(tag: string, attributes: Record<string, string>): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
