// Paints the scene that scene.py describes. Its text goes in only as text, never as markup.
"use strict";
const byId = (id) => document.getElementById(id);
const scene = JSON.parse(byId("scene").textContent);
const { dots, sizes } = scene;
const view = byId("view");
const TURN = 2 * Math.PI;
const MOST_MATCHES = 8;

const neighbours = dots.map(() => []);
for (const [a, b] of scene.links) {
  neighbours[a].push(b);
  neighbours[b].push(a);
}
const largestFirst = [...dots.keys()].sort((a, b) => dots[b].radius - dots[a].radius);

let zoom = 1, fitted = 1, left = 0, top_ = 0;
let hovered = null, chosen = null, dragged = null, waiting = false;

const screenX = (x) => left + x * zoom;
const screenY = (y) => top_ + y * zoom;
// Dots and text shrink with the picture but do not grow with it, so that zooming makes room.
const shrink = () => Math.min(zoom, 1);
const reach = (dot) => dot.radius + (dot.ring.length ? sizes.gap + sizes.ring : 0);

function add(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

function context(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

function paintDot(pen, dot, x, y, scale) {
  const wedge = (radius, colour, edge, from = 0, to = 1, dx = 0, dy = 0) => {
    pen.beginPath();
    if (to - from < 1) pen.moveTo(x, y);
    pen.arc(x + dx * scale, y + dy * scale, radius * scale, (from - 0.25) * TURN, (to - 0.25) * TURN);
    pen.closePath();
    pen.fillStyle = colour;
    pen.fill();
    if (!edge) return;
    pen.strokeStyle = edge;
    pen.lineWidth = 0.7;
    pen.stroke();
  };
  if (dot.ring.length) {
    wedge(reach(dot), "#fff");
    dot.ring.forEach(([colour, pattern], place) => {
      const dashes = [1, 4, 9][pattern];
      const length = [1, 0.72, 0.5][pattern] / dashes / dot.ring.length;
      for (let dash = 0; dash < dashes; dash++) {
        const from = (place + dash / dashes) / dot.ring.length;
        wedge(reach(dot), colour, null, from, from + length);
      }
    });
    wedge(reach(dot) - sizes.ring, "#fff");
  }
  const slices = dot.fill.length;
  if (!slices) wedge(dot.radius, "#fff", dot.ring.length && dot.radius < 3.5 ? null : "#66707a");
  dot.fill.forEach(([colour, pattern], place) => {
    wedge(dot.radius, colour, "#fff", place / slices, (place + 1) / slices);
    if (!pattern) return;
    const angle = (TURN * (place + 0.5)) / slices, out = slices > 1 ? dot.radius * 0.55 : 0;
    const size = dot.radius * (slices > 1 ? 0.2 : 0.36), dark = pattern > 1;
    wedge(size, dark ? "#000" : "#fff", dark && "#fff", 0, 1, out * Math.sin(angle), -out * Math.cos(angle));
  });
}

function paintLines(pen, segments, colour, width, opacity) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity });
  for (const [x1, y1, x2, y2] of segments) {
    pen.beginPath();
    pen.moveTo(screenX(x1), screenY(y1));
    pen.lineTo(screenX(x2), screenY(y2));
    pen.stroke();
  }
}

function paint() {
  waiting = false;
  const pen = context(view, view.clientWidth, view.clientHeight);
  const lit = hovered === null ? chosen : new Set([hovered, ...neighbours[hovered]]);
  for (const [segments, colour, width, opacity] of scene.lines) {
    paintLines(pen, segments, colour, width, lit && scene.links.length ? opacity / 3 : opacity);
  }
  if (hovered !== null) {
    const { x, y } = dots[hovered];
    paintLines(pen, neighbours[hovered].map((i) => [x, y, dots[i].x, dots[i].y]), "#22272b", 1.2, 0.8);
  }
  const litPlaces = new Set([...(lit ?? [])].map((i) => `${dots[i].x},${dots[i].y}`));
  for (const index of largestFirst) {
    const dot = dots[index];
    pen.globalAlpha = !lit || lit.has(index) ? 1 : 0.15;
    paintDot(pen, dot, screenX(dot.x), screenY(dot.y), shrink());
  }
  Object.assign(pen, {
    font: `${sizes.font * Math.min(zoom * 1.1, 1.1)}px system-ui, sans-serif`,
    textBaseline: "middle", lineJoin: "round", lineWidth: 3, strokeStyle: "#fff", fillStyle: "#22272b",
  });
  for (const [text, x, y, dx, dy, align, from] of scene.texts) {
    const isLit = litPlaces.has(`${x},${y}`);
    if (zoom < from && !(isLit && lit.size <= 30)) continue;
    pen.globalAlpha = !lit || isLit ? 1 : 0.25;
    pen.textAlign = align;
    const at = [screenX(x) + dx * shrink(), screenY(y) + dy * shrink()];
    pen.strokeText(text, ...at);
    pen.fillText(text, ...at);
  }
}

function repaint() {
  if (!waiting) requestAnimationFrame(paint);
  waiting = true;
}

function fit() {
  const across = view.clientWidth / scene.width, down = view.clientHeight / scene.height;
  const tall = scene.height > 1.6 * scene.width; // a long dendrogram is for scrolling
  zoom = fitted = Math.min(across, tall ? 1 : down, 1.5) || 1;
  left = (view.clientWidth - scene.width * zoom) / 2;
  top_ = Math.max((view.clientHeight - scene.height * zoom) / 2, 0);
  repaint();
}

function zoomBy(factor, x = view.clientWidth / 2, y = view.clientHeight / 2) {
  const next = Math.min(Math.max(zoom * factor, fitted / 8), 200);
  left = x - ((x - left) * next) / zoom;
  top_ = y - ((y - top_) * next) / zoom;
  zoom = next;
  hover(null);
  repaint();
}

function goTo(index) {
  zoom = Math.max(zoom, 2);
  left = view.clientWidth / 2 - dots[index].x * zoom;
  top_ = view.clientHeight / 2 - dots[index].y * zoom;
  hover(index);
  repaint();
}

function dotAt(x, y) {
  let best = null, least = 4;
  dots.forEach((dot, index) => {
    const gap = Math.hypot(screenX(dot.x) - x, screenY(dot.y) - y) - reach(dot) * shrink();
    if (gap < least) [best, least] = [index, gap];
  });
  return best;
}

function hover(index) {
  const tip = byId("tip");
  if (index !== hovered) repaint();
  hovered = index;
  tip.hidden = index === null;
  if (index === null) return;
  const dot = dots[index], x = screenX(dot.x), y = screenY(dot.y);
  tip.textContent = [dot.name, ...dot.details].join("\n");
  tip.style.left = "0"; // so that it is measured at its full width
  const flip = x + 16 + tip.offsetWidth > view.clientWidth;
  tip.style.left = `${Math.max(flip ? x - 16 - tip.offsetWidth : x + 16, 0)}px`;
  tip.style.top = `${Math.min(y + 12, view.clientHeight - tip.offsetHeight)}px`;
}

function choose(members, button = null) {
  for (const other of document.querySelectorAll("[aria-pressed]")) {
    other.setAttribute("aria-pressed", other === button);
  }
  chosen = members && new Set(members);
  hover(null);
  repaint();
}

function search() {
  const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const wanted = fold(byId("search").value.trim()), list = byId("matches");
  const found = [...dots.keys()].filter((index) => fold(dots[index].name).includes(wanted));
  found.sort((a, b) => dots[a].name.length - dots[b].name.length);
  list.replaceChildren();
  choose(wanted ? found : null);
  if (!wanted) return;
  add(list, "p", found.length === 1 ? "1 match" : `${found.length} matches`);
  for (const index of found.slice(0, MOST_MATCHES)) {
    add(list, "button", dots[index].name).onclick = () => goTo(index);
  }
}

for (const [title, entries] of scene.legend) {
  add(byId("legend"), "h2", title);
  const width = 2 * Math.max(...entries.map(([dot]) => reach(dot))) + 2;
  for (const [dot, text, count, members] of entries) {
    const button = add(byId("legend"), "button"), sample = add(button, "canvas");
    const height = 2 * reach(dot) + 2;
    Object.assign(sample.style, { width: `${width}px`, height: `${height}px` });
    paintDot(context(sample, width, height), dot, width / 2, height / 2, 1);
    add(button, "span", text);
    add(button, "small", count);
    button.disabled = !members.length;
    button.setAttribute("aria-pressed", false);
    button.onclick = () =>
      button.getAttribute("aria-pressed") === "true" ? choose(null) : choose(members, button);
  }
}
for (const note of scene.notes) add(byId("notes"), "p", note);

view.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
}, { passive: false });
view.onpointerdown = (event) => {
  dragged = [event.offsetX - left, event.offsetY - top_];
  view.setPointerCapture(event.pointerId);
  hover(dotAt(event.offsetX, event.offsetY));
};
view.onpointermove = (event) => {
  hover(dragged ? null : dotAt(event.offsetX, event.offsetY));
  if (!dragged) return;
  [left, top_] = [event.offsetX - dragged[0], event.offsetY - dragged[1]];
  repaint();
};
view.onpointerup = view.onpointercancel = () => (dragged = null);
view.onmouseleave = () => hover(null);
byId("in").onclick = () => zoomBy(1.5);
byId("out").onclick = () => zoomBy(1 / 1.5);
byId("fit").onclick = () => (hover(null), fit());
byId("search").oninput = search;
byId("search").onkeydown = (event) => {
  if (event.key === "Enter") byId("matches").querySelector("button")?.click();
};
new ResizeObserver(fit).observe(view);
