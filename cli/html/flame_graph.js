
// The flame graph, with callers above their callees. Zooming gives one frame the whole width.
chart("flame-graph", (container, data) => {
  const ROW = 19, LEVELS_MAX = 48, CALLERS_SHOWN = 3, HUES = [212, 28, 268, 165, 345, 55];
  const root = { name: "all", file: "", total: data.total, self: 0, children: [] };
  const frames = [], weights = new Map();
  let zoomed = root, cursor = root, boxes = new Map(), width;

  for (const [caller, name, file, total, self, isInlined] of data.frames) {
    const frame = { parent: frames[caller] ?? root, name: data.functions[name],
      label: data.labels[name], file: data.files[file], total, self, isInlined, children: [] };
    frame.parent.children.push(frame);
    frames.push(frame);
    weights.set(frame.file, (weights.get(frame.file) ?? 0) + self);
  }
  for (const frame of [root, ...frames]) frame.children.sort((a, b) => b.total - a.total);

  // The files that have the most samples get a colour each.
  const files = [...weights.keys()].filter(Boolean)
    .sort((a, b) => weights.get(b) - weights.get(a)).slice(0, HUES.length);
  const colourOf = (file) => `hsl(${HUES[files.indexOf(file)] ?? 220} ` +
    `${files.includes(file) ? 62 : 8}% var(--frame-lightness))`;

  const search = element("input", { type: "search", placeholder: "Find a function",
    "aria-label": "Find a function", input: () => find() });
  const reset = element("button", { click: () => zoom(root) }, "Reset zoom");
  const found = element("span", { class: "note found", "aria-live": "polite" });
  const sibling = (by) => () => cursor !== zoomed &&
    point(cursor.parent?.children[cursor.parent.children.indexOf(cursor) + by]);
  const canvas = element("canvas", {
    tabindex: 0, role: "img",
    "aria-label": "Flame graph. The arrow keys move, Enter zooms in, and Escape zooms out.",
    pointermove: (event) => point(frameAt(event)),
    click: (event) => zoom(frameAt(event)),
    keydown: keys({
      ArrowLeft: sibling(-1), ArrowRight: sibling(1), ArrowUp: () => point(cursor.parent),
      ArrowDown: () => point(cursor.children[0]),
      Enter: () => zoom(cursor), Escape: () => zoom(root),
    }),
  });
  const outline = element("div", { class: "cursor" });
  const readout = element("p", { class: "readout", "aria-live": "polite" });
  const hint = element("span", { class: "note" });
  container.append(
    element("div", { class: "controls" }, search, reset, found, hint),
    element("div", { class: "plot" }, canvas, outline),
    element("p", { class: "legend" }, ...files.map((file) => element("span", {},
      element("i", { style: `background: ${colourOf(file)}` }), isolated(file)))),
    readout);

  function frameAt(event) {
    const [x, y] = pointerIn(canvas, event);
    for (const [frame, box] of boxes)
      if (box.level === Math.floor(y / ROW) && x >= box.x && x < box.x + box.w) return frame;
  }

  // The keys can reach a frame that is too narrow or too deep to be drawn. It is then zoomed to.
  function point(frame) {
    if (!frame) return;
    if (!boxes.has(frame)) return zoom(frame);

    const { x, w, level } = boxes.get(cursor = frame);
    const amount = (weight) =>
      `${formatShare(weight / root.total)} (${formatValue(weight, data.unit)})`;
    placeAt(outline, [x, level * ROW, Math.max(1, w - 1), ROW - 1]);
    readout.replaceChildren(element("b", {}, isolated(frame.name)),
      frame.isInlined ? " (inlined) " : " ",
      element("small", {}, isolated(frame.file)), ` ${amount(frame.total)}`,
      frame === root ? "" : ` with its callees, ${amount(frame.self)} itself`);
  }

  function zoom(frame) {
    if (!frame) return;
    zoomed = cursor = frame;
    draw(width);
  }

  // A match inside a match counts once.
  function find() {
    const wanted = search.value.trim().toLowerCase();
    let weight = 0;
    for (const frame of frames) {
      frame.isMatch = wanted && frame.name.toLowerCase().includes(wanted);
      frame.isCounted = frame.isMatch || frame.parent.isCounted;
      if (frame.isMatch && !frame.parent.isCounted) weight += frame.total;
    }
    found.textContent = wanted && `Matches: ${formatShare(weight / root.total)}`;
    draw(width);
  }

  // Returns the number of levels, and whether there are more.
  function layOut() {
    const callers = [];
    let levels = 0, isCut = false;
    const place = (frame, x, level) => {
      const w = width * frame.total / zoomed.total;
      if (w < 1) return;
      if (level === LEVELS_MAX) return void (isCut = true);
      boxes.set(frame, { x, w, level });
      levels = Math.max(levels, level + 1);
      for (const child of frame.children) {
        place(child, x, level + 1);
        x += width * child.total / zoomed.total;
      }
    };

    boxes = new Map();
    for (let frame = zoomed.parent; frame && callers.length < CALLERS_SHOWN; frame = frame.parent)
      callers.unshift(frame);
    callers.forEach((frame, level) => boxes.set(frame, { x: 0, w: width, level, isCaller: true }));
    place(zoomed, 0, callers.length);
    return [levels, isCut];
  }

  function draw(newWidth) {
    width = Math.max(1, newWidth);
    const [levels, isCut] = layOut(), context = resized(canvas, width, levels * ROW);
    const [ink, lightness] = ["--text", "--frame-lightness"].map(styleValue);
    const isSearching = Boolean(search.value.trim());

    for (const [frame, { x, w, level, isCaller }] of boxes) {
      context.globalAlpha = isCaller || (isSearching && !frame.isMatch) ? 0.4 : 1;
      context.fillStyle = colourOf(frame.file).replace("var(--frame-lightness)", lightness);
      context.fillRect(x, level * ROW, Math.max(0.5, w - 1), ROW - 1);
      context.globalAlpha = Math.sqrt(context.globalAlpha);
      context.fillStyle = ink;
      if (w <= 24) continue;
      const isLong = frame.label && context.measureText(frame.name).width > w - 8;
      const label = fitted(context, isLong ? frame.label : frame.name, w - 8);
      context.fillText(label, x + 4, (level + 0.5) * ROW);
    }
    reset.disabled = zoomed === root;
    hint.textContent = `Click a frame to zoom${isCut ? ", and to see deeper levels" : ""}.`;
    point(boxes.has(cursor) ? cursor : zoomed);
  }

  return draw;
});
