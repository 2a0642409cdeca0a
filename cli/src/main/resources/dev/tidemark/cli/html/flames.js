// Flame graphs, with the root at the top. Each frame is a button, so it can be reached by keyboard.
const ROW = 22;
const THINNEST = 0.002;

function flameTree(view, names) {
  const root = { name: "all", kind: "o", bytes: 0, children: new Map() };
  for (const [bytes, ...path] of view.paths) {
    let node = root;
    root.bytes += bytes;
    for (const index of path) {
      if (!node.children.has(index)) {
        node.children.set(index, { name: names[index].slice(1), kind: names[index][0], bytes: 0, children: new Map(), parent: node });
      }
      node = node.children.get(index);
      node.bytes += bytes;
    }
  }
  return root;
}

function drawFlames(figure, { views, names, legend }) {
  const tools = element("div", "tools");
  const about = element("p", "hint");
  const graph = element("div", "flames");
  const status = element("p", "status");
  status.setAttribute("role", "status");
  const search = Object.assign(element("input"), { type: "search", placeholder: "Search frames" });
  search.setAttribute("aria-label", "Search frames");
  const reset = element("button", "", "Reset zoom");
  const tabs = views.map((view) => element("button", "", view.title));
  tools.append(...tabs, search, reset);
  figure.replaceChildren(tools, about, graph, status, element("p", "hint", `Click or Enter zooms, arrow keys move, Escape zooms out. ${legend}`));

  let root, top, rows;
  const share = (bytes) => `${sizeText(bytes)} (${((100 * bytes) / root.bytes).toFixed(1)}%)`;
  const matches = (node) => search.value !== "" && node.name.toLowerCase().includes(search.value.toLowerCase());
  const matched = (node) => (matches(node) ? node.bytes : [...node.children.values()].reduce((sum, child) => sum + matched(child), 0));

  function place(node, depth, left, width, above) {
    const button = element("button", [node.kind, above ? "above" : "", matches(node) ? "match" : ""].join(" "), node.name);
    Object.assign(button.style, { top: depth * ROW + "px", left: 100 * left + "%", width: 100 * width + "%" });
    Object.assign(button, { title: `${node.name}  ${share(node.bytes)}`, tabIndex: node === top ? 0 : -1 });
    button.onclick = () => zoom(node).focus();
    button.onfocus = button.onmouseenter = () => (status.textContent = button.title);
    button.onkeydown = (event) => move(event, node, depth);
    node.button = graph.appendChild(button);
    (rows[depth] ??= []).push(node);
  }

  function placeAll(node, depth, left) {
    place(node, depth, left, node.bytes / top.bytes, false);
    for (const child of [...node.children.values()].sort((a, b) => b.bytes - a.bytes)) {
      if (child.bytes >= THINNEST * top.bytes) placeAll(child, depth + 1, left);
      left += child.bytes / top.bytes;
    }
  }

  function zoom(node) {
    top = node;
    rows = [];
    graph.replaceChildren();
    const ancestors = [];
    for (let each = node.parent; each; each = each.parent) ancestors.unshift(each);
    ancestors.forEach((each, depth) => place(each, depth, 0, 1, true));
    placeAll(node, ancestors.length, 0);
    graph.style.height = rows.length * ROW + "px";
    reset.disabled = node === root;
    status.textContent = search.value ? `Matching frames hold ${share(matched(root))}` : node.button.title;
    return node.button;
  }

  function move(event, node, depth) {
    const at = rows[depth].indexOf(node);
    const targets = {
      ArrowUp: node.parent,
      ArrowDown: rows[depth + 1]?.find((each) => each.parent === node),
      ArrowLeft: rows[depth][at - 1],
      ArrowRight: rows[depth][at + 1],
    };
    if (event.key === "Escape") zoom(root).focus();
    if (event.key in targets) {
      event.preventDefault();
      targets[event.key]?.button.focus();
    }
  }

  function choose(index) {
    tabs.forEach((tab, i) => tab.setAttribute("aria-pressed", i === index));
    about.textContent = views[index].about;
    root = flameTree(views[index], names);
    zoom(root);
  }
  tabs.forEach((tab, i) => (tab.onclick = () => choose(i)));
  search.oninput = () => zoom(top);
  reset.onclick = () => zoom(root).focus();
  choose(0);
}
