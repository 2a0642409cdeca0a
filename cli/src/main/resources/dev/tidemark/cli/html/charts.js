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

function drawChart(figure, chart, start) {
  const colour = (name) => getComputedStyle(figure).getPropertyValue(name);
  const unit = UNITS[chart.unit];
  const all = [...chart.layers, ...chart.lines];
  const times = [...new Set(all.flatMap((series) => series.times))].sort((a, b) => a - b);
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
  const highest = Math.max(...values.flat());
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
  figure.replaceChildren(caption, box, legend);

  const resting = chart.peak ? Math.max(0, times.indexOf(chart.peak.time)) : times.length - 1;
  let index = resting;
  // The legend has the last real sample, never a point between two.
  function show(at) {
    index = at;
    const time = times[at];
    moment.textContent = timed ? new Date(start + time).toISOString().slice(0, 19).replace("T", " ") + " UTC" : chart.axis ? "at " + x(time) + chart.axis : "reading " + x(time);
    all.forEach((series, i) => {
      const latest = Math.max(0, series.times.findLastIndex((each) => each <= time));
      cells[i].firstChild.style.background = colours[i]();
      cells[i].lastChild.textContent = unit.text(series.values[latest] * unit.scale);
    });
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
    if (limit) {
      const top = plot.valToPos(limit, "y", true);
      ctx.strokeStyle = ctx.fillStyle = colour("--urgent");
      ctx.setLineDash([6 * ratio, 4 * ratio]);
      ctx.beginPath();
      ctx.moveTo(bbox.left, top);
      ctx.lineTo(bbox.left + bbox.width, top);
      ctx.stroke();
      label("limit " + unit.text(limit), 0, top);
    }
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
    if (chart.axis) return value + chart.axis;
    if (!timed) return Number.isInteger(value) ? value : "";
    if (days) return text.slice(5, 16).replace("T", " ");
    return Number.isInteger(value) ? text.slice(11, step < 60 ? 19 : 16) : "";
  }
  const axis = { stroke: () => colour("--soft"), grid: { stroke: () => colour("--line"), width: 1 }, ticks: { show: false } };
  const size = () => ({ width: box.clientWidth, height: chart.peak || chart.axis ? 320 : chart.layers.length > 2 ? 240 : 170 });
  const plot = new uPlot(
    {
      ...size(),
      legend: { show: false },
      cursor: { y: false, points: { show: false } },
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
      scales: { x: { time: timed }, y: { range: () => [0, 1.14 * Math.max(highest, limit) || 1] } },
      axes: [
        { ...axis, size: 32, space: days ? 110 : 85, values: (_, splits, __, ___, step) => splits.map((value) => tick(value, step)) },
        { ...axis, size: chart.unit === "bytes" ? 78 : 52, values: (_, splits) => splits.map(unit.text) },
      ],
      series: [{}, ...order.map((i) => ({ stroke: colours[i], fill: i < chart.layers.length ? colours[i] : null, width: i < chart.layers.length ? 0.5 : 1.5, points: { show: false } }))],
      hooks: { draw: [drawMarks], setCursor: [({ cursor }) => box.matches(":hover") && show(cursor.idx ?? resting)] },
    },
    [times.map(x), ...order.map((i) => values[i])],
    box,
  );

  function zoom(factor) {
    const half = ((plot.scales.x.max - plot.scales.x.min) * factor) / 2;
    const middle = x(times[index]);
    plot.setScale("x", { min: Math.max(x(times[0]), middle - half), max: Math.min(x(times.at(-1)), middle + half) });
  }
  box.addEventListener("keydown", (event) => {
    const step = Math.ceil(times.length / 100);
    const to = { ArrowLeft: index - step, ArrowRight: index + step, Home: 0, End: times.length - 1 }[event.key];
    if (to !== undefined) {
      legend.setAttribute("aria-live", "polite");
      show(Math.max(0, Math.min(times.length - 1, to)));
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
}
