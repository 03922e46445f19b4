
// The FLOP rate against the operations per byte, both on logarithmic axes.
chart("roofline", (container, { roofs, points }) => {
  const LEFT = 58, RIGHT = 14, TOP = 10, BOTTOM = 38, HEIGHT = 310;
  const drawn = points.map((point, i) => ({ ...point, number: i + 1 }))
    .filter((point) => point.intensity > 0 && point.gflops > 0);
  const svg = shape("svg",
    { height: HEIGHT, role: "img", "aria-label": "Roofline. The table below has its points." });

  if (drawn.length || roofs) container.append(svg);
  if (drawn.some((point) => !point.isExact))
    container.append(element("p", { class: "note" }, "A hollow point is not exact."));
  if (drawn.length < points.length)
    container.append(element("p", { class: "note" },
      "A point is not drawn if one of its values is missing or 0."));

  // An axis of whole powers of ten, with some room around the values.
  function logAxis(values, from, to) {
    const low = clamp(Math.floor(Math.log10(Math.min(...values) / 1.5)), -30, 29);
    const high = clamp(Math.ceil(Math.log10(Math.max(...values) * 1.5)), low + 1, 30);
    const every = Math.ceil((high - low) / 7), ticks = [];
    for (let power = low; power <= high; power += every) ticks.push(10 ** power);
    return { ticks, min: 10 ** low, max: 10 ** high,
      at: (value) => from + (to - from) * (Math.log10(value) - low) / (high - low) };
  }

  function drawAxes(x, y) {
    const [left, right, top, bottom] = [x.at(x.min), x.at(x.max), y.at(y.max), y.at(y.min)];
    const middle = { "text-anchor": "middle" };
    for (const tick of x.ticks)
      svg.append(
        shape("line", { class: "grid", x1: x.at(tick), x2: x.at(tick), y1: top, y2: bottom }),
        shape("text", { x: x.at(tick), y: bottom + 15, ...middle }, formatValue(tick)));
    for (const tick of y.ticks)
      svg.append(
        shape("line", { class: "grid", x1: left, x2: right, y1: y.at(tick), y2: y.at(tick) }),
        shape("text", { x: left - 6, y: y.at(tick) + 4, "text-anchor": "end" }, formatValue(tick)));
    svg.append(
      shape("text", { x: (left + right) / 2, y: HEIGHT - 4, ...middle },
        "Arithmetic intensity, FLOP/B"),
      shape("text", { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`, ...middle },
        "GFLOP/s"));
  }

  function drawRoofs(x, y) {
    const start = Math.max(x.min, y.min / roofs.bandwidth);
    const [x1, y1] = [x.at(start), y.at(start * roofs.bandwidth)];
    const [x2, y2] = [x.at(roofs.vector / roofs.bandwidth), y.at(roofs.vector)];
    const right = x.at(x.max), angle = Math.atan2(y2 - y1, x2 - x1) * 180 / Math.PI;

    svg.append(
      shape("polyline", { class: "roof", points: [x1, y1, x2, y2, right, y2] }),
      shape("line", { class: "limit", x1: x.at(roofs.scalar / roofs.bandwidth), x2: right,
        y1: y.at(roofs.scalar), y2: y.at(roofs.scalar) }),
      shape("text", { transform: `translate(${x1} ${y1}) rotate(${angle})`, x: 14, y: -7 },
        `memory ${formatValue(roofs.bandwidth, "GB/s")}`),
      ...[["vector", -6], ["scalar", 13]].map(([kind, offset]) =>
        shape("text", { x: right - 4, y: y.at(roofs[kind]) + offset, "text-anchor": "end" },
          `${kind} ${formatValue(roofs[kind], "GFLOP/s")}`)));
  }

  function drawPoint({ name, number, intensity, gflops, isExact }, x, y) {
    svg.append(shape("g",
      { class: isExact ? "point" : "point unsure",
        transform: `translate(${x.at(intensity)} ${y.at(gflops)})` },
      shape("title", {}, `${name}: ${formatValue(gflops, "GFLOP/s")} at ${intensity} FLOP/B`),
      shape("circle", { r: 9 }), shape("text", { y: 4 }, number)));
  }

  return (width) => {
    if (!svg.isConnected) return;
    const rates = roofs ? [roofs.vector, roofs.scalar, roofs.scalar / 3] : [];
    const ridges = rates.map((rate) => rate / roofs.bandwidth);
    const x = logAxis([...drawn.map((point) => point.intensity), ...ridges], LEFT, width - RIGHT);
    const y = logAxis([...drawn.map((point) => point.gflops), ...rates], HEIGHT - BOTTOM, TOP);

    svg.replaceChildren();
    drawAxes(x, y);
    if (roofs) drawRoofs(x, y);
    for (const point of [...drawn].reverse()) drawPoint(point, x, y);
  };
});
