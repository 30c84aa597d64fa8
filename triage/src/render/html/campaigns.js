// What the latest campaigns on each tool reached, and what became of the programs that each pass got.

const countColumn = (field, label) => ({ field, label, key: (pass) => pass[field], direction: -1 });
const PASS_COLUMNS = [
  { field: "name", label: "Pass", key: (pass) => pass.name },
  countColumn("programs", "Programs"),
  countColumn("changed", "Changed"),
  countColumn("refused", "Refused"),
  countColumn("buckets", "Buckets"),
  { field: "options", label: "Options tried", key: (pass) => pass.options.length, direction: -1 },
];

function coverageFigure(tool, width) {
  const { blocks, total, programs } = tool.coverage.at(-1).at(-1);
  const reached = `${figure(blocks)} of ${counted(total, "block")} after ${counted(programs, "program")}`;
  const caption = element("figcaption", {}, `Coverage of ${tool.name}`, faint(reached));
  const key = (className, text) => element("span", {}, element("i", { className }), text);
  const earlier = tool.coverage.length - 1;
  const keys = earlier ? [key("", "latest campaign"), key("earlier", counted(earlier, "earlier campaign"))] : [];
  const legend = element("div", { className: "legend" }, ...keys);
  return element("figure", { className: "coverage" }, caption, plotCoverage(tool.coverage, width), legend);
}

function drawCoverage(width) {
  const measured = data.tools.filter((tool) => tool.coverage.length);
  byId("coverage").replaceChildren(...measured.map((tool) => coverageFigure(tool, width)));
}

function passRow(pass) {
  const cell = (className, content) => element("td", { className }, content);
  const counts = PASS_COLUMNS.slice(1, -1).map(({ field }) => cell(field, figure(pass[field])));
  return element("tr", {}, cell("name", element("code", {}, pass.name)), ...counts, cell("options", pass.options.join(", ")));
}

function passSummary(tool, passes) {
  const idle = passes.filter((pass) => pass.programs > 0 && pass.changed === 0).length;
  const unreached = passes.filter((pass) => pass.programs === 0).length;
  const remarks = [
    ` over ${counted(tool.campaigns, "campaign")}`,
    idle && `${figure(idle)} got programs and changed none`,
    unreached && `${figure(unreached)} got no program`,
  ];
  const heading = element("b", {}, `${counted(passes.length, "pass", "passes")} of ${tool.name}`);
  return element("summary", {}, heading, remarks.filter(Boolean).join("; "));
}

function passTable(tool) {
  const found = new Map(tally(data.buckets.filter((bucket) => bucket.tool === tool.name), "pass"));
  const passes = tool.passes.map(([name, figures]) => ({ name, ...figures, buckets: found.get(name) ?? 0 }));
  const search = element("input", { type: "search", placeholder: "Find a pass or an option", ariaLabel: "Find a pass" });
  const [head, body] = [element("tr", {}), element("tbody", {})];
  const table = element("div", { className: "scrolls" }, element("table", {}, element("thead", {}, head), body));
  let order;
  const fill = (newOrder) => {
    order = newOrder;
    const wanted = search.value.trim().toLowerCase().replace(/^-+/, "");
    const shown = passes.filter((pass) => [pass.name, ...pass.options].join(" ").toLowerCase().includes(wanted));
    body.replaceChildren(...sorted(shown, PASS_COLUMNS, order).map(passRow));
    markOrder(head, order);
    table.scrollTop = 0;
  };
  head.append(...headings(PASS_COLUMNS, () => order, fill));
  search.oninput = () => fill(order);
  fill({ field: "programs", direction: -1 });
  return element("details", { className: "passes" }, passSummary(tool, passes), search, table);
}

byId("passes").append(...data.tools.filter((tool) => tool.passes.length).map(passTable));
