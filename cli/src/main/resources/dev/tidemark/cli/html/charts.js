// Timelines. Layers are stacked, lines are not, and each series has times of its own.
// A chart with an `axis` compares runs: its times are thousandths of that unit, and each line has a colour.
const PALETTE = ["#4e8fd6", "#ee8c3a", "#4fae6d", "#a77bd4", "#e0c040", "#43b8bd", "#e070a5", "#a5805c", "#9bbb45", "#7480d8"];
const REST = "#98a1b0";

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className: className ?? "", textContent: text ?? "" });
}

function sizeText(bytes) {
  const mib = bytes / 2 ** 20;
  if (bytes > 0 && mib < 1) return Math.round(bytes / 1024) + " KiB";
  return mib.toLocaleString("en", { maximumFractionDigits: mib < 10 ? 1 : 0 }) + " MiB";
}

// How a stored value becomes one on the axis, and how that reads.
const UNITS = {
  bytes: { scale: 1 / 1024, text: (value) => sizeText(value * 2 ** 20) },
  cores: { scale: 1e-6, text: (value) => value.toFixed(2) },
  share: { scale: 1e-4, text: (value) => value.toFixed(1) + "%" },
  count: { scale: 1, text: (value) => (Number.isInteger(value) ? value.toLocaleString("en") : "") },
};

// A series at each of the chart's times: on the line between its own points, and null outside them.
function resample(series, times, scale) {
  let next = 0;
  return times.map((time) => {
    while (series.times[next] < time) next++;
    if (series.times[next] === time) return series.values[next] * scale;
    if (next === 0 || next === series.times.length) return null;
    const share = (time - series.times[next - 1]) / (series.times[next] - series.times[next - 1]);
    return (series.values[next - 1] + share * (series.values[next] - series.values[next - 1])) * scale;
  });
}

// A GC log may only have the JVM's uptime, which is far less than any date.
function clockText(millis, withDate) {
  const text = new Date(millis).toISOString();
  if (millis < 315e9) return (millis / 1000).toLocaleString("en", { maximumFractionDigits: 1 }) + " s";
  return withDate ? text.slice(0, 19).replace("T", " ") + " UTC" : text.slice(11, 19);
}

// Returns a function that chooses a time. `onChoice` is told of each time that is chosen, in whatever way.
function drawChart(figure, chart, { start, span }, marks = [], onChoice = () => {}) {
  const colour = (name) => getComputedStyle(figure).getPropertyValue(name);
  const unit = UNITS[chart.unit];
  const all = [...chart.layers, ...chart.lines];
  const ends = span > 0 ? [0, span] : [];
  const times = [...new Set([...all.flatMap((series) => series.times), ...ends])].sort((a, b) => a - b);
  const colours = all.map((series, i) => {
    if (chart.axis) return () => PALETTE[i % PALETTE.length];
    if (i >= chart.layers.length) return () => colour(i === chart.layers.length ? "--ink" : "--notice");
    return () => (series.rest ? REST : PALETTE[i]);
  });
  const values = all.map((series) => resample(series, times, unit.scale));
  chart.layers.forEach((_, i) => {
    if (i > 0) values[i] = values[i].map((value, at) => (value === null ? null : value + values[i - 1][at]));
  });
  // The highest layer is painted first, and each lower one over it.
  const order = [...chart.layers.keys()].reverse().concat(chart.lines.map((_, i) => chart.layers.length + i));
  const timed = start !== undefined;
  const x = (time) => (timed ? (start + time) / 1000 : time / 1000 + (chart.axis ? 0 : 1));
  const highest = Math.max(...values.flat(), (chart.highMark ?? 0) * unit.scale);
  // A limit that is far away would flatten everything else.
  const limit = chart.limit * unit.scale <= 4 * highest ? chart.limit * unit.scale : 0;

  const caption = element("figcaption", "", chart.title);
  const moment = caption.appendChild(element("span", "hint"));
  const box = element("div", "plot");
  box.tabIndex = 0;
  box.setAttribute("role", "group");
  box.setAttribute("aria-label", chart.title + ". Arrow keys move in time, plus and minus zoom.");
  const legend = element("ul", "legend");
  const cells = all.map((series, i) => {
    const item = legend.appendChild(element("li"));
    item.append(element("i", i < chart.layers.length ? "" : "line"), element("span", "", series.name), element("b"));
    return item;
  });
  const tools = element("div", "zoom");
  const [zoomIn, zoomOut, reset] = ["Zoom in", "Zoom out", "Reset"].map((text) => tools.appendChild(element("button", "", text)));
  tools.append(element("span", "hint", "Tap or click to choose a moment, and drag to zoom."));
  figure.replaceChildren(caption, box, tools, legend);

  let resting = chart.peak ? Math.max(0, times.indexOf(chart.peak.time)) : times.length - 1;
  let index = resting;
  let chosen = false;
  // The legend has the last real sample, never a point between two.
  function show(at) {
    index = at;
    const time = times[at];
    moment.textContent = timed ? clockText(start + time, true) : chart.axis ? "at " + x(time) + chart.axis : "reading " + x(time);
    all.forEach((series, i) => {
      const latest = Math.max(0, series.times.findLastIndex((each) => each <= time));
      cells[i].firstChild.style.background = colours[i]();
      cells[i].lastChild.textContent = unit.text(series.values[latest] * unit.scale);
    });
  }

  // The marks are buttons above the plot. Those that would overlap go on different rows.
  const strip = element("div", "marks");
  const buttons = marks.map((mark) => strip.appendChild(Object.assign(element("button", "", mark.label), { onclick: () => choose(mark.time) })));
  box.before(strip);
  function placeMarks(plot) {
    const rowEnds = [];
    marks.map((mark, i) => [mark, buttons[i]]).sort((a, b) => a[0].time - b[0].time).forEach(([mark, button]) => {
      const at = plot.valToPos(x(mark.time), "x");
      button.hidden = !(at >= -1 && at <= plot.bbox.width / devicePixelRatio + 1);
      if (button.hidden) return;
      const left = Math.max(0, Math.min(plot.bbox.left / devicePixelRatio + at - button.offsetWidth / 2, box.clientWidth - button.offsetWidth));
      const free = rowEnds.findIndex((end) => end <= left);
      const row = free < 0 ? rowEnds.length : free;
      rowEnds[row] = left + button.offsetWidth + 4;
      Object.assign(button.style, { left: left + "px", bottom: row * 30 + "px" });
    });
    strip.style.height = rowEnds.length * 30 + "px";
  }

  function drawMarks(plot) {
    const { ctx, bbox } = plot;
    const ratio = devicePixelRatio;
    const label = (text, left, top) => {
      const width = ctx.measureText(text).width;
      ctx.fillText(text, Math.max(bbox.left + 4 * ratio, Math.min(left - width / 2, bbox.left + bbox.width - width)), top - 7 * ratio);
    };
    ctx.save();
    Object.assign(ctx, { font: `600 ${12 * ratio}px system-ui, sans-serif`, textAlign: "left", textBaseline: "alphabetic", lineWidth: 1.5 * ratio });
    const rule = (tone, dashes, from, to) => {
      ctx.strokeStyle = ctx.fillStyle = colour(tone);
      ctx.setLineDash(dashes.map((length) => length * ratio));
      ctx.beginPath();
      ctx.moveTo(...from);
      ctx.lineTo(...to);
      ctx.stroke();
    };
    const across = (tone, dashes, value, text, left) => {
      const top = plot.valToPos(value, "y", true);
      rule(tone, dashes, [bbox.left, top], [bbox.left + bbox.width, top]);
      label(text + unit.text(value), left, top);
    };
    if (limit) across("--urgent", [6, 4], limit, "limit ", 0);
    if (chart.highMark) across("--soft", [2, 4], chart.highMark * unit.scale, "between two readings: ", bbox.left + bbox.width / 2);
    const upright = (tone, dashes, time) => {
      const left = plot.valToPos(x(time), "x", true);
      if (left >= bbox.left - 1 && left <= bbox.left + bbox.width + 1) rule(tone, dashes, [left, bbox.top], [left, bbox.top + bbox.height]);
    };
    marks.forEach((mark) => upright("--notice", [3, 3], mark.time));
    if (chosen) upright("--accent", [], times[resting]);
    placeMarks(plot);
    const left = chart.peak && plot.valToPos(x(chart.peak.time), "x", true);
    if (left >= bbox.left - 1 && left <= bbox.left + bbox.width + 1) {
      const top = plot.valToPos(chart.peak.value * unit.scale, "y", true);
      ctx.fillStyle = colour("--ink");
      ctx.beginPath();
      ctx.arc(left, top, 4 * ratio, 0, 2 * Math.PI);
      ctx.fill();
      // Just under the limit, the label would be struck through.
      const line = limit ? plot.valToPos(limit, "y", true) : top;
      label("peak " + unit.text(chart.peak.value * unit.scale), left, top - line < 22 * ratio ? Math.min(top, line) : top);
    }
    ctx.restore();
  }

  const days = times.at(-1) - times[0] > 2 * 864e5;
  function tick(value, step) {
    const text = new Date(value * 1000).toISOString();
    if (chart.axis) return +value.toFixed(3) + chart.axis;
    if (!timed) return Number.isInteger(value) ? value : "";
    if (start < 315e9) return clockText(value * 1000);
    if (days) return text.slice(5, 16).replace("T", " ");
    if (step < 1) return text.slice(14, 23);
    return Number.isInteger(value) ? text.slice(11, step < 60 ? 19 : 16) : "";
  }
  const axis = { stroke: () => colour("--soft"), grid: { stroke: () => colour("--line"), width: 1 }, ticks: { show: false } };
  const size = () => ({ width: box.clientWidth, height: chart.peak || chart.axis ? 320 : chart.layers.length > 2 ? 240 : 170 });
  const plot = new uPlot(
    {
      ...size(),
      legend: { show: false },
      cursor: { y: false, drag: { dist: 8 }, points: { show: false } },
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
      scales: { x: { time: timed }, y: { range: () => [0, 1.14 * Math.max(highest, limit) || 1] } },
      axes: [
        { ...axis, size: 32, space: days ? 110 : 85, values: (_, splits, __, ___, step) => splits.map((value) => tick(value, step)) },
        { ...axis, size: chart.unit === "bytes" ? 78 : 52, values: (_, splits) => splits.map(unit.text) },
      ],
      series: [{}, ...order.map((i) => ({ stroke: colours[i], fill: i < chart.layers.length ? colours[i] : null, width: i < chart.layers.length ? 0.5 : 1.5, points: { show: all[i].times.length <= 4 } }))],
      hooks: { draw: [drawMarks], setScale: [({ scales }) => (zoomOut.disabled = reset.disabled = scales.x.max - scales.x.min >= x(times.at(-1)) - x(times[0]) - 1e-4)], setCursor: [({ cursor }) => matchMedia("(hover: hover)").matches && box.matches(":hover") && show(cursor.idx ?? resting)] },
    },
    [times.map(x), ...order.map((i) => values[i])],
    box,
  );

  function zoom(factor) {
    const [first, last] = [x(times[0]), x(times.at(-1))];
    const width = Math.max(0.01, Math.min(last - first, (plot.scales.x.max - plot.scales.x.min) * factor));
    const min = Math.max(first, Math.min(x(times[index]) - width / 2, last - width));
    plot.setScale("x", { min, max: min + width });
  }
  zoomIn.onclick = () => zoom(0.5);
  zoomOut.onclick = () => zoom(2);
  reset.onclick = () => zoom(Infinity);

  function choose(time) {
    resting = times.reduce((best, each, at) => (Math.abs(each - time) < Math.abs(times[best] - time) ? at : best), 0);
    chosen = true;
    show(resting);
    plot.redraw(false);
    onChoice(time);
  }
  // uPlot zooms by the mouse alone, so a finger's drag is handled here.
  let pressedAt;
  const offset = (event) => event.clientX - plot.over.getBoundingClientRect().left;
  plot.over.addEventListener("pointerdown", (event) => (pressedAt = offset(event)));
  plot.over.addEventListener("pointerup", (event) => {
    const range = [pressedAt, offset(event)].sort((a, b) => a - b);
    if (range[1] - range[0] < 8) choose(times[plot.posToIdx(range[1])]);
    else if (event.pointerType !== "mouse") plot.setScale("x", { min: Math.max(x(times[0]), plot.posToVal(range[0], "x")), max: Math.min(x(times.at(-1)), plot.posToVal(range[1], "x")) });
  });
  box.addEventListener("keydown", (event) => {
    const step = Math.ceil(times.length / 100);
    const to = { ArrowLeft: index - step, ArrowRight: index + step, Home: 0, End: times.length - 1 }[event.key];
    if (to !== undefined) {
      legend.setAttribute("aria-live", "polite");
      choose(times[Math.max(0, Math.min(times.length - 1, to))]);
      plot.setCursor({ left: plot.valToPos(x(times[index]), "x"), top: 0 }, false);
    } else if (["+", "-", "Escape"].includes(event.key) && !event.ctrlKey && !event.metaKey) {
      zoom({ "+": 0.5, "-": 4, Escape: Infinity }[event.key]);
    } else {
      return;
    }
    event.preventDefault();
  });
  box.addEventListener("mouseleave", () => show(resting));
  new ResizeObserver(() => plot.setSize(size())).observe(box);
  document.addEventListener("theme", () => {
    plot.redraw(false, true);
    show(index);
  });
  show(resting);
  onChoice(times[resting]);
  return choose;
}
