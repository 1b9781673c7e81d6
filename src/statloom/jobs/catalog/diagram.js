// A lattice too large to draw whole: an outline of its widest concepts, and one concept opened
// to its neighbours. Tags and titles only ever reach the page as text nodes.

const OUTLINE_CONCEPTS = 28;
const WHOLE_UP_TO = 70;
const NEIGHBOURS_A_STEP = 10;

const without = (codes, others) => {
  const known = new Set(others);
  return codes.filter((code) => !known.has(code));
};

class Pane {
  constructor(host, data, merges) {
    Object.assign(this, data, { host, merges });
    this.upper = this.supports.map(() => []);
    this.lower = this.supports.map(() => []);
    for (let at = 0; at < this.edges.length; at += 2) {
      this.lower[this.edges[at]].push(this.edges[at + 1]);
      this.upper[this.edges[at + 1]].push(this.edges[at]);
    }
    this.box = element("div", { class: "lattice-pane" });
  }

  names(codes, most) {
    const shown = codes.slice(0, most).map((code) => this.host.data.tags[code]).join(", ");
    return codes.length > most ? `${shown} and ${written(codes.length - most)} more` : shown;
  }

  // Concepts come widest first, so the first that has the tags is the one that they define.
  find(codes) {
    const wanted = codes.map((code) => this.merges[code] ?? code);
    return this.intents.findIndex((intent) => wanted.every((code) => intent.includes(code)));
  }

  show(concept, steps = 1) {
    Object.assign(this, { concept, steps });
    const [objects] = this.host.data.nouns;
    const kept = this.supports.length;
    const drawn = kept <= WHOLE_UP_TO ? kept : OUTLINE_CONCEPTS;
    const scope = drawn === this.total ? `All ${drawn}` : `The ${drawn} widest of ${written(this.total)}`;
    const reach = kept < this.total ? ` The ${written(kept)} widest can be opened.` : "";
    this.box.replaceChildren(
      this.heading ? element("h3", {}, `${this.heading} reduction`) : "",
      element("p", { class: "small" }, `${scope} concepts, sized by their ${objects}s.${reach}`),
      this.outline(drawn),
    );
    if (concept < 0) this.box.append(element("p", {}, "No concept on this side matches."));
    else this.neighbourhood();
  }

  outline(drawn) {
    const width = Math.max(this.box.clientWidth - 28, 240);
    const levels = [];
    const spots = [];
    for (let concept = 0; concept < drawn; concept++) {
      const level = Math.max(-1, ...this.upper[concept].map((above) => spots[above].level)) + 1;
      spots.push({ concept, level });
      (levels[level] ??= []).push(spots[concept]);
    }
    // A crowded level is staggered over several lines, which leaves room for its labels.
    let top = 16;
    for (const level of levels) {
      const pull = ({ concept }) =>
        this.upper[concept].reduce((sum, above, _, all) => sum + spots[above].x / all.length, 0);
      level.sort((a, b) => pull(a) - pull(b));
      const lines = Math.ceil(level.length / Math.floor(width / 82));
      level.forEach((spot, place) => {
        spot.x = 40 + ((width - 80) * (place + 0.5)) / level.length;
        spot.y = top + (place % lines) * 32;
        spot.letters = Math.floor(Math.min(((width - 80) * lines) / level.length, 150) / 5.7);
      });
      top += lines * 32 + 26;
    }
    const links = spots.flatMap(({ concept, x, y }) =>
      this.upper[concept].map((above) => element("line", { x1: x, y1: y, x2: spots[above].x, y2: spots[above].y })),
    );
    const nodes = spots.flatMap(({ concept, x, y, letters }) => {
      const r = 4 + 7 * Math.sqrt(this.supports[concept] / (this.supports[0] || 1));
      const own = without(this.intents[concept], this.upper[concept].flatMap((above) => this.intents[above]));
      const label = this.names(own, 9);
      const tip = `${this.names(this.intents[concept], 9) || "Everything"}: ${written(this.supports[concept])}`;
      const onclick = () => this.host.open(this, concept);
      const circle = { cx: x, cy: y, r, class: concept === this.concept ? "open" : "", onclick };
      const short = label.length > letters ? `${label.slice(0, letters - 1)}…` : label;
      return [element("circle", circle, element("title", {}, tip)), element("text", { x, y: y + r + 10 }, short)];
    });
    const frame = { class: "lattice-outline", viewBox: `0 0 ${width} ${top - 22}`, role: "img" };
    return element("svg", { ...frame, "aria-label": "The widest concepts" }, ...links, ...nodes);
  }

  neighbourhood() {
    const { concept, host } = this;
    const [objects, attributes] = host.data.nouns;
    const intent = this.intents[concept];
    const most = this.steps * NEIGHBOURS_A_STEP;
    const node = (other, label, kind = "") =>
      element(
        "button",
        { type: "button", class: `lattice-node ${kind}`, onclick: () => host.open(this, other, true) },
        element("span", {}, label),
        element("b", {}, written(this.supports[other])),
      );
    const widest = (others) => others.toSorted((a, b) => a - b).slice(0, most);
    const above = widest(this.upper[concept]).map((other) =>
      node(other, `− ${this.names(without(intent, this.intents[other]), 3)}`),
    );
    const below = widest(this.lower[concept]).map((other) =>
      node(other, `+ ${this.names(without(this.intents[other], intent), 3)}`),
    );
    this.opened = node(concept, this.names(intent, 12) || `All ${objects}s`, "open");
    const row = (nodes) => (nodes.length ? element("div", { class: "lattice-row" }, ...nodes) : "");
    const links = element("svg", { "aria-hidden": "true" });
    const steps = element("div", { class: "lattice-steps" }, links, row(above), this.opened, row(below));
    this.box.append(steps);

    const hidden = [this.upper, this.lower].reduce((sum, side) => sum + Math.max(side[concept].length - most, 0), 0);
    if (hidden) {
      const onclick = () => this.show(concept, this.steps * 3);
      this.box.append(button(`More neighbours (${written(hidden)})`, onclick));
    }
    const titles = host.data.examples
      .filter(([, codes]) => intent.every((code) => codes.some((own) => (this.merges[own] ?? own) === code)))
      .slice(0, 5);
    this.box.append(
      element("p", { class: "small" }, `− drops ${attributes}s and + adds them; figures count ${objects}s.${titles.length ? " This concept holds:" : ""}`),
      element("ul", {}, ...titles.map(([title]) => element("li", {}, title))),
    );

    // Edges run down the gap between the two columns, so that none crosses a label.
    const frame = steps.getBoundingClientRect();
    const centre = this.opened.getBoundingClientRect();
    const [x, y] = [frame.width / 2, centre.top + centre.height / 2 - frame.top];
    for (const neighbour of [...above, ...below]) {
      const { left, right, top, height } = neighbour.getBoundingClientRect();
      const [endX, endY] = [(left - frame.left < x ? right : left) - frame.left, top + height / 2 - frame.top];
      links.append(element("path", { d: `M${x} ${y}V${endY + Math.sign(y - endY) * 14}Q${x} ${endY} ${endX} ${endY}` }));
    }
  }
}

customElements.define("statloom-lattice", class extends HTMLElement {
  connectedCallback() {
    this.data = embedded(this);
    const { tags, nouns, panes, merges } = this.data;
    this.panes = panes.map((pane, place) => new Pane(this, pane, place ? merges : {}));
    const choices = element("datalist", { id: "lattice-tags" });
    const onchange = ({ target }) => {
      const code = tags.findIndex((tag) => tag.toLowerCase() === target.value.trim().toLowerCase());
      if (code >= 0) for (const pane of this.panes) pane.show(pane.find([code]));
    };
    const oninput = ({ target }) => {
      const found = tags.filter((tag) => tag.toLowerCase().includes(target.value.toLowerCase()));
      choices.replaceChildren(...found.slice(0, 20).map((value) => element("option", { value })));
    };
    const prompt = `Go to ${nouns[1] === "tag" ? "a" : "an"} ${nouns[1]}`;
    const toTop = () => this.panes.forEach((pane) => pane.show(0));
    this.append(
      element(
        "div",
        { class: "lattice-tools" },
        element("input", { type: "search", list: choices.id, placeholder: prompt, "aria-label": prompt, onchange, oninput }),
        button("Back to the top", toTop),
        choices,
      ),
      element("div", { class: "lattice-panes" }, ...this.panes.map((pane) => pane.box)),
    );
    toTop();
    addEventListener("resize", () => this.panes.forEach((pane) => pane.show(pane.concept, pane.steps)));
  }

  open(chosen, concept, keepsFocus = false) {
    for (const pane of this.panes) pane.show(pane === chosen ? concept : pane.find(chosen.intents[concept]));
    if (keepsFocus) chosen.opened.focus({ preventScroll: true });
  }
});
