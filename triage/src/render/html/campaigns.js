// What the latest campaigns on each tool reached, and what became of the programs that each pass got.

function coverageFigure(tool, width) {
  const { blocks, total, programs } = tool.coverage.at(-1).at(-1);
  const reached = `${figure(blocks)} of ${counted(total, "block")} after ${counted(programs, "program")}`;
  const caption = element("figcaption", {}, `Coverage of ${tool.name}`, faint(reached));
  return element("figure", { className: "coverage" }, caption, plotCoverage(tool.coverage, width));
}

function passTable(tool) {
  const found = new Map(tally(data.buckets, "pass"));
  const row = (tag, [name, ...counts], options) => {
    const numbers = counts.map((count) => element(tag, { className: "count" }, figure(count)));
    return element("tr", {}, element(tag, {}, name), ...numbers, element(tag, { className: "wide" }, options));
  };
  const passRow = ([name, { programs, changed, refused, options }]) =>
    row("td", [element("code", {}, name), programs, changed, refused, found.get(name) ?? 0], options.join(", "));
  const head = element("thead", {}, row("th", ["Pass", "Programs", "Changed", "Refused", "Buckets"], "Options tried"));
  const body = element("tbody", {}, ...tool.passes.toSorted((a, b) => b[1].programs - a[1].programs).map(passRow));
  const idle = tool.passes.filter(([, pass]) => pass.changed === 0).length;
  const heading = `${counted(tool.passes.length, "pass", "passes")} of ${tool.name}`;
  const remark = ` over ${counted(tool.campaigns, "campaign")}; ${figure(idle)} changed no program`;
  const table = element("div", { className: "scrolls" }, element("table", {}, head, body));
  return element("details", { className: "passes" }, element("summary", {}, element("b", {}, heading), remark), table);
}

function drawCoverage(width) {
  const measured = data.tools.filter((tool) => tool.coverage.length);
  byId("coverage").replaceChildren(...measured.map((tool) => coverageFigure(tool, width)));
}

byId("passes").append(...data.tools.filter((tool) => tool.passes.length).map(passTable));
