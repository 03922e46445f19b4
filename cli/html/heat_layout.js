
// Where the cells of one layer of the heat map go, and how they are painted.

// The rows that have anything in the layer, each with its cells. A column is a thread's position in
// its rank, and is left out if no rank has anything there.
function heatTable(data, layer) {
  let index = 0;
  const positions = new Set();
  const rows = data.grids[layer.grid].map((source) => {
    const row = { source, cells: [], highest: -Infinity };
    source.ids.forEach((_, position) => {
      const value = layer.values[index], status = layer.statuses[index++] ?? 0;
      if (value === null && !status) return;
      row.cells.push({ row, position, value, status });
      row.highest = Math.max(row.highest, value ?? -Infinity);
      positions.add(position);
    });
    return row;
  }).filter((row) => row.cells.length);

  const columns = [...positions].sort((a, b) => a - b);
  const columnAt = new Map(columns.map((position, column) => [position, column]));
  const cells = rows.flatMap((row) => row.cells);
  for (const cell of cells) cell.column = columnAt.get(cell.position);
  const ranked = cells.filter((cell) => cell.value !== null).sort((a, b) => b.value - a.value);
  const low = Math.min(0, ranked.at(-1).value), high = Math.max(0, ranked[0].value);
  return { layer, rows, columns, cells, ranked, low, high };
}

// Where there are more ranks or threads than room, a box stands for several, and shows the highest.
// So one slow rank in a thousand is never averaged away.
function heatLayout(table, rows, width) {
  const { layer, columns } = table;
  const rowAxis = {
    title: rows.length > 1 && rows[0].source.label.startsWith("rank ") ? "rank" : "",
    labels: rows.map((row) => row.source.label),
  };
  const columnAxis = {
    title: { threads: "thread", cpus: "CPU", ranks: "" }[layer.grid],
    labels: columns.map((position) =>
      ({ threads: `${position}`, cpus: `${rows[0].source.ids[position]}`, ranks: "" })[layer.grid]),
  };
  const rowsGoAcross = columns.length === 1 || (rows.length > 16 && rows.length > columns.length);
  const [across, down] = rowsGoAcross ? [rowAxis, columnAxis] : [columnAxis, rowAxis];
  if (rowsGoAcross) across.labels = across.labels.map((label) => label.replace(/^rank /, ""));

  const isBars = down.labels.length === 1;
  const longest = down.labels.reduce((most, label) => Math.max(most, label.length), 0);
  const left = isBars ? 64 : clamp(7.5 * longest + 12, rowsGoAcross ? 46 : 0, width / 3);
  const divide = (axis, start, room, largest) => {
    axis.start = start;
    axis.group = Math.ceil(axis.labels.length / Math.max(1, Math.floor(room / 2)));
    axis.boxes = Math.ceil(axis.labels.length / axis.group);
    axis.size = Math.min(largest, room / axis.boxes);
    axis.end = start + axis.size * axis.boxes;
  };
  divide(across, left, Math.max(2, width - left - 4), 170);
  divide(down, 10, 320, isBars ? 120 : 30);

  const boxes = new Map();
  rows.forEach((row, index) => {
    for (const cell of row.cells) {
      [cell.x, cell.y] = rowsGoAcross ? [index, cell.column] : [cell.column, index];
      const key =
        Math.floor(cell.y / down.group) * across.boxes + Math.floor(cell.x / across.group);
      if (!boxes.has(key) || (cell.value ?? -Infinity) > (boxes.get(key).value ?? -Infinity))
        boxes.set(key, cell);
    }
  });

  const edge = (axis, box) => Math.round(axis.start + box * axis.size);
  const span = (axis, index) => {
    const box = Math.floor(index / axis.group);
    return [edge(axis, box), edge(axis, box + 1) - edge(axis, box) - (axis.size >= 8 ? 1 : 0)];
  };
  const boxAlong = (axis, at) =>
    at >= axis.start && at < axis.end ? Math.floor((at - axis.start) / axis.size) : NaN;
  return {
    across, down, isBars, boxes, width, height: down.end + 38,
    cellAt: (x, y) => boxes.get(boxAlong(down, y) * across.boxes + boxAlong(across, x)),
    rectangleOf(cell) {
      const [x, w] = span(across, cell.x), [y, h] = span(down, cell.y);
      return [x, y, w, h];
    },
  };
}

// A function from a share between 0 and 1 to a colour, and to that of a text upon it.
function colourRamp() {
  const SHADES = 256;
  const stops = styleValue("--ramp").split(" ")
    .map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  const shades = Array.from({ length: SHADES }, (_, shade) => {
    const at = shade / SHADES * (stops.length - 1), [from, to] = stops.slice(Math.floor(at));
    const [red, green, blue] = from.map((low, i) => Math.round(low + (to[i] - low) * (at % 1)));
    return { paint: `rgb(${red} ${green} ${blue})`,
      ink: 0.3 * red + 0.59 * green + 0.11 * blue > 125 ? "#10141b" : "#fff" };
  });
  return (share) => shades[Math.round(share * (SHADES - 1)) || 0];
}

function hatching(context) {
  const tile = element("canvas", { width: 6, height: 6 }), pen = tile.getContext("2d");
  pen.strokeStyle = styleValue("--line");
  pen.moveTo(0, 6);
  pen.lineTo(6, 0);
  pen.stroke();
  return context.createPattern(tile, "repeat");
}

function paintHeatAxes(context, table, { across, down, isBars }) {
  const ticks = (axis, spacing, paint) => {
    const step = axis.size / axis.group, every = roundUp(Math.max(1, spacing / step));
    for (let i = 0; i < axis.labels.length; i += every)
      paint(axis.labels[i], axis.start + (i + 0.5) * step, every * step);
  };
  const longest = across.labels.reduce((most, label) => Math.max(most, label.length), 0);

  context.fillStyle = styleValue("--faint");
  context.textAlign = "center";
  ticks(across, Math.min(100, 8 * longest + 14), (label, x, room) =>
    context.fillText(fitted(context, label, room - 6), x, down.end + 11));
  context.fillText(across.title, (across.start + across.end) / 2, down.end + 28);
  if (!isBars && down.title === "thread") {
    context.save();
    context.rotate(-Math.PI / 2);
    context.fillText(down.title, -(down.start + down.end) / 2, 7);
    context.restore();
  }

  const label = (text, y) =>
    context.fillText(fitted(context, text, across.start - 6), across.start - 6, y);
  context.textAlign = "right";
  if (!isBars) return ticks(down, 17, label);
  label(formatValue(table.high, table.layer.unit === "ns" ? "ns" : "", 3), down.start + 4);
  label(formatValue(table.low, "", 3), down.end - 4);
}

// A map of one line is drawn as bars, since heights are easier to compare than colours.
function paintHeatMap(canvas, table, layout) {
  const context = resized(canvas, layout.width, layout.height);
  const { across, down, isBars } = layout;
  const ramp = colourRamp(), hatched = hatching(context), track = styleValue("--track");

  context.fillStyle = hatched;
  context.fillRect(across.start, down.start,
    across.end - across.start - 1, down.end - down.start - 1);
  context.textAlign = "center";
  for (const cell of layout.boxes.values()) {
    if (cell.value === null) continue;
    let [x, y, w, h] = layout.rectangleOf(cell);
    const share = (cell.value - table.low) / (table.high - table.low || 1);
    let { paint, ink } = ramp(share);

    if (across.size >= 8 || down.size >= 8)
      context.clearRect(x, y, w + (across.size >= 8), h + (down.size >= 8));
    if (isBars) {
      context.fillStyle = track;
      context.fillRect(x, y, w, h);
      const height = Math.max(1, h * share);
      [y, h] = [y + h - height, height];
    }
    context.fillStyle = paint;
    context.fillRect(x, y, w, h);
    if (w < 58 || down.size < 16) continue;

    if (h < 16) [y, h, ink] = [y - 18, 18, styleValue("--text")];
    const text = formatValue(cell.value, table.layer.unit, 3) + (cell.status ? "*" : "");
    context.fillStyle = ink;
    if (context.measureText(text).width < w) context.fillText(text, x + w / 2, y + h / 2 + 1);
  }
  paintHeatAxes(context, table, layout);
}
