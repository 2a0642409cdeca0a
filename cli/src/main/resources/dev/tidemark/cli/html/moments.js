// The main chart, with a mark for each finding, and below it who held memory at the chosen moment.
function drawWithMoments(figure, chart, data) {
  const { marks, lists } = data.moments;
  const panel = element("div", "moment");
  panel.setAttribute("role", "status");

  const least = (readings, measure) => readings.reduce((best, each) => (measure(each) < measure(best) ? each : best));

  // The chart and the lists are read at different times. The largest reading close by is taken, so that none misses a spike.
  function readingAt(list, time) {
    const near = list.readings.filter((each) => Math.abs(each.time - time) <= 700);
    return near.length > 0 ? least(near, (each) => -each.rows.reduce((sum, row) => sum + row[1], 0)) : least(list.readings, (each) => Math.abs(each.time - time));
  }

  function listAt(list, time) {
    const reading = readingAt(list, time);
    const part = element("div");
    const title = part.appendChild(element("h4", "", list.title));
    if (Math.abs(reading.time - time) > 1000) title.append(element("span", "hint", ` as read at ${clockText(data.start + reading.time)}`));
    const rows = part.appendChild(element("ul"));
    for (const [name, bytes] of reading.rows) {
      rows.appendChild(element("li")).append(element("span", "", name), element("b", "", (list.estimated ? "~" : "") + sizeText(bytes)));
    }
    if (reading.rows.length === 0) rows.append(element("li", "hint", "None held much."));
    return part;
  }

  const show = (time) => panel.replaceChildren(element("h3", "", `Who held memory at ${clockText(data.start + time)}`), ...lists.map((list) => listAt(list, time)));
  const choose = drawChart(figure, chart, data, marks, show);
  if (lists.length > 0) figure.append(panel);

  const cards = document.querySelectorAll(".finding.judged");
  for (const mark of marks.filter((each) => each.finding !== undefined)) {
    const button = element("button", "when", `Show ${clockText(data.start + mark.time)} on the chart`);
    button.onclick = () => {
      choose(mark.time);
      figure.scrollIntoView();
    };
    cards[mark.finding].querySelector("h3").after(button);
  }
}
