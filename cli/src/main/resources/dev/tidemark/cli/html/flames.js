// Flame graphs, with the root at the top. Each frame is a button, so it can be reached by keyboard.
const ROW = matchMedia("(pointer: coarse)").matches ? 30 : 22;
const LETTER = 7;
const THINNEST = 0.002;

function flameTree(view, names) {
  const frame = (name, parent) => ({ name: name.slice(1), kind: name[0], bytes: 0, before: 0, after: 0, children: new Map(), parent });
  const root = frame("oall");
  view.paths.forEach(([bytes, ...path], at) => {
    const nodes = [root];
    for (const index of path) {
      const { children } = nodes.at(-1);
      if (!children.has(index)) children.set(index, frame(names[index], nodes.at(-1)));
      nodes.push(children.get(index));
    }
    for (const node of nodes) {
      node.bytes += bytes;
      node.before += view.before?.[at] ?? 0;
      node.after += view.after?.[at] ?? 0;
    }
  });
  return root;
}

// The end of a name tells most, so a narrow frame loses its package first, and then its start.
function fitted(name, pixels) {
  const room = Math.floor((pixels - 6) / LETTER);
  const short = name.length <= room ? name : name.replace(/^(?:[a-z_][\w$]*\.)+(?=[A-Z])/, "");
  return short.length <= room || room < 4 ? short : "…" + short.slice(1 - room);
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
  figure.replaceChildren(tools, about, graph, status, element("p", "hint", `Tap or click a frame to zoom in, and one above it to zoom out. Arrow keys, Enter and Escape work too. ${legend}`));

  let root, top, rows, compares, pixels;
  const share = (bytes) => `${sizeText(bytes)} (${((100 * bytes) / root.bytes).toFixed(1)}%)`;
  const matches = (node) => search.value !== "" && node.name.toLowerCase().includes(search.value.toLowerCase());
  const matched = (node) => (matches(node) ? node.bytes : [...node.children.values()].reduce((sum, child) => sum + matched(child), 0));

  function place(node, depth, left, width, above) {
    const button = element("button", [node.kind, above ? "above" : "", matches(node) ? "match" : ""].join(" "), fitted(node.name, width * pixels));
    if (compares && !matches(node)) {
      const change = (node.after - node.before) / node.bytes;
      button.style.background = `color-mix(in srgb, var(${change > 0 ? "--more" : "--less"}) ${Math.round(100 * Math.abs(change))}%, var(--line))`;
    }
    Object.assign(button.style, { top: depth * ROW + "px", height: ROW - 1 + "px", left: 100 * left + "%", width: 100 * width + "%" });
    Object.assign(button, { title: `${node.name}  ${compares ? `${sizeText(node.before)} before, ${sizeText(node.after)} after` : share(node.bytes)}`, tabIndex: node === top ? 0 : -1 });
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
    pixels = graph.clientWidth;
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
    compares = views[index].before !== undefined;
    root = flameTree(views[index], names);
    zoom(root);
  }
  tabs.forEach((tab, i) => (tab.onclick = () => choose(i)));
  search.oninput = () => zoom(top);
  reset.onclick = () => zoom(root).focus();
  choose(0);
  new ResizeObserver(() => graph.clientWidth !== pixels && zoom(top)).observe(tools);
}
