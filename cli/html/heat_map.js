
// The heat map's menu, its cursor, and what it says about a cell.
chart("heat-map", (container, data) => {
  const EXTREMES = 3;
  let table, layout, cursor, width;

  const menu = element("select", { change: () => choose() });
  const sorted = element("input", { type: "checkbox", change: () => draw(width) });
  const sortLabel = element("label", {}, sorted, " Highest first");
  const scale = element("span", { class: "scale" });
  const canvas = element("canvas", {
    tabindex: 0, role: "img", "aria-label": "Heat map. The arrow keys move between its cells.",
    pointermove: (event) => point(layout.cellAt(...pointerIn(canvas, event))),
    pointerdown: (event) => point(layout.cellAt(...pointerIn(canvas, event))),
    keydown: keys({
      ArrowLeft: (event) => move("x", -1, event), ArrowRight: (event) => move("x", 1, event),
      ArrowUp: (event) => move("y", -1, event), ArrowDown: (event) => move("y", 1, event),
      Home: () => point(table.ranked[0]),
    }),
  });
  const frame = element("div", { class: "cursor" });
  const readout = element("p", { class: "readout", "aria-live": "polite" });
  const extremes = element("p", { class: "legend extremes" });
  const note = element("p", { class: "note" });

  for (const group of new Set(data.layers.map((layer) => layer.group)))
    menu.append(element("optgroup", { label: group }, ...data.layers.flatMap((layer, index) =>
      layer.group === group ? [element("option", { value: index }, layer.title)] : [])));
  container.append(
    element("div", { class: "controls" }, element("label", {}, "Show ", menu), sortLabel, scale),
    element("div", { class: "plot" }, canvas, frame), readout, extremes, note);

  function nameOf({ row, position }) {
    const { label, ids } = row.source;
    const own = {
      threads: ids[position] ? `thread ${position}` : "several threads",
      cpus: `CPU ${ids[position]}`,
    }[table.layer.grid];
    return [(table.rows.length > 1 || !own) && label, own].filter(Boolean).join(", ");
  }

  function detailsOf({ row, position }) {
    const { host, ids, names } = row.source;
    const tid = table.layer.grid === "threads" && ids[position] > 0 && `tid ${ids[position]}`;
    return [tid, data.names[names[position]], host && `on ${host}`].filter(Boolean);
  }

  function point(cell) {
    if (!cell) return;
    cursor = cell;
    placeAt(frame, layout.rectangleOf(cell));
    readout.replaceChildren(isolated(nameOf(cell)), ": ",
      element("b", {}, formatValue(cell.value, table.layer.unit)), " ",
      cell.status ? statusBadge(data.statuses[cell.status]) : "",
      element("small", {}, ...detailsOf(cell).flatMap((text) => [" ", isolated(text)])));
  }

  // To the nearest cell in that direction, or ten cells on with Shift.
  function move(along, direction, event) {
    const other = along === "x" ? "y" : "x";
    const distance = (cell) => (cell[along] - cursor[along]) * direction;
    const ahead = table.cells.filter((cell) => cell[other] === cursor[other] && distance(cell) > 0)
      .sort((a, b) => distance(a) - distance(b));
    point(ahead[Math.min(ahead.length, event.shiftKey ? 10 : 1) - 1]);
  }

  // With many ranks, the highest cells are of different ranks.
  function listExtremes() {
    const { ranked, rows, layer } = table, seen = new Set();
    const middle = (ranked.length - 1) / 2;
    const median = (ranked[Math.floor(middle)].value + ranked[Math.ceil(middle)].value) / 2;
    const floor = Math.max(median, table.high / 10);
    const highest = ranked.filter((cell, i) => (i === 0 || cell.value > floor) &&
      (rows.length <= EXTREMES || (!seen.has(cell.row) && seen.add(cell.row)))).slice(0, EXTREMES);
    const link = (cell) => element("span", {},
      element("button", { class: "plain link", click: () => point(cell) }, isolated(nameOf(cell))),
      `: ${formatValue(cell.value, layer.unit)}${cell.status ? "*" : ""}`);
    const titled = (title, node) => element("span", {}, element("b", {}, title), " ", node);

    extremes.replaceChildren(titled("Highest", link(highest[0])), ...highest.slice(1).map(link),
      titled("Median", formatValue(median, layer.unit)), titled("Lowest", link(ranked.at(-1))));
  }

  function explain() {
    const { cells, rows, columns, ranked, layer } = table, counts = new Map();
    for (const { status } of cells) if (status) counts.set(status, (counts.get(status) ?? 0) + 1);
    const group = layout.across.group * layout.down.group;

    note.replaceChildren(layer.note,
      group > 1 ? ` Each box shows the highest of up to ${formatCount(group)} values.` : "",
      ranked.length < rows.length * columns.length ? " Hatching means no value." : "",
      ...[...counts].flatMap(([status, count]) =>
        [` *${formatCount(count)} of ${formatCount(cells.length)}: `,
          statusBadge(data.statuses[status])]));
  }

  function draw(newWidth) {
    width = newWidth;
    const rows = [...table.rows].sort((a, b) => sorted.checked ? b.highest - a.highest : 0);
    const ramp = `linear-gradient(to right, ${styleValue("--ramp").replaceAll(" ", ",")})`;

    layout = heatLayout(table, rows, width);
    paintHeatMap(canvas, table, layout);
    scale.replaceChildren(formatValue(table.low), element("i", { style: `background: ${ramp}` }),
      formatValue(table.high, table.layer.unit));
    explain();
    point(cursor);
  }

  function choose() {
    table = heatTable(data, data.layers[menu.value]);
    cursor = table.ranked[0];
    sortLabel.hidden = table.rows.length < 5;
    listExtremes();
    if (width) draw(width);
  }

  // The table of regions names each one's slowest thread, which leads here.
  data.layers.forEach((layer, index) => {
    const cell = document.querySelector(`#regions [data-region="${layer.region}"] .slowest`);
    const click = () => {
      menu.value = index;
      choose();
      container.parentElement.scrollIntoView();
      canvas.focus({ preventScroll: true });
    };
    cell?.replaceChildren(element("button",
      { class: "plain link", title: "Show this region in the heat map", click },
      cell.textContent || "compare"));
  });

  const isLarge = (rows) => rows.length > 64 || rows.some((row) => row.ids.length > 64);
  container.parentElement.classList.toggle("wide", Object.values(data.grids).some(isLarge));
  choose();
  return draw;
});
