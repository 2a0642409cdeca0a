// The main chart, with a mark for each finding, and below it who held memory at the chosen moment.
function drawWithMoments(figure, chart, data) {
  const { marks, lists } = data.moments;
  const panel = element("div", "moment");
  panel.setAttribute("role", "status");

  function listAt(list, time) {
    const reading = list.readings.reduce((best, each) => (Math.abs(each.time - time) < Math.abs(best.time - time) ? each : best));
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
