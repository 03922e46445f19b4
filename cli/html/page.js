// What the charts share. A user's text only ever becomes a text node, never markup.
"use strict";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

// An attribute whose value is a function is a listener for the event of that name.
function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// A name in a right-to-left script must not reorder the numbers beside it.
function isolated(name) {
  return element("bdi", {}, name);
}

function styleValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

// Has build(container, data) fill a section's chart. It returns a function that draws for a width,
// which is called again whenever the width or the colours change.
function chart(id, build) {
  const container = document.querySelector(`#${id} .chart`);
  if (!container) return;

  container.replaceChildren();
  const draw = build(container, JSON.parse(container.nextElementSibling.textContent));
  let width = 0;
  const redraw = () => draw(width = container.clientWidth);
  redraw();
  new ResizeObserver(() => {
    if (container.clientWidth !== width) requestAnimationFrame(redraw);
  }).observe(container);
  matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", redraw);
}

// Clears a canvas, and returns a context that measures in CSS pixels.
function resized(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;

  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  context.textBaseline = "middle";
  return context;
}

// As much of the text as fits the width.
function fitted(context, text, width) {
  const needed = context.measureText(text).width;
  if (needed <= width) return text;

  const characters = [...text];
  let count = Math.floor(characters.length * width / needed);
  const cut = () => `${characters.slice(0, count).join("")}…`;
  while (count > 1 && context.measureText(cut()).width > width) count--;
  return count > 1 ? cut() : "";
}

function placeAt(node, rectangle) {
  const [left, top, width, height] = rectangle.map((pixels) => `${pixels}px`);
  Object.assign(node.style, { left, top, width, height });
}

function pointerIn(node, event) {
  const box = node.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

// A listener for keydown, from an action for each key's name.
function keys(actions) {
  return (event) => {
    if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key](event);
  };
}

function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

function formatValue(value, unit = "", digits = 4) {
  if (value === null) return "no value";

  const rounded = (number) => Number(number.toPrecision(digits));
  const size = Math.abs(rounded(value));
  if (unit === "ns") {
    const [factor, name] = [[1e9, "s"], [1e6, "ms"], [1e3, "us"]].find(([f]) => size >= f) ??
      (size ? [1, "ns"] : [1, "s"]);
    return `${rounded(value / factor)} ${name}`;
  }
  const [factor, prefix] = size < 1e4 ? [1, ""] :
    [[1e12, "T"], [1e9, "G"], [1e6, "M"], [1e3, "k"]].find(([f]) => size >= f);
  return `${rounded(value / factor)}${prefix} ${unit}`.trim();
}

function formatShare(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

function formatCount(count) {
  return count.toLocaleString("en-US");
}

// The lowest of 1, 2, 5, 10, 20 and so on that is at least the number.
function roundUp(number) {
  const power = 10 ** Math.floor(Math.log10(number));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= number * 0.999999);
}

// The text starts with the status's name.
function statusBadge(text) {
  return element("span", { class: `status ${text.split(":")[0]}` }, text);
}
