
// One panel for each series, over the same times. A step is [mean, min, max, ranks], or is empty.
chart("timeline", (container, data) => {
  const LEFT = 46, RIGHT = 4, TOP = 6, HEIGHT = data.series.length > 2 ? 64 : 130;
  const { ends } = data, last = ends.length - 1, isBand = data.reports > 1;
  const startOf = (step) => ends[step - 1] ?? 0;
  let xOf, cursor = null;

  const panels = data.series.map((series) => {
    const value = element("span", { class: "value" });
    const svg = shape("svg", { height: TOP + HEIGHT + 8 });
    const heading = element("h3", {}, isolated(series.name),
      element("small", {}, isolated(series.unit)),
      series.status === "exact" ? "" : statusBadge(series.status), value);
    return { series, value, svg, marker: shape("rect", { class: "cursor", y: TOP, height: HEIGHT }),
      node: element("div", { class: "series" }, heading, svg) };
  });
  const axis = shape("svg", { height: 16 });
  const readout = element("p", { class: "readout" });
  const move = (by) => (event) =>
    point(clamp(cursor === null ? 0 : cursor + by * (event.shiftKey ? 10 : 1), 0, last));
  const follow = (event) => {
    const [x] = pointerIn(axis, event), step = ends.findIndex((end) => xOf(end) >= x);
    point(step < 0 ? last : step);
  };
  container.append(element("div", {
    tabindex: 0, role: "group", "aria-live": "polite",
    "aria-label": "Timeline. The left and right arrow keys move through it.",
    pointermove: follow, pointerdown: follow,
    pointerleave: (event) => event.pointerType === "mouse" && point(null),
    keydown: keys({ ArrowLeft: move(-1), ArrowRight: move(1), Home: () => point(0),
      End: () => point(last), Escape: () => point(null) }),
  }, ...panels.map((panel) => panel.node), axis, readout));

  function describe({ steps, unit }) {
    if (cursor === null) {
      const highest = Math.max(...steps.map((step) => step[2] ?? -Infinity));
      return highest > -Infinity ? `highest ${formatValue(highest, unit)}` : "no value";
    }
    const [mean = null, min, max, ranks] = steps[cursor];
    return formatValue(mean, unit) + (isBand && ranks ?
      ` (${formatValue(min)} to ${formatValue(max)} in ${formatCount(ranks)} of the ranks)` : "");
  }

  function point(step) {
    cursor = step;
    for (const { series, value, marker } of panels) {
      value.textContent = describe(series);
      marker.setAttribute("x", xOf(startOf(step ?? 0)));
      marker.setAttribute("width",
        step === null ? 0 : Math.max(1, xOf(ends[step]) - xOf(startOf(step))));
    }
    readout.replaceChildren(step === null ?
      element("small", {}, "Point at a time to see its values.") :
      `From ${formatValue(startOf(step), "ns")} to ${formatValue(ends[step], "ns")}`);
  }

  // The stretches that have values, as lists of steps' indexes. The gaps between them stay empty.
  function stretchesOf(steps) {
    const stretches = [];
    steps.forEach((step, i) => {
      if (!step.length) return;
      if (!steps[i - 1]?.length) stretches.push([]);
      stretches.at(-1).push(i);
    });
    return stretches;
  }

  function drawPanel({ series: { steps, allowedCpus }, svg, marker }, times) {
    const low = Math.min(0, ...steps.map((step) => step[1] ?? 0));
    const high = Math.max(allowedCpus ?? 0, ...steps.map((step) => step[2] ?? 0)) || 1;
    const yOf = (value) => TOP + HEIGHT * (high - value) / (high - low);
    const outline = (stretch, valueOf) => stretch.flatMap((i) =>
      [startOf(i), ends[i]].map((time) => `${xOf(time)},${yOf(valueOf(steps[i]))}`));
    const level = (value, kind) =>
      shape("line", { class: kind, x1: LEFT, x2: xOf(ends[last]), y1: yOf(value), y2: yOf(value) });

    svg.replaceChildren(
      ...times.map((time) =>
        shape("line", { class: "grid", x1: xOf(time), x2: xOf(time), y1: TOP, y2: TOP + HEIGHT })),
      ...[low, high].flatMap((value) => [level(value, "grid"),
        shape("text", { x: LEFT - 6, y: yOf(value) + 4, "text-anchor": "end" },
          formatValue(value, "", 3))]));
    for (const stretch of stretchesOf(steps)) {
      const floor = outline(stretch, (step) => isBand ? step[1] : 0).reverse();
      svg.append(
        shape("polygon",
          { class: "band", points: [...outline(stretch, (step) => step[2]), ...floor] }),
        shape("polyline", { class: "mean", points: outline(stretch, (step) => step[0]) }));
    }
    if (allowedCpus) svg.append(level(allowedCpus, "limit"));
    svg.append(marker);
  }

  for (const { series, value } of panels)
    if (series.allowedCpus)
      value.before(element("small", {}, `dashed: ${formatValue(series.allowedCpus)} allowed`));

  return (width) => {
    const spacing = roundUp(ends[last] / Math.max(2, width / 110)), times = [];
    for (let time = 0; time <= ends[last]; time += spacing) times.push(time);
    xOf = (time) => LEFT + (width - LEFT - RIGHT) * time / ends[last];

    for (const panel of panels) drawPanel(panel, times);
    axis.replaceChildren(...times.map((time) => shape("text",
      { x: xOf(time), y: 10, "text-anchor": xOf(time) > width - 25 ? "end" : "middle" },
      formatValue(time, "ns"))));
    point(cursor);
  };
});
