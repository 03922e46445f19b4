
// Sorts, folds and filters the table of regions. A region always stays beneath its parent.
function setUpRegionTree(table) {
  const ROWS_UNFOLDED = 25, SHARE_COLUMN = 2;
  const body = table.tBodies[0], headers = [...table.tHead.rows[0].cells];
  const root = { children: [] }, path = [root];
  const keyOf = (node, column) => Number(node.row.cells[column].dataset.key ?? NaN);

  const nodes = [...body.rows].map((row) => {
    const depth = Number(row.dataset.depth);
    const node = { row, children: [], name: row.querySelector("bdi").textContent };
    path[depth].children.push(node);
    return path[depth + 1] = node;
  });

  const filter = element("input",
    { type: "search", placeholder: "Filter by name", "aria-label": "Filter regions", input: show });
  const count = element("span", { class: "note", "aria-live": "polite" });
  const foldAll = (isOpen) => () => {
    for (const node of nodes) node.isOpen = isOpen;
    show();
  };

  // A filter shows the regions that match it and those around them, whatever is folded.
  function show() {
    const wanted = filter.value.trim().toLowerCase();
    const visit = (node, isReached) => {
      const inner = node.children.map((child) => visit(child, isReached && node.isOpen));
      const hasInner = inner.includes(true);
      node.row.hidden =
        wanted ? !hasInner && !node.name.toLowerCase().includes(wanted) : !isReached;
      if (node.children.length) {
        node.fold.setAttribute("aria-expanded", wanted ? hasInner : node.isOpen);
        node.fold.disabled = Boolean(wanted);
      }
      return !node.row.hidden;
    };
    for (const node of root.children) visit(node, true);

    const shown = nodes.filter((node) => !node.row.hidden).length;
    count.textContent = shown < nodes.length ?
      `${formatCount(shown)} of ${formatCount(nodes.length)} regions` : "";
  }

  function sortBy(column) {
    const header = headers[column], isText = column === 0 || header.matches(".text");
    const was = header.getAttribute("aria-sort"), isAscending = was ? was === "descending" : isText;
    const sign = isAscending ? 1 : -1, collator = new Intl.Collator("en", { numeric: true });
    const textOf = (node) => column ? node.row.cells[column].textContent : node.name;
    const compare = (a, b) => {
      if (isText) return sign * collator.compare(textOf(a), textOf(b));
      const [x, y] = [keyOf(a, column), keyOf(b, column)];
      return isNaN(x) - isNaN(y) || sign * (x - y) || 0;
    };
    const rowsOf = (node) =>
      node.children.sort(compare).flatMap((child) => [child.row, ...rowsOf(child)]);

    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
    body.append(...rowsOf(root));
  }

  headers.forEach((header, column) => header.append(
    element("button", { class: "plain", click: () => sortBy(column) }, ...header.childNodes)));
  for (const node of nodes) {
    const click = () => {
      node.isOpen = !node.isOpen;
      show();
    };
    node.isOpen = nodes.length <= ROWS_UNFOLDED ||
      node.children.some((child) => !(keyOf(child, SHARE_COLUMN) < 0.01));
    node.fold = node.children.length ?
      element("button", { class: "plain fold", "aria-label": `Regions in ${node.name}`, click }) :
      element("span", { class: "fold" });
    node.row.cells[0].prepend(node.fold);
  }
  table.parentElement.before(element("div", { class: "controls" }, filter,
    element("button", { click: foldAll(true) }, "Unfold all"),
    element("button", { click: foldAll(false) }, "Fold all"), count));
  show();
}

document.querySelectorAll("#regions table").forEach(setUpRegionTree);
