// What charts, tables and maps share. Text only ever reaches the page as text nodes.

function element(tag, attributes = {}, ...children) {
  const isDrawn = ["svg", "line", "path", "circle", "text", "title"].includes(tag);
  const made = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value != null) made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

const button = (label, onclick, attributes = {}) =>
  element("button", { type: "button", class: "button", onclick, ...attributes }, label);

const embedded = (host) => JSON.parse(host.querySelector("script").textContent);

// `style` is a wording.Style. Without `places`, small values get three significant digits.
function written(value, style = {}, places = null) {
  if (value == null) return "–";
  if (typeof value !== "number") return String(value);
  const size = Math.abs(value * (style.factor ?? 1));
  const digits =
    places != null ? { minimumFractionDigits: places, maximumFractionDigits: places }
    : size >= 100 ? { maximumFractionDigits: 0 }
    : { maximumSignificantDigits: 3 };
  const figures = size.toLocaleString("en-GB", { useGrouping: style.grouped ?? true, ...digits });
  const sign = value < 0 && /[1-9]/.test(figures) ? "−" : "";
  return sign + (style.prefix ?? "") + figures + (style.suffix ?? "");
}

const tip = element("div", { class: "tip", hidden: "", "aria-hidden": "true" });
document.body.append(tip);

function showTip(x, y, ...content) {
  tip.replaceChildren(...content);
  tip.hidden = false;
  const left = Math.max(4, Math.min(x + 12, innerWidth - tip.offsetWidth - 20));
  const fitsBelow = y + 16 + tip.offsetHeight < innerHeight;
  tip.style.left = `${left}px`;
  tip.style.top = `${fitsBelow ? y + 16 : y - tip.offsetHeight - 22}px`;
}
const hideTip = () => { tip.hidden = true; };
const tipRow = (name, value) => element("div", {}, element("span", {}, name), element("b", {}, value));

for (const arrives of ["mouseover", "focusin"]) {
  document.addEventListener(arrives, ({ target }) => {
    const term = target.closest?.("[data-tip]");
    if (!term) return;
    const { left, bottom } = term.getBoundingClientRect();
    showTip(left - 12, bottom - 10, term.dataset.tip);
  });
}
for (const leaves of ["mouseout", "focusout"]) document.addEventListener(leaves, hideTip);
document.addEventListener("keydown", ({ key }) => key === "Escape" && hideTip());

// Draws when first near the screen or about to be printed, and again when its width changes.
class Lazy extends HTMLElement {
  connectedCallback() {
    const redraw = () => {
      if (!this.clientWidth || this.clientWidth === this.drawnWidth) return;
      this.drawnWidth = this.clientWidth;
      this.draw(this.clientWidth);
    };
    this.sized = new ResizeObserver(() => requestAnimationFrame(redraw));
    this.near = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && this.sized.observe(this),
      { rootMargin: "400px" },
    );
    this.near.observe(this);
    addEventListener("beforeprint", redraw);
  }

  disconnectedCallback() {
    this.near.disconnect();
    this.sized.disconnect();
  }
}

const contentsLinks = [...document.querySelectorAll(".contents a")];
addEventListener("scroll", () => {
  const hasPassed = (link) =>
    document.getElementById(link.getAttribute("href").slice(1)).getBoundingClientRect().top < 160;
  const current = contentsLinks.findLast(hasPassed);
  for (const link of contentsLinks) link.ariaCurrent = link === current ? "location" : null;
}, { passive: true });

// In the web app a report sits in a frame, which takes its height.
if (parent !== window) {
  document.body.classList.add("framed");
  new ResizeObserver(() => parent.postMessage({ reportHeight: document.body.offsetHeight }, "*"))
    .observe(document.body);
}
